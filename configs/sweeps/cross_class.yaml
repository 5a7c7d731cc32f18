# "Data-driven upsampling of point clouds", Table 2: trained on one class, tested on each. 7 runs.
#   tfpcd sweep --config sweeps/cross_class --data.path SHAPENET --data.up y
config: upsampling/af8
settings:
  data.classes: [airplane, bench, vessel, car, chair, lamp, table]
per_class: true
evaluations:
  cross_class: {every_class: true}
short:
  settings:
    data.classes: [chair, sofa, table]
    train.epochs: 50
