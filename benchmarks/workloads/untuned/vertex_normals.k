# The unit normal at each vertex of a triangle mesh, with faces weighted by area.
kernel vertex_normals(points: V * 3 * float32, faces: F * 3 * int32) -> V * 3 * float32:
    a, b, c = points[faces[:, 0]], points[faces[:, 1]], points[faces[:, 2]]
    facing = cross(b - a, c - a)
    normals = zeros((V, 3), float32)
    for k in range(3):
        add.at(normals, faces[:, k], facing)
    return normals / linalg.norm(normals, axis=1, keepdims=True)
