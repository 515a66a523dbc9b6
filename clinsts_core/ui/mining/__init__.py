"""The parts of the Datasets page that mine notes and review identifiers."""
