"""The web app and its viewer, built on the public face of `scube`."""
