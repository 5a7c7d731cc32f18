# The default auto-encoder, on a short schedule.
#   python -m tfpcd.train --config quick --data.path MODELNET40
# About two minutes on two CPU cores. docs/results.md has its score.
extends: default
train:
  epochs: 5
