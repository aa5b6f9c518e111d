"""The one exception for bad input."""


class InputError(ValueError):
    """A fault in what the user gave. The message is one line: the place, the cause and the way out."""
