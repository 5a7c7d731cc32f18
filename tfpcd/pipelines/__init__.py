"""Training batches, through tf.data."""
