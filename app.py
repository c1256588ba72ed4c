"""Starts the web app from a checkout. Installed, the command is `scube-demo`."""

from demo.app import main

if __name__ == "__main__":
    main()
