"""From documents to pairs worth rating: reading, cleaning, comparing and drawing."""
