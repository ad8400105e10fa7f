"""Make a user's text safe to print."""


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that a name cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\xa0" else ascii(c)[1:-1] for c in text)
