# "Sample-based point cloud decoder networks", Figs. 7 and 8: NoiseAppend with more or less noise. 150 runs.
#   tfpcd sweep --config sweeps/noise_size --data.path MODELNET40
# The paper's text names neither the family nor the sizes above 3, only that they exceed the latent's.
config: decoders/noise_append_{size}
grid:
  size: [2m]
  model.decoder.noise_size: [1, 2, 3, 4, 8, 16, 32, 128, 512, 2048]
seeds: 15
noise: true
report: {x: model.decoder.noise_size, y: validation_loss}
short:
  grid:
    size: [100k]
    model.decoder.noise_size: [1, 2, 3, 16, 128]
  seeds: 1
  settings: {train.epochs: 4}
