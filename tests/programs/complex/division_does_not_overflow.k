kernel f(a: ... * complex64, b: ... * complex64) -> (... * complex64, ... * float32):
    return a / b, abs(b)


# f(complex64[1+2j, 1e30+1e30j], complex64[3-4j, 3e30+4e30j]) ~> complex64[-0.19999999+0.39999998j, 0.28-0.04000001j], float32[5, 5e+30]
