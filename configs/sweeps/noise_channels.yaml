# "Sample-based point cloud decoder networks", Fig. 6: what each noise channel does. 2 runs.
#   tfpcd sweep --config sweeps/noise_channels --data.path MODELNET40
extends: sweeps/examples
grid: {decoder: [NoiseAppend, NoiseLearn]}
noise: true
