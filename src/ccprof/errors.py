"""The errors that reach a user as a plain message."""


class CcprofError(Exception):
    """Something went wrong that the user can understand and usually mend. Exit status 1."""


class UsageError(CcprofError):
    """An option or argument makes no sense. Exit status 2."""
