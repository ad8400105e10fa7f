"""Our exceptions and our warning."""


class DataError(ValueError):
    """Bad input or a wrong call. The message says what was found, where, and what to try."""


class DrawingError(DataError):
    """A page or a picture could not be drawn. The fit itself is sound, and can still be saved."""


class FitWarning(UserWarning):
    """Something a user should know about a fit or a prediction that nevertheless went through."""
