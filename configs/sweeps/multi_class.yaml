# "Data-driven upsampling of point clouds", Table 3: one network on equally many shapes of each class. 1 run.
#   tfpcd sweep --config sweeps/multi_class --data.path SHAPENET --data.up y
config: upsampling/af8_multi_class
settings:
  data.classes: [airplane, bench, vessel, car, chair, lamp, table]
examples: true
short:
  settings:
    data.classes: [chair, sofa, table]
    train.epochs: 50
