"""The former place of `library_of`, which `polyridge.tables` now exports."""

from .formats.memory import library_of

__all__ = ["library_of"]
