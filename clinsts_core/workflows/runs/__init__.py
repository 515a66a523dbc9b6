"""Training runs, and all that is done with one afterwards."""
