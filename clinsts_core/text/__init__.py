"""Normalising, tokenising, sentence splitting and similarity features."""
