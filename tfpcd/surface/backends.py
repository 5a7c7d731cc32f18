"""The things that the stages do differently in Python and in an exported graph."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import joblib
import numpy as np
import tensorflow as tf

from tfpcd.geometry.neighbours import distinct
from tfpcd.ops.knn import k_nearest
from tfpcd.ops.tracing import traced
from tfpcd.surface import tiles
from tfpcd.surface.search import Search, kd_tree_search

# Most ops of a stage are too small to share among cores, so each core takes a tile. Each costs memory.
_MOST_TILES_AT_ONCE = 6


class Tile(NamedTuple):
    """The `[T]` rows of a tile, and which of them are its core. The others only give context."""

    rows: tf.Tensor
    core: tf.Tensor


class Backend(NamedTuple):
    """How to work on `[N, 3]` float64 points.

    Attributes:
        search: Finds neighbours.
        distinct: Gives the rows at which each point first appears, and every point's place among them.
        argsort: Orders int32 values.
        tiles: Cuts distinct points into tiles of about a size, with a margin or without.
        each: Like `map`, for work on tiles.
    """

    search: Search
    distinct: Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor]]
    argsort: Callable[[tf.Tensor], tf.Tensor]
    tiles: Callable[[tf.Tensor, int, bool], Iterator[Tile]]
    each: Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


def _distinct_in_python(points: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    def in_numpy(points: np.ndarray) -> list[np.ndarray]:
        return [part.astype(np.int32) for part in distinct(points)]

    rows, places = tf.numpy_function(in_numpy, [points], [tf.int32, tf.int32], stateful=False)
    return tf.ensure_shape(rows, [None]), tf.ensure_shape(places, [None])


def _argsort_in_python(values: tf.Tensor) -> tf.Tensor:
    return tf.constant(np.argsort(values, kind="stable").astype(np.int32))


def _tiles_in_python(points: tf.Tensor, size: int, with_margin: bool) -> Iterator[Tile]:
    for rows, core in tiles.cut(np.asarray(points), size, with_margin):
        yield Tile(tf.constant(rows.astype(np.int32)), tf.constant(core))


def _each_in_threads(work: Callable[[Any], Any], tiles: Iterable[Any]) -> Iterator[Any]:
    """The results in order. It works only a few tiles ahead, so that memory stays bounded."""
    at_once = min(joblib.cpu_count(), _MOST_TILES_AT_ONCE)
    with ThreadPoolExecutor(at_once) as threads:
        pending = deque[Future[Any]]()
        for tile in tiles:
            pending.append(threads.submit(work, tile))
            if len(pending) > at_once:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _distinct_in_graph(points: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    without_negative_zero = tf.where(points == 0, tf.zeros_like(points), points)
    values, places = tf.raw_ops.UniqueV2(x=without_negative_zero, axis=[0])
    rows = tf.math.unsorted_segment_min(tf.range(tf.size(places)), places, tf.shape(values)[0])
    return tf.ensure_shape(rows, [None]), tf.ensure_shape(places, [None])


def _one_tile(points: tf.Tensor, size: int, with_margin: bool) -> Iterator[Tile]:
    total = tf.shape(points)[0]
    yield Tile(tf.range(total), tf.ones([total], tf.bool))


IN_PYTHON = Backend(
    kd_tree_search, _distinct_in_python, _argsort_in_python, _tiles_in_python, _each_in_threads
)
IN_GRAPH = Backend(traced(k_nearest), _distinct_in_graph, tf.argsort, _one_tile, map)
