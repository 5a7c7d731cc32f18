# The completion model beside two networks of "Sample-based point cloud decoder networks", on one schedule. 3 runs.
#   tfpcd sweep --config sweeps/completion_baselines --data.path MODELNET10
# The MLP has a fixed count, so it is built for the 2,048 points that the completion test asks for.
config: completion
grid:
  network:
    completion: {}
    MLP:
      data.num_points: 2048
      model.encoder.kind: pointnet
      model.encoder.hidden: [64, 256]
      model.encoder.latent: 64
      model.decoder.kind: mlp
      model.decoder.hidden: [32]
      model.decoder.batch_norm: false
    NoiseLearn:
      model.encoder.kind: pointnet
      model.encoder.hidden: [64, 256]
      model.encoder.latent: 64
      model.decoder.kind: noise_learn
      model.decoder.hidden: [256, 128, 64]
short:
  settings: {train.epochs: 3}
