# "Data-driven upsampling of point clouds": 512 points to 2,048, drawn uniformly.
#   python -m tfpcd.train --config upsampling/af4 --data.path SHAPES --data.classes '[chair]'
# The paper's test Chamfer on ShapeNet's chairs: 1.353e-3.
data:
  points_per_shape: 2048
  num_points: 2048
  input_points: 512
  frame: box
  official_split: false
  validation_fraction: 0.05
  test_fraction: 0.1
model:
  encoder:
    hidden: [64, 128, 128, 256]
    latent: 128
    activation: relu
  decoder:
    kind: mlp
    hidden: [256, 256]
    batch_norm: false
    activation: relu
train:
  epochs: 2000
  batch_size: 50
  learning_rate: 5.0e-4
  decay_at: []
  validate_every: 10
