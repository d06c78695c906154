kernel product[T: float](a: M * K * T, b: K * N * T) -> M * N * T:
    return [[sum(a[i] * b[:, j]) for j in range(N)] for i in range(M)]  # plan: tiles


kernel times_vector(a: M * K * float32, v: K * float32) -> M * float32:
    return sum(a * v, axis=1)  # plan: in step


kernel stencil(u: H * W * float64) -> (H - 2) * (W - 2) * float64:
    return u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]  # plan: in step


# product agrees: M=7 K=70 N=83 seed=1
# times_vector agrees: M=9 K=107 seed=2  # CPU only: the terms cancel
# stencil agrees: H=13 W=75 seed=3
