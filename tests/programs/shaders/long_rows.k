kernel added(y: inout M * N * int32, a: M * K * int32, b: N * K * int32):
    """Each element gets a workgroup, and is updated once."""
    y += a @ b.T


# added agrees: M=2 N=3 K=600 seed=1
