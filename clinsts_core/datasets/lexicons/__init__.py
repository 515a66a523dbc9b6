"""Reads drug names from RxNorm, from Japan's drug price list, or from a table of one's own."""
