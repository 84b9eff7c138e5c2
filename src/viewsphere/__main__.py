"""`python -m viewsphere` is the command."""

from viewsphere.cli import main

if __name__ == "__main__":
    main()
