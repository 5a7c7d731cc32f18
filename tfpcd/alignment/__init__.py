"""Finding the rigid motion that lays one shape on another."""

from tfpcd.alignment.motions import move
from tfpcd.alignment.search import align

__all__ = ["align", "move"]
