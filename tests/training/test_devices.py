import pytest

ANCHORS = {
    "model.encoder.kind": "anchor",
    "model.decoder.kind": "anchor",
    "model.anchors": 2,
    "train.optimizer": "muon",
    "train.weight_decay": 0.1,
    "train.learning_rate": 1e-3,
    "train.epochs": 1,
}
OWN_LOOP = """
import numpy as np
from tfpcd.layers import NoiseAdd

strategy = tf.distribute.MirroredStrategy(tf.config.list_logical_devices("CPU"))
with strategy.scope():
    decoder = NoiseAdd([8], num_points=5)
    decoder.build((None, 4))
step = tf.function(lambda: strategy.run(lambda: decoder(tf.zeros([2, 4]))))
clouds = [cloud for _ in range(2) for replica in step().values for cloud in replica.numpy()]
print(len(np.unique(clouds, axis=0)), "different clouds")
"""
# Makes the code choose as it does beside a GPU, and tell what it chose.
BESIDE_A_GPU = """
from tfpcd.models import AutoEncoder
from tfpcd.ops import nearest, xla

def score(model, *arguments, real=AutoEncoder.score):
    print("compiled" if xla.compiling() else "plain", "step in", model.encoder.compute_dtype, flush=True)
    return real(model, *arguments)

AutoEncoder.score = score
nearest.fused_search = lambda *clouds, real=nearest.fused_search: print("fused search") or real(*clouds)
tf.config.get_visible_devices = lambda kind=None: ["GPU:0"]
tf.config.experimental.set_memory_growth = lambda gpu, grows: print("memory growth", grows)
"""


def dumping(folder):
    return {"XLA_FLAGS": f"--xla_dump_to={folder}"}


def compilations(folder, function):
    return len(list(folder.glob(f"*inference_{function}_*before_optimizations.txt")))


def test_two_devices_give_one_devices_run(launch, tmp_path, tiny_run, assert_same_run):
    # Each epoch's last batch has one shape, which leaves the second replica empty.
    status, log = launch(tmp_path / "run", devices=2).finish()
    assert status == 0 and "17 training shapes, on 2 CPUs" in log, log
    assert_same_run(tmp_path / "run", tiny_run, 1e-3)
    assert (tmp_path / "run/export/1/saved_model.pb").exists()


def test_two_devices_under_xla_give_one_devices_run(launch, fit, tmp_path, stored):
    options = {"devices": 2, "mishap": ("kill", "examples.png", 1), "env": dumping(tmp_path / "xla")}
    child = launch(tmp_path / "two", ANCHORS | {"train.xla": True}, **options)
    wanted = fit(tmp_path / "one", ANCHORS).progress.history
    _, log = child.finish()
    assert (tmp_path / "two/checkpoint.npz").exists(), log
    assert stored(tmp_path / "two")[0]["history"] == [pytest.approx(wanted[0], rel=1e-2)]
    assert 0 < compilations(tmp_path / "xla", "gradients") <= 4  # Two sizes on each device.


def test_replicas_and_steps_draw_different_noise_in_a_users_own_loop(launch):
    status, log = launch(None, devices=2, code=OWN_LOOP).finish()
    assert status == 0 and "8 different clouds" in log, log


def test_the_step_under_xla_gives_the_same_run(fit, tmp_path, tiny_run, assert_same_run):
    fit(tmp_path / "run", {"train.xla": True})
    assert_same_run(tmp_path / "run", tiny_run, 1e-3)


def test_the_gpu_path_trains_in_mixed_precision(launch, tmp_path, tiny_run, stored):
    settings, env = {"train.mixed_precision": True}, dumping(tmp_path / "xla")
    status, log = launch(tmp_path / "run", settings, code=BESIDE_A_GPU, env=env).finish()
    assert status == 0, log
    assert compilations(tmp_path / "xla", "step") == 2  # One for each batch size.
    for sign in ("memory growth True", "fused search", "compiled step in bfloat16"):
        assert sign in log
    (progress, arrays), (wanted, _) = stored(tmp_path / "run"), stored(tiny_run)
    assert progress["history"] == [pytest.approx(row, rel=0.2) for row in wanted["history"]]
    assert {array.dtype.name for name, array in arrays.items() if name.startswith("weights")} == {"float32"}
