"""Mining pairs from documents, and reviewing them for identifiers."""
