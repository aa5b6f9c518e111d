"""The exception for bad input."""


class InputError(ValueError):
    """A fault in what the user gave. The message is one line: the place, the cause and the way out."""


class TableError(InputError):
    """One that goes on from the name of a table, which the library does not know and the command does."""

    def __str__(self) -> str:
        return f"The table {self.args[0]}"
