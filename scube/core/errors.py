"""The one exception that users are meant to read."""


class ScubeError(Exception):
    """A fault that the user can mend. The message is one sentence that names the file and the cause."""
