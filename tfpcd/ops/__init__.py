"""Building blocks made of TensorFlow ops, one operation a file."""
