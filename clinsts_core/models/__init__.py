"""One file a model, behind the contract in `base`. Knows no database."""
