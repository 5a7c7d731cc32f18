# MLP of the 2M family in "Sample-based point cloud decoder networks": 1,739,456 parameters.
#   python -m tfpcd.train --config decoders/mlp_2m --data.path MODELNET40
# The paper's test Chamfer on ModelNet40: 6.51e-3.
data:
  points_per_shape: 4096
  num_points: 1024
model:
  encoder:
    hidden: [64, 64, 256, 256, 512]
    latent: 256
  decoder:
    kind: mlp
    hidden: [256, 512, 512, 256]
    batch_norm: true
train:
  epochs: 100
  batch_size: 32
  learning_rate: 1.0e-3
  decay_at: [0.5, 0.8]
