"""Benchmarks of the running app, in Chromium."""
