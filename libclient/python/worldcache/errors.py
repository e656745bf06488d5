"""What a call of the library raises when it fails."""
from .constants import Result


class Error(Exception):
    """Its text names the cause, and `result` is one of Result."""

    def __init__(self, result: int, message: str) -> None:
        super().__init__(result, message)
        self.result = result

    def __str__(self) -> str:
        return str(self.args[1])


class TimedOut(Error, TimeoutError):
    """It has not happened yet, and still may."""


def error_of(result: int, message: str) -> Error:
    return (TimedOut if result == Result.TIMED_OUT else Error)(result, message)
