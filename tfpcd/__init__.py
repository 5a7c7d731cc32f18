"""Point-cloud decoders that output any number of points.

The public names are listed in `__init__.pyi`. They load on first use, so `import tfpcd` does not import
TensorFlow.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
