# On a GPU these run in tiles, with rows, columns and terms left over.


kernel matmul(a: ... * M * K * int32, b: ... * K * N * int32) -> ... * M * N * int32:
    return a @ b


kernel gated(x: ... * K * int8, gate: K * N * int8, up: K * N * int8) -> ... * N * int8:
    return ((x @ gate) ^ 5) * (x @ up)


kernel gathered(table: T * K * int32, at: M * uint8, b: K * N * int32) -> M * N * int32:
    return table[at & 7] @ b  # raises


# matmul agrees: outer=2 M=67 K=21 N=33 seed=1
# gated agrees: outer=70 K=18 N=17 seed=1
# gathered agrees: T=8 M=40 K=5 N=40 seed=1
# gathered agrees: T=7 M=40 K=5 N=40 seed=1
