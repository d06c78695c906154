# One kernel for each maths function, for the programs beside this file.


kernel exp[T: float | complex](x: ... * T) -> ... * T:
    return exp(x)


kernel exp2[T: float](x: ... * T) -> ... * T:
    return exp2(x)


kernel expm1[T: float](x: ... * T) -> ... * T:
    return expm1(x)


kernel log[T: float | complex](x: ... * T) -> ... * T:
    return log(x)


kernel log2[T: float](x: ... * T) -> ... * T:
    return log2(x)


kernel log10[T: float](x: ... * T) -> ... * T:
    return log10(x)


kernel log1p[T: float](x: ... * T) -> ... * T:
    return log1p(x)


kernel cbrt[T: float](x: ... * T) -> ... * T:
    return cbrt(x)


kernel sin[T: float | complex](x: ... * T) -> ... * T:
    return sin(x)


kernel cos[T: float | complex](x: ... * T) -> ... * T:
    return cos(x)


kernel tan[T: float | complex](x: ... * T) -> ... * T:
    return tan(x)


kernel asin[T: float](x: ... * T) -> ... * T:
    return asin(x)


kernel acos[T: float](x: ... * T) -> ... * T:
    return acos(x)


kernel atan[T: float](x: ... * T) -> ... * T:
    return atan(x)


kernel sinh[T: float | complex](x: ... * T) -> ... * T:
    return sinh(x)


kernel cosh[T: float | complex](x: ... * T) -> ... * T:
    return cosh(x)


kernel tanh[T: float | complex](x: ... * T) -> ... * T:
    return tanh(x)


kernel asinh[T: float](x: ... * T) -> ... * T:
    return asinh(x)


kernel acosh[T: float](x: ... * T) -> ... * T:
    return acosh(x)


kernel atanh[T: float](x: ... * T) -> ... * T:
    return atanh(x)


kernel erf[T: float](x: ... * T) -> ... * T:
    return erf(x)


kernel erfc[T: float](x: ... * T) -> ... * T:
    return erfc(x)


kernel gamma[T: float](x: ... * T) -> ... * T:
    return gamma(x)


kernel lgamma[T: float](x: ... * T) -> ... * T:
    return lgamma(x)


kernel pow[T: float | complex](x: ... * T, y: ... * T) -> ... * T:
    return pow(x, y)


kernel atan2[T: float](x: ... * T, y: ... * T) -> ... * T:
    return atan2(x, y)


kernel hypot[T: float](x: ... * T, y: ... * T) -> ... * T:
    return hypot(x, y)


kernel fmod[T: float](x: ... * T, y: ... * T) -> ... * T:
    return fmod(x, y)


kernel multiply[T: complex](x: ... * T, y: ... * T) -> ... * T:
    return x * y


kernel divide[T: complex](x: ... * T, y: ... * T) -> ... * T:
    return x / y


kernel sqrt[T: complex](x: ... * T) -> ... * T:
    return sqrt(x)


kernel abs(x: ... * complex64) -> ... * float32:
    return abs(x)


kernel abs(x: ... * complex128) -> ... * float64:
    return abs(x)


kernel angle(x: ... * complex64) -> ... * float32:
    return angle(x)


kernel angle(x: ... * complex128) -> ... * float64:
    return angle(x)
