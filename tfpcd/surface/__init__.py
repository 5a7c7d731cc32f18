"""The surface model: it reads the surface of any scan from the neighbourhoods of its points."""
