# "Sample-based point cloud decoder networks", Tables 2 to 4: mean and deviation by class. 225 runs.
#   tfpcd sweep --config sweeps/per_class --data.path MODELNET40
extends: sweeps/learning_curves
grid: {size: [2m, 100k, 4m]}
