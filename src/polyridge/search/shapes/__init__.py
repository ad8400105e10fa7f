"""Choose degrees, η and breaks for a curve with a tolerance, pieces, points or a direction."""

from .choose import choose_shape

__all__ = ["choose_shape"]
