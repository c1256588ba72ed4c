"""`python -m scube.cli`, which is how `accelerate launch` starts the command."""

from scube.cli import main

if __name__ == "__main__":
    main()
