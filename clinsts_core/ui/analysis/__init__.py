"""The parts of the Errors and Compare pages."""
