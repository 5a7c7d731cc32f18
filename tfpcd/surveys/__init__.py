"""Running one job on many scans, which may be the tiles of a survey.

    read each file, and keep its rim  ->  find the neighbours  ->  do the job on each file, with a margin

Both passes over the files run in this process or on a Dask cluster. Points go from tile to tile through the
output folder, so no process holds more than one tile, however many there are.
"""

from tfpcd.surveys.job import Job
from tfpcd.surveys.running import pair_files, run_job

__all__ = ["Job", "pair_files", "run_job"]
