# "Sample-based point cloud decoder networks", Fig. 4: test loss against parameters. 345 runs.
#   tfpcd sweep --config sweeps/parameters --data.path MODELNET40
# The paper's MLP counts include batch norm, but its footnote 1 says that this hurt, so both are run.
grid:
  size: [10k, 100k, 500k, 2m, 4m]
  decoder:
    MLP: {config: "decoders/mlp_{size}", model.decoder.batch_norm: false}
    MLP+BN: {config: "decoders/mlp_{size}", model.decoder.batch_norm: true}
    NoiseAppend: {config: "decoders/noise_append_{size}"}
    NoiseAdd: {config: "decoders/noise_add_{size}"}
    NoiseLearn: {config: "decoders/noise_learn_{size}"}
skip:
  - {size: 10k, decoder: MLP}
  - {size: 10k, decoder: MLP+BN}
seeds: 15
examples: true
report: {x: parameters, group: size}
short:
  grid: {size: [10k, 100k]}
  seeds: 2
  settings: {train.epochs: 8}
