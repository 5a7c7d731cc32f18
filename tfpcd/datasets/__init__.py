"""Collections of shapes: finding them, preparing them once, and reading them back."""

from tfpcd.datasets.cache import load_dataset
from tfpcd.datasets.roster import Roster
from tfpcd.datasets.splits import Split
from tfpcd.datasets.store import Dataset

__all__ = ["Dataset", "Roster", "Split", "load_dataset"]
