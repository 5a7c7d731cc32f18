"""Colours for errors."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tfpcd.geometry.cloud import Cloud

_COLOUR_MAP = "turbo"
# A signed scale reaches at least this many median errors, and this share of the tolerance.
_LEAST_MEDIANS, _LEAST_TOLERANCES = 8, 0.1


@cache
def _colour_map() -> Any:
    """Matplotlib builds its table anew at each look-up, which takes longer than colouring a small cloud."""
    from matplotlib import colormaps

    return colormaps[_COLOUR_MAP]


class ColourScale(NamedTuple):
    """From blue at `low`, through green, to red at `high`."""

    low: float
    high: float

    @classmethod
    def of(cls, errors: np.ndarray) -> "ColourScale":
        """From 0 to the errors' 99th percentile."""
        errors = errors[np.isfinite(errors)]
        return cls(0, float(np.quantile(errors, 0.99) or errors.max() or 1) if len(errors) else 1.0)

    @classmethod
    def signed(cls, errors: np.ndarray, tolerance: float) -> "ColourScale":
        """Centred on 0, and wide enough that neither noise nor rounding error looks like a defect."""
        median, usual_most = np.quantile(np.abs(errors), [0.5, 0.99]).tolist()
        limit = max(usual_most, _LEAST_MEDIANS * median, _LEAST_TOLERANCES * tolerance)
        return cls(-limit, limit)

    @property
    def is_signed(self) -> bool:
        return self.low < 0

    def colours(self, errors: np.ndarray) -> np.ndarray:
        """`(N, 3)` uint8. An error that is not a number is red."""
        shares = np.nan_to_num((errors - self.low) / (self.high - self.low), nan=1).clip(0, 1)
        return _colour_map()(0.08 + 0.84 * shares, bytes=True)[:, :3]

    def paint(self, cloud: Cloud, errors: np.ndarray) -> Cloud:
        """The cloud with the attribute "error", and with the errors' colours in place of its own."""
        return replace(cloud, attributes=cloud.attributes | {"color": self.colours(errors), "error": errors})

    def add_bar(self, figure: Any, caption: str, **place: Any) -> Any:
        """Adds a colour bar, and returns it. `place` goes to Matplotlib's `colorbar`."""
        from matplotlib.cm import ScalarMappable
        from matplotlib.colors import ListedColormap, Normalize

        ramp = ListedColormap(self.colours(np.linspace(self.low, self.high, 256)) / 255)
        mapping = ScalarMappable(Normalize(self.low, self.high), ramp)
        extend = "both" if self.is_signed else "max"
        return figure.colorbar(mapping, extend=extend, format="%.3g", label=caption, **place)


def error_colours(values: np.ndarray, limit: float | None = None) -> np.ndarray:
    """`(N, 3)` uint8 colours from blue at 0 to red at `limit`, by default the values' 99th percentile."""
    values = np.asarray(values, dtype=np.float64)
    return (ColourScale(0, limit) if limit else ColourScale.of(values)).colours(values)
