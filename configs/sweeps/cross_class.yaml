# "Data-driven upsampling of point clouds", Table 2: trained on one class, tested on each. 7 runs.
#   tfpcd sweep --config sweeps/cross_class --data.path SHAPENET --data.up y
config: upsampling/af8
settings:
  data.classes: [airplane, bench, vessel, car, chair, lamp, table]
per_class: true
evaluations:
  cross_class: {every_class: true}
paper:
  source: >-
    "Data-driven upsampling of point clouds", Tables 1 and 2, on ShapeNetCore after 2,000 epochs.
  evaluation: cross_class
  axes: [test_class, class]
  chamfer:
    airplane: {airplane: 0.319, bench: 24.321, vessel: 102.293, car: 23.312, chair: 9.943, lamp: 3.530, table: 11.599}
    bench: {airplane: 77.826, bench: 0.865, vessel: 35.462, car: 44.513, chair: 1.519, lamp: 6.089, table: 1.649}
    vessel: {airplane: 3.953, bench: 11.938, vessel: 1.000, car: 4.273, chair: 4.933, lamp: 2.067, table: 10.881}
    car: {airplane: 5.152, bench: 5.406, vessel: 1.543, car: 0.755, chair: 2.601, lamp: 3.163, table: 4.418}
    chair: {airplane: 30.484, bench: 5.982, vessel: 20.687, car: 17.633, chair: 1.414, lamp: 11.387, table: 4.754}
    lamp: {airplane: 12.609, bench: 35.19, vessel: 18.575, car: 56.709, chair: 8.846, lamp: 1.635, table: 12.545}
    table: {airplane: 72.059, bench: 5.909, vessel: 67.493, car: 47.852, chair: 4.883, lamp: 17.199, table: 1.231}
short:
  settings:
    data.classes: [chair, sofa, table]
    train.epochs: 50
