from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfpcd.ops.tracing import traced


class Pair(NamedTuple):
    total: tf.Tensor
    rows: tf.RaggedTensor


def test_one_graph_serves_every_size_and_sees_its_variables():
    offset, traces = tf.Variable(1.0), []

    @traced
    def shifted(pair, factor):
        traces.append(factor)
        return Pair(factor * pair.total + offset, pair.rows + 1)

    for count in (2, 5):
        offset.assign(count)
        result = shifted(Pair(tf.ones(count), tf.ragged.range(range(count))), 3)
        np.testing.assert_array_equal(result.total, np.full(count, 3 + count))
        assert result.rows[-1].numpy().tolist() == list(range(1, count))
    assert traces == [3]


def test_sums_are_taken_in_the_order_that_they_are_written():
    @traced
    def total(first, second, third):
        # An optimised graph would start from the last term, which no other op needs.
        return first + second + tf.negative(third)

    assert total(tf.constant([1.0]), tf.constant([1e9]), tf.constant([1e9])).numpy() == 0
