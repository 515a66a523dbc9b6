"""The drug lexicon, the prescription parser and the medication graph."""
