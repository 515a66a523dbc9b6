"""`python -m clinsts_core` is the `clinsts` command."""

from clinsts_core.cli.main import main

if __name__ == "__main__":
    main()
