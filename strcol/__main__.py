"""`python -m strcol` is the `strcol` command."""

from strcol._cli.cli import main

if __name__ == "__main__":
    main()
