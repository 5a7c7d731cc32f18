"""From a scan's surface to triangles. docs/meshing.md tells the method.

    cells -> field -> octree -> closed contour -> trimming -> fitting -> merging of flat parts

`building.mesh_scan` runs those steps.
"""
