"""Sends a cloud file to TF Serving over REST, and saves the answer."""

import argparse
import json
import urllib.error
import urllib.request

import client
import numpy as np

from tfpcd import UserError


def predict(request: dict[str, np.ndarray], options: argparse.Namespace) -> np.ndarray:
    url = f"http://{options.server}/v1/models/{options.model}:predict"
    body = json.dumps({"inputs": {name: values.tolist() for name, values in request.items()}}).encode()
    post = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    try:
        with urllib.request.urlopen(post, timeout=options.timeout) as response:
            return np.array(json.load(response)["outputs"])
    except urllib.error.HTTPError as error:
        raise UserError(f"{url} answered {error.code}: {error.read().decode(errors='replace')}") from None
    except urllib.error.URLError as error:
        raise UserError(f"Cannot reach {url}: {error.reason}") from None


if __name__ == "__main__":
    client.run(predict, __doc__, "127.0.0.1:8501")
