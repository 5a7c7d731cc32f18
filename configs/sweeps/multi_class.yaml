# "Data-driven upsampling of point clouds", Table 3: one network on equally many shapes of each class. 1 run.
#   tfpcd sweep --config sweeps/multi_class --data.path SHAPENET --data.up y
config: upsampling/af8_multi_class
settings:
  data.classes: [airplane, bench, vessel, car, chair, lamp, table]
examples: true
paper:
  source: >-
    "Data-driven upsampling of point clouds", Table 3, on ShapeNetCore after 2,000 epochs.
  axes: [test_class]
  chamfer: {airplane: 0.529, bench: 0.825, vessel: 0.892, car: 0.854, chair: 1.807, lamp: 1.888, table: 1.644}
short:
  settings:
    data.classes: [chair, sofa, table]
    train.epochs: 50
