"""How the server says no."""

from http import HTTPStatus


class RefusedRequest(Exception):
    """A request that is answered with an error. The message never repeats anything that was sent."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class NoRoom(Exception):
    """A bundle takes no more runs."""
