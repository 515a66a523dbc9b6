"""How fast `score` is beside sentence-transformers, and how level its memory stays."""
