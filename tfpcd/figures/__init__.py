"""Pictures of clouds."""

from tfpcd.figures.clouds import draw_clouds
from tfpcd.figures.colours import error_colours

__all__ = ["draw_clouds", "error_colours"]
