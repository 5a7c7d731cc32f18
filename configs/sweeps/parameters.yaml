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
paper:
  source: >-
    "Sample-based point cloud decoder networks", Tables 2 to 4, as means over ModelNet40's test shapes after 100
    epochs. NoiseLearn 100k is over 35 of the 40 classes. The paper does not say which of its MLPs had batch norm.
  axes: [size, decoder]
  chamfer:
    100k: {MLP: 6.42, NoiseAppend: 6.75, NoiseAdd: 8.12, NoiseLearn: 6.19}
    2m: {MLP: 6.51, NoiseAppend: 6.47, NoiseAdd: 6.66, NoiseLearn: 5.42}
    4m: {MLP: 11.13, NoiseAppend: 6.38, NoiseAdd: 6.75, NoiseLearn: 5.35}
short:
  grid: {size: [10k, 100k]}
  seeds: 2
  settings: {train.epochs: 8}
