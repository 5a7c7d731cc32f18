# "Sample-based point cloud decoder networks", Fig. 5: each decoder on the same test shapes. 5 runs.
#   tfpcd sweep --config sweeps/examples --data.path MODELNET40
extends: sweeps/learning_curves
seeds: 1
