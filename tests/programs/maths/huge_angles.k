# Each side of each reduction's limit, and the floats nearest to a multiple of pi/2.


kernel f[T: float](x: ... * T) -> (... * T, ... * T, ... * T):
    return sin(x), cos(x), tan(x)


# f(float32[252.89821]) ~> float32[1], float32[-4.185707e-09], float32[-2.3890827e+08]
# f(float32[6401]) ~> float32[-0.99998766], float32[0.00496829], float32[-201.274]
# f(float32[131073]) ~> float32[-0.50440526], float32[0.86346704], float32[-0.5841628]
# f(float32[1.048577e+06]) ~> float32[0.9727536], float32[0.23184146], float32[4.1957707]
# f(float32[7.729179e+28]) ~> float32[1], float32[-1.6147698e-09], float32[-6.192833e+08]
# f(float32[-3.4028235e+38]) ~> float32[0.5218765], float32[0.853021], float32[0.6117979]
# f(float32[inf, -inf, nan]) -> float32[nan, nan, nan], float32[nan, nan, nan], float32[nan, nan, nan]
# f(float64[355]) ~> float64[-3.014435335948845e-05], float64[-0.999999999545659], float64[3.0144353373184265e-05]
# f(float64[1000000000]) ~> float64[0.5458434494486996], float64[0.8378871813639024], float64[0.6514522021451413]
# f(float64[1099511627777]) ~> float64[-0.9883112598106106], float64[-0.15244951207387902], float64[6.482875847655465]
# f(float64[1e+22]) ~> float64[-0.8522008497671888], float64[0.523214785395139], float64[-1.6287782256068988]
# f(float64[5.319372648326541e+255]) ~> float64[1], float64[-4.687165924254628e-19], float64[-2.133485385753704e+18]
# f(float64[-1e+300]) ~> float64[0.8178819121159085], float64[-0.5753861119575491], float64[-1.4214488238747245]
# f(float64[inf, -inf, nan]) -> float64[nan, nan, nan], float64[nan, nan, nan], float64[nan, nan, nan]
