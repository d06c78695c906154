kernel f(y: ... * float32, x: ... * float32) -> (... * float32, ... * float32, ... * float32, ... * float32):
    return arctan2(y, x), atan2(x, y), hypot(y, x), pow(y, 1.5)


# f(float32[3, 1e20], float32[-4, 1e20]) ~> float32[2.4980917, 0.7853981], float32[-0.9272952, 0.7853981], float32[5, 1.4142136e+20], float32[5.1961527, 1e+30]
