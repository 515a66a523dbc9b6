"""Every model's accuracy beside the published figures: python -m benchmarks.accuracy DATA"""
