"""ClinSTS: clinical sentence similarity in English and Japanese."""
