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
paper:
  source: >-
    "Data-driven upsampling of point clouds", Table 1, on ShapeNetCore after 2,000 epochs.
  axes: [class, amplification, sampling, normals]
  chamfer:
    airplane:
      2: {uniform: {no normals: 0.285, normals: 0.301}, curvature: {no normals: 0.289, normals: 0.311}}
      4: {uniform: {no normals: 0.294, normals: 0.316}, curvature: {no normals: 0.313, normals: 0.343}}
      8: {uniform: {no normals: 0.319, normals: 0.340}, curvature: {no normals: 0.356, normals: 0.402}}
    bench:
      2: {uniform: {no normals: 0.814, normals: 1.154}, curvature: {no normals: 0.771, normals: 2.480}}
      4: {uniform: {no normals: 0.822, normals: 1.089}, curvature: {no normals: 0.940, normals: 1.297}}
      8: {uniform: {no normals: 0.865, normals: 1.273}, curvature: {no normals: 0.996, normals: 1.391}}
    vessel:
      2: {uniform: {no normals: 0.923, normals: 1.325}, curvature: {no normals: 0.899, normals: 1.410}}
      4: {uniform: {no normals: 0.971, normals: 1.359}, curvature: {no normals: 1.008, normals: 1.449}}
      8: {uniform: {no normals: 1.000, normals: 1.420}, curvature: {no normals: 1.043, normals: 1.206}}
    car:
      2: {uniform: {no normals: 0.720, normals: 0.751}, curvature: {no normals: 0.721, normals: 0.738}}
      4: {uniform: {no normals: 0.729, normals: 0.763}, curvature: {no normals: 0.767, normals: 0.806}}
      8: {uniform: {no normals: 0.755, normals: 0.794}, curvature: {no normals: 0.816, normals: 0.866}}
    chair:
      2: {uniform: {no normals: 1.322, normals: 1.387}, curvature: {no normals: 1.335, normals: 1.367}}
      4: {uniform: {no normals: 1.353, normals: 1.388}, curvature: {no normals: 1.792, normals: 1.868}}
      8: {uniform: {no normals: 1.414, normals: 1.462}, curvature: {no normals: 1.933, normals: 2.040}}
    lamp:
      2: {uniform: {no normals: 1.530, normals: 2.039}, curvature: {no normals: 1.528, normals: 2.161}}
      4: {uniform: {no normals: 1.571, normals: 2.028}, curvature: {no normals: 1.657, normals: 2.163}}
      8: {uniform: {no normals: 1.635, normals: 2.254}, curvature: {no normals: 1.824, normals: 2.665}}
    table:
      2: {uniform: {no normals: 1.185, normals: 1.196}, curvature: {no normals: 1.181, normals: 1.196}}
      4: {uniform: {no normals: 1.194, normals: 1.219}, curvature: {no normals: 1.389, normals: 1.418}}
      8: {uniform: {no normals: 1.231, normals: 1.258}, curvature: {no normals: 1.549, normals: 1.593}}
short:
  settings: {data.classes: [chair], train.epochs: 50}
