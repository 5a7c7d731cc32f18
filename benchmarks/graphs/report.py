"""Each condition's test Chamfer ×10³, as a mean over the seeds of `train.py`, with its 95% interval.

python benchmarks/graphs/report.py RESULTS
"""

import json
import sys
from pathlib import Path

import numpy as np

from tfpcd.sweeps.statistics import grouped, interval

if __name__ == "__main__":
    runs = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    for (size, decoder), same in sorted(grouped(runs, lambda run: (run["size"], run["decoder"])).items()):
        scores = [1e3 * run["chamfer"] for run in same]
        spread = f" ± {interval(scores):.2f}" if len(scores) > 1 else ""
        print(f"{size} {decoder}: {np.mean(scores):.2f}{spread}, from {len(scores)} seeds")
