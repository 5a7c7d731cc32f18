"""Giving normals their signs. docs/meshing.md tells the method."""

from tfpcd.surface.orientation.signs import orient

__all__ = ["orient"]
