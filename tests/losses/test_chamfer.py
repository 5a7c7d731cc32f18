import numpy as np
import pytest
import tensorflow as tf
from scipy.spatial.distance import cdist

from tfpcd import metrics
from tfpcd.losses import ChamferLoss, chamfer_distance, density_aware_chamfer, point_distances
from tfpcd.ops import tree


def brute_force(a, b, squared=True, bidirectional=True):
    """The value and both gradients for one pair, in float64."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    value, gradients = 0.0, [np.zeros_like(a), np.zeros_like(b)]
    for side, (x, y) in enumerate([(a, b), (b, a)][: 1 + bidirectional]):
        index = np.square(x[:, None] - y).sum(-1).argmin(1)
        offsets = x - y[index]
        lengths = np.linalg.norm(offsets, axis=1, keepdims=True)
        value += np.mean(lengths**2 if squared else lengths)
        slope = (2 * offsets if squared else offsets / lengths) / len(x)
        gradients[side] += slope
        np.subtract.at(gradients[1 - side], index, slope)
    return value, *gradients


def with_gradients(a, b, **options):
    a, b = tf.constant(a), tf.constant(b)
    with tf.GradientTape() as tape:
        tape.watch([a, b])
        value = chamfer_distance(a, b, **options)
    return [tensor.numpy() for tensor in (value, *tape.gradient(value, [a, b]))]


def clouds(*shapes, dtype=np.float32):
    rng = np.random.default_rng(0)
    return [rng.normal(size=shape).astype(dtype) for shape in shapes]


def assert_matches(ours, expected):
    for got, wanted in zip(ours, expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-5 * np.abs(wanted).max())


@pytest.mark.parametrize("shift", [0, 1000])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (1, 5000), (31, 33), (257, 1023), (1025, 2050)])
def test_matches_brute_force(n, m, shift):
    a, b = (cloud + np.float32(shift) for cloud in clouds((3, n, 3), (3, m, 3)))
    ours = with_gradients(a, b)
    for row in range(3):
        assert_matches([part[row] for part in ours], brute_force(a[row], b[row]))


@pytest.mark.parametrize("options", [{"squared": False}, {"bidirectional": False}])
def test_options(options):
    a, b = clouds((300, 3), (200, 3))
    assert_matches(with_gradients(a, b, **options), brute_force(a, b, **options))


@pytest.mark.parametrize(("dims", "dtype", "shift"), [(2, np.float32, 0), (3, np.float64, 5e9)])
def test_other_dimensions_and_float64(dims, dtype, shift):
    a, b = (cloud + shift for cloud in clouds((300, dims), (200, dims), dtype=dtype))
    assert_matches(with_gradients(a, b), brute_force(a, b))


def test_lengths_hide_the_padding_whatever_it_holds():
    a, b = clouds((3, 300, 3), (3, 200, 3))
    a_lengths, b_lengths = [300, 1, 77], [5, 200, 199]
    a[2, 77:], b[0, 5:] = np.nan, 0
    value, da, db = with_gradients(a, b, a_lengths=a_lengths, b_lengths=b_lengths)
    for row, (n, m) in enumerate(zip(a_lengths, b_lengths, strict=True)):
        assert_matches([value[row], da[row, :n], db[row, :m]], brute_force(a[row, :n], b[row, :m]))
        assert not da[row, n:].any() and not db[row, m:].any()


@pytest.mark.parametrize("batches", [((), ()), ((2, 3), (2, 3)), ((2, 1), (1, 3))])
def test_matches_tensorflow_graphics(batches):
    reference = pytest.importorskip("tensorflow_graphics.nn.loss.chamfer_distance")
    a, b = clouds((*batches[0], 90, 3), (*batches[1], 70, 3))
    np.testing.assert_allclose(chamfer_distance(a, b), reference.evaluate(a, b), rtol=1e-5, strict=True)


@pytest.mark.parametrize("squared", [True, False])
def test_coincident_points_have_zero_gradient(squared):
    (a,) = clouds((100, 3))
    assert not any(part.any() for part in with_gradients(a, a, squared=squared))


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16])
def test_half_precision_is_computed_in_float32(dtype):
    a, b = (tf.cast(cloud * 300, dtype) for cloud in clouds((200, 3), (100, 3)))
    expected = brute_force(*(tf.cast(cloud, tf.float32).numpy() for cloud in (a, b)))[0]
    value = chamfer_distance(a, b)
    assert value.dtype == tf.float32 and float(value) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("bad", [np.nan, -np.nan, np.inf])
@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("options", [{}, {"bidirectional": False}, {"squared": False}])
def test_a_bad_point_spoils_its_own_pair_only(bad, side, options):
    pair = clouds((2, 100, 3), (2, 100, 3))
    pair[side][1, 40, 2] = bad
    value = chamfer_distance(*pair, **options).numpy()
    assert np.isfinite(value[0]) and np.isnan(value[1])


@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [
        ((0, 3), (4, 3), "a is empty"),
        ((4, 3), (3,), "b must have shape"),
        ((4, 3), (4, 2), "coordinates"),
        ((2, 4, 3), (3, 4, 3), "broadcast"),
    ],
)
def test_bad_shapes_are_named(a, b, cause):
    with pytest.raises(ValueError, match=cause):
        chamfer_distance(*clouds(a, b))


@pytest.mark.parametrize("length", [0, -1, 5])
def test_impossible_lengths_are_errors(length):
    with pytest.raises(tf.errors.InvalidArgumentError, match="b_lengths must lie"):
        chamfer_distance(*clouds((2, 4, 3), (2, 4, 3)), b_lengths=[4, length])


def test_one_graph_serves_every_size():
    function = tf.function(chamfer_distance, input_signature=[tf.TensorSpec([None, None, 3])] * 2)
    for shapes in [((1, 9, 3), (1, 7, 3)), ((2, 300, 3), (2, 1100, 3))]:
        a, b = clouds(*shapes)
        assert float(function(a, b)[0]) == pytest.approx(brute_force(a[0], b[0])[0], rel=1e-5)
    assert function(*clouds((0, 300, 3), (0, 300, 3))).shape == (0,)
    with pytest.raises(tf.errors.InvalidArgumentError, match="b is empty"):
        function(*clouds((1, 9, 3), (1, 0, 3)))


def test_works_inside_xla():
    a, b = clouds((2, 300, 3), (2, 200, 3))
    compiled = tf.function(chamfer_distance, jit_compile=True)
    np.testing.assert_allclose(compiled(a, b), chamfer_distance(a, b), rtol=1e-5)


def test_the_keras_loss_is_the_batch_mean_and_ignores_extra_channels():
    target, output = clouds((4, 50, 6), (4, 60, 3))
    expected = np.mean([brute_force(t[:, :3], o)[0] for t, o in zip(target, output, strict=True)])
    assert float(ChamferLoss()(target, output)) == pytest.approx(expected, rel=1e-5)


@pytest.fixture
def tree_calls(monkeypatch):
    calls, search = [], tree.nearest_one
    monkeypatch.setattr(tree, "nearest_one", lambda *pair: calls.append(len(pair)) or search(*pair))
    return calls


def test_large_clouds_go_to_a_tree_and_keep_their_padding_and_gradients(tree_calls):
    a, b = clouds((2, 4500, 3), (2, 4200, 3))
    a[0, 300:], b[0, 200:], b[1, 7] = np.nan, 0, np.inf
    value, da, db = with_gradients(a, b, a_lengths=[300, 4500], b_lengths=[200, 4200])
    assert_matches([value[0], da[0, :300], db[0, :200]], brute_force(a[0, :300], b[0, :200]))
    assert np.isnan(value[1]) and len(tree_calls) == 4


def test_a_saved_graph_takes_large_clouds_without_calling_python(tmp_path, tree_calls):
    a, b = map(tf.constant, clouds((4500, 3), (4200, 3)))
    expected = metrics.compare_clouds(a, b, 1)["chamfer"]
    module = tf.Module()
    module.distance = tf.function(chamfer_distance).get_concrete_function(*[tf.TensorSpec([None, 3])] * 2)
    assert float(module.distance(a, b)) == pytest.approx(expected, rel=1e-5) and len(tree_calls) == 2
    tf.saved_model.save(module, tmp_path)
    loaded = tf.saved_model.load(tmp_path).distance(a, b)
    assert float(loaded) == pytest.approx(expected, rel=1e-5) and len(tree_calls) == 2


@pytest.mark.parametrize("squared", [True, False])
def test_point_distances_are_exact_and_zero_for_padding(squared):
    a, b = clouds((2, 40, 3), (30, 3))
    a[1, 25:] = np.nan
    expected = np.nan_to_num([cdist(cloud, b[:20]).min(1) ** (1 + squared) for cloud in a])
    distances = point_distances(a, b, a_lengths=[40, 25], b_lengths=20, squared=squared)
    np.testing.assert_allclose(distances, expected, rtol=1e-5)


def test_density_aware_chamfer_follows_its_definition_whatever_the_padding_holds():
    def one_way(x, y):
        squares = cdist(x, y, "sqeuclidean")
        sharing = np.bincount(squares.argmin(1))[squares.argmin(1)]
        return np.mean(1 - np.exp(-3 * squares.min(1)) * len(x) / len(y) / sharing)

    a, b = clouds((2, 60, 3), (2, 50, 3))
    a[1, 35:] = np.nan
    pairs = [(a[0], b[0, :20]), (a[1, :35], b[1])]
    value = density_aware_chamfer(a, b, a_lengths=[60, 35], b_lengths=[20, 50], alpha=3)
    np.testing.assert_allclose(value, [(one_way(x, y) + one_way(y, x)) / 2 for x, y in pairs], rtol=1e-5)
