"""Clouds, meshes and what can be computed from them with NumPy."""
