"""The errors that a user is meant to read. Each message is one line that names the cause."""


class BikesegError(Exception):
    """Something that the user can put right."""


class FileRefused(BikesegError):
    """A file cannot be loaded. The other files still are."""


class NoLayout(FileRefused):
    """No layout fits a file's header. The message never quotes it, as it may be a row about a person."""

    def __init__(self, message: str, header: tuple[str, ...]) -> None:
        super().__init__(message)
        self.header = header


class NotATable(FileRefused):
    """A file is sound, but holds nothing that bikeseg reads. It is passed over."""


class NotEnoughData(BikesegError, ValueError):
    """An analysis has too little to work on. Its branch is skipped with this reason, not failed."""


class BadInput(BikesegError, ValueError):
    """An argument or a setting cannot be used. The message names it."""


class DataWarning(UserWarning):
    """Some of the data was left out, or may not mean what it seems to."""
