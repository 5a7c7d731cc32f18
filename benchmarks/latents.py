"""What a run's latents are good for.

    python benchmarks/latents.py RUN [--data MODELNET40]

A run trained on every class gets the accuracy of a linear SVM on its latents. A run trained with
`data.classes` gets the AUROC with which `tfpcd anomalies` tells the other classes' test shapes from its own.
"""

import argparse

import common  # noqa: F401
import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from tfpcd import metrics
from tfpcd.autoencoder.anomalies import reconstruction_error
from tfpcd.autoencoder.trained import TrainedAutoEncoder
from tfpcd.evaluation import examples_for
from tfpcd.figures.views import thinned
from tfpcd.geometry.frames import unit_frame
from tfpcd.tasks import load_as
from tfpcd.training.batches import held_out_example

SHAPES_A_SIDE = 400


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


def detect(model, examples, split):
    shapes, dataset = getattr(examples.split, split), examples.dataset
    unseen = ~np.isin(np.array(dataset.classes)[dataset.labels[shapes]], model.run.config.data.classes)
    normal, anomalous = (thinned(shapes[side], SHAPES_A_SIDE) for side in (~unseen, unseen))
    clouds, truth = inputs(examples, [*normal, *anomalous]), [0] * len(normal) + [1] * len(anomalous)
    scores = {
        "tfpcd anomalies": [reconstruction_error(model, cloud)[0] for cloud in clouds],
        "point spacing alone, with no model": [
            metrics.resampling_floor(xyz / unit_frame(xyz)[1]) for xyz in clouds[..., :3]
        ],
    }
    print(f"{len(normal)} {split} shapes of the trained classes, {len(anomalous)} of the others")
    for name, values in scores.items():
        print(f"AUROC {roc_auc_score(truth, values):.3f}  {name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run")
    parser.add_argument("--data", help="The labelled shapes. By default, the run's.")
    parser.add_argument("--split", default="test", choices=["test", "validation"], help="For the AUROC.")
    options = parser.parse_args()
    model = load_as(TrainedAutoEncoder, options.run)
    data = {"data.classes": None, "data.path": options.data or model.run.config.data.path}
    examples = examples_for(model.run, data)
    if model.run.config.data.classes:
        detect(model, examples, options.split)
    else:
        classify(model, examples)


if __name__ == "__main__":
    main()
