"""The parts of the Medication graph page."""
