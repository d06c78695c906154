kernel f(z: ... * complex64) -> (... * complex64, ... * complex64, ... * complex64, ... * float32, ... * complex64):
    return exp(z), log(z), sqrt(z), angle(z), z**2


# f(complex64[-3+4j]) ~> complex64[-0.032543-0.037678976j], complex64[1.609438+2.2142975j], complex64[1+2j], float32[2.2142975], complex64[-7-24j]
