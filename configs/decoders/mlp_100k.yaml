# MLP of the 100k family in "Sample-based point cloud decoder networks": 138,048 parameters.
#   python -m tfpcd.train --config decoders/mlp_100k --data.path MODELNET40
# The paper's test Chamfer on ModelNet40: 6.42e-3.
data:
  points_per_shape: 4096
  num_points: 1024
model:
  encoder:
    hidden: [64, 256]
    latent: 64
  decoder:
    kind: mlp
    hidden: [32]
    batch_norm: true
train:
  epochs: 100
  batch_size: 32
  learning_rate: 1.0e-3
  decay_at: [0.5, 0.8]
