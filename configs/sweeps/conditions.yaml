# "Data-driven upsampling of point clouds", Tables 1, A.5 and A.6: twelve conditions a class. 84 runs.
#   tfpcd sweep --config sweeps/conditions --data.path SHAPENET --data.up y
config: upsampling/af{amplification}
settings:
  data.classes: [airplane, bench, vessel, car, chair, lamp, table]
per_class: true
grid:
  amplification: [2, 4, 8]
  sampling:
    uniform: {data.curvature_fraction: 0.0}
    curvature: {data.curvature_fraction: 1.0}
  normals:
    no normals: {data.normals: none}
    normals: {data.normals: mesh}
report: {group: amplification}
short:
  settings: {data.classes: [chair], train.epochs: 50}
