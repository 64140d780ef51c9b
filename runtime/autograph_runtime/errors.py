"""The library's own errors and warnings."""


class AutographError(Exception):
    """The base of every error that autograph raises on its own account."""


class FallbackError(AutographError):
    """An element needed the original function, and `fallback="error"` forbids that."""


class InvalidContextError(AutographError):
    """A value was used outside the branch or loop that made it, or in another graph."""


class FallbackWarning(UserWarning):
    """Many elements went through the original function, so the call was slow."""


def an_instance(cls: type) -> str:
    """A class's name with its article, for a message.

    >>> an_instance(int), an_instance(list)
    ('an int', 'a list')
    """
    name = cls.__name__
    return f"{'an' if name.lower().startswith((*'aeio', 'nd')) else 'a'} {name}"
