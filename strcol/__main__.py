"""`python -m strcol` is the `strcol` command."""

from strcol._etl.cli import main

if __name__ == "__main__":
    main()
