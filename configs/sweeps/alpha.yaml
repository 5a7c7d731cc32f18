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
paper:
  source: >-
    "Data-driven upsampling of point clouds", Table A.4, on ShapeNetCore's airplanes after 2,000 epochs.
  evaluation: small_radius
  axes: [data.curvature_fraction]
  accuracy: {0.0: 80.25, 0.1: 80.34, 0.2: 80.34, 0.3: 80.24, 0.4: 80.21, 0.5: 79.96,
             0.6: 79.78, 0.7: 79.69, 0.8: 79.65, 0.9: 79.55, 1.0: 79.12}
  coverage: {0.0: 83.05, 0.1: 82.92, 0.2: 83.03, 0.3: 82.81, 0.4: 83.02, 0.5: 82.89,
             0.6: 82.53, 0.7: 82.55, 0.8: 82.45, 0.9: 82.35, 1.0: 81.55}
short:
  grid:
    data.curvature_fraction: [0.0, 0.2, 0.5, 1.0]
  seeds: 2
  settings: {data.classes: [chair], train.epochs: 50}
