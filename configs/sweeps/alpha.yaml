# "Data-driven upsampling of point clouds", Fig. 5 and Table A.4: the share drawn by curvature. 11 runs.
#   tfpcd sweep --config sweeps/alpha --data.path SHAPENET --data.up y
config: upsampling/af8
settings:
  data.classes: [airplane]
grid:
  data.curvature_fraction: [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
evaluations:
  small_radius: {radius: 0.015}
report: {x: data.curvature_fraction}
short:
  grid:
    data.curvature_fraction: [0.0, 0.2, 0.5, 1.0]
  seeds: 2
  settings: {data.classes: [chair], train.epochs: 50}
