"""Reading and writing files, splits and pair mining. Knows no database."""
