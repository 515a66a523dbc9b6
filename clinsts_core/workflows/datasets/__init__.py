"""Bringing pairs in, looking after their datasets, and taking them out again."""
