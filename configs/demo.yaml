# The default auto-encoder, on generated shapes.
#   python -m tfpcd.train --config demo
# About a minute on two CPU cores. It prints its score beside the floor.
extends: default
data:
  generated_shapes: 1200
train:
  min_epoch_shapes: 900
