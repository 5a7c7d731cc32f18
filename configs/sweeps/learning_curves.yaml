# "Sample-based point cloud decoder networks", Fig. 3: validation loss of the 2M family. 75 runs.
#   tfpcd sweep --config sweeps/learning_curves --data.path MODELNET40
extends: sweeps/parameters
grid: {size: [2m]}
report: {group: size}
short:
  grid: {size: [100k]}
  seeds: 1
  settings: {train.epochs: 8}
