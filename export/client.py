"""What the two clients share: the options, and the files at both ends."""

import argparse
import sys
from collections.abc import Callable

import numpy as np

import tfpcd
from tfpcd.files import check_free

# From a request's arrays by name, and the options, to its output_points.
Predict = Callable[[dict[str, np.ndarray], argparse.Namespace], np.ndarray]


def run(predict: Predict, description: str | None, server: str) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("input", help="a cloud file")
    parser.add_argument("--output", required=True, help="the cloud file to write")
    parser.add_argument("--num_points", type=np.int32, required=True)
    parser.add_argument("--seed", type=np.int32, default=0)
    parser.add_argument("--columns", help="the names of a text file's columns, such as id,x,y,z")
    parser.add_argument("--server", default=server, help="host:port (default: %(default)s)")
    parser.add_argument("--model", default="tfpcd", help="its name in models.config")
    parser.add_argument("--timeout", type=float, default=300, help="seconds")
    parser.add_argument("--overwrite", type=lambda word: word == "true", default=False, metavar="true")
    options = parser.parse_args()
    try:
        check_free(options.output, options.overwrite)
        cloud = tfpcd.read_cloud(options.input, options.columns)
        # An auto-encoder takes float32, which would round map coordinates to decimetres.
        origin = cloud.points.mean(0)
        request = {
            "points": (cloud.points - origin)[None],
            "num_points": np.array([options.num_points]),
            "seed": np.array([options.seed]),
        }
        points = predict(request, options)[0] + origin
        tfpcd.write_cloud(options.output, tfpcd.Cloud(points, metadata=cloud.metadata), options.overwrite)
    except (tfpcd.UserError, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")
    print(f"{options.output}: {len(points):,} points")
