"""Parsing prescriptions, adding to the lexicon, and exploring the medication graph."""
