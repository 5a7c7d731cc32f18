"""What a run's latents are good for.

    python benchmarks/latents.py RUN [--data MODELNET40] [--midpoints chair]

It prints the accuracy of a linear SVM on the latents. With `--midpoints`, it prints instead how whole the
shapes are that `interpolate` puts halfway between two test shapes of that class.
"""

import argparse

import common  # noqa: F401
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from tfpcd.autoencoder.trained import TrainedAutoEncoder
from tfpcd.evaluation import examples_for
from tfpcd.tasks import load_as
from tfpcd.training.batches import held_out_example

# A shape is whole if this share of its points is in one piece.
WHOLE, LINK, PAIRS = 0.95, 0.06, 50


def inputs(examples, shapes):
    return np.stack([held_out_example(examples, index)["input"] for index in shapes])


def classify(model, examples):
    def labelled(shapes):
        pieces = np.array_split(shapes, 1 + len(shapes) // 256)
        latents = [model.encode(inputs(examples, piece))[0] for piece in pieces]
        return np.concatenate(latents), examples.dataset.labels[shapes]

    split = examples.split
    train, validation, test = map(labelled, (split.train, split.validation, split.test))
    best, chosen = 0, None
    # A standardised latent's squared length is its size. Fits get slower as C rises, so stop at the peak.
    for c in 4.0 ** np.arange(7) / train[0].shape[1]:
        svm = make_pipeline(StandardScaler(), LinearSVC(C=c, dual=True, tol=0.5, random_state=0)).fit(*train)
        accuracy = svm.score(*validation)
        print(f"C {c:<8.3g} validation accuracy {accuracy:.1%}")
        if accuracy <= best:
            break
        best, chosen = accuracy, svm
    print(f"Linear SVM on {len(split.test):,} test shapes, C {chosen[-1].C:.3g}: {chosen.score(*test):.1%}")
    print("FoldingNet on ModelNet40, trained on ShapeNet: 88.4%")


def largest_piece(points):
    """The share of the points in the largest group that steps of `LINK` connect."""
    links = KDTree(points).query_pairs(LINK, output_type="ndarray")
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(len(points), len(points)))
    return np.bincount(connected_components(graph, directed=False)[1]).max() / len(points)


def midpoints(model, examples, name):
    dataset, test = examples.dataset, examples.split.test
    shapes = test[dataset.labels[test] == dataset.classes.index(name)]
    latents = model.encode(inputs(examples, shapes[: 2 * PAIRS]))[0]
    rows = {"reconstructions": latents, "midpoints": (latents[:-1:2] + latents[1::2]) / 2}
    for label, row in rows.items():
        shares = np.array([largest_piece(points) for points in model.decode(row, 4096)])
        print(f"{label}: {np.mean(shares > WHOLE):.0%} whole, largest piece {shares.mean():.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run")
    parser.add_argument("--data", help="The labelled shapes. By default, the run's.")
    parser.add_argument("--midpoints", metavar="CLASS")
    options = parser.parse_args()
    model = load_as(TrainedAutoEncoder, options.run)
    data = {"data.classes": None, "data.path": options.data or model.run.config.data.path}
    examples = examples_for(model.run, data)
    if options.midpoints:
        midpoints(model, examples, options.midpoints)
    else:
        classify(model, examples)


if __name__ == "__main__":
    main()
