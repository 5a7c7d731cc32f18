import numpy as np
import pytest
from scipy import stats

from tfpcd import UserError
from tfpcd.geometry.cloud import Mesh
from tfpcd.geometry.sampling import face_normals, sample_surface

# Areas 0, 0.5 (in z = 0), 1.5 (in z = 1, wound the other way) and 0.
MESH = Mesh(
    np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 1], [3, 0, 1]]),
    np.array([[0, 0, 1], [0, 1, 2], [3, 4, 5], [2, 2, 2]]),
)


def test_points_are_uniform_by_area_and_on_their_faces():
    points, faces = sample_surface(MESH, 20_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(faces, minlength=4) / 20_000, [0, 0.25, 0.75, 0], atol=0.01)
    np.testing.assert_array_equal(points[:, 2], faces - 1)
    x, y, _ = points[faces == 1].T
    assert min(x.min(), y.min()) >= 0 and (x + y).max() <= 1
    assert stats.kstest(x, stats.beta(1, 2).cdf).pvalue > 0.001
    assert np.mean(faces[:1000] == 2) == pytest.approx(0.75, abs=0.05)


def test_the_distribution_is_that_of_tensorflow_graphics():
    sampler = pytest.importorskip("tensorflow_graphics.geometry.representation.mesh.sampler")
    rng = np.random.default_rng(0)
    mesh = Mesh(rng.normal(size=(30, 3)), np.arange(30).reshape(10, 3))
    # Given a seed of its own, their sampler reuses it for faces and positions, and is not uniform.
    tf = pytest.importorskip("tensorflow")
    tf.random.set_seed(0)
    theirs, their_faces = sampler.area_weighted_random_sample_triangle_mesh(
        mesh.vertices.astype(np.float32), mesh.faces.astype(np.int32), 20_000
    )
    tf.random.set_seed(None)
    ours, faces = sample_surface(mesh, 20_000, rng)
    assert stats.ks_2samp(ours, theirs.numpy()).pvalue.min() > 0.001
    np.testing.assert_allclose(np.bincount(faces), np.bincount(their_faces.numpy().ravel()), atol=300)


def test_normals_follow_the_winding():
    np.testing.assert_allclose(face_normals(MESH, np.array([2, 1])), [[0, 0, -1], [0, 0, 1]])


@pytest.mark.parametrize("faces", [MESH.faces[:0], MESH.faces[:1]])
def test_no_area(faces):
    with pytest.raises(UserError, match="no surface area"):
        sample_surface(Mesh(MESH.vertices, faces), 5, np.random.default_rng(0))
