"""A remark on a fit as a code with values. `notes/remarks.py` has the sentence for each code."""

from typing import Any


class Note:
    """Such as `Note("fewer_folds", asked=10, used=6)`. A value is a number, a name or a list."""

    def __init__(self, code: str, **values: Any) -> None:
        self.code, self.values = code, values

    def __repr__(self) -> str:
        return f"Note({self.code!r}, **{self.values!r})"
