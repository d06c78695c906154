# Branch cuts, signed zeros and infinities, as in C's Annex G.


kernel cuts[T: complex](z: ... * T) -> (... * T, ... * T):
    return sqrt(z), log(z)


# cuts(complex64[-4+0j, -4-0.0j]) ~> complex64[0+2j, 0-2j], complex64[1.3862944+3.1415927j, 1.3862944-3.1415927j]
# cuts(complex64[-0.0+0j, -inf-1j]) ~> complex64[0+0j, 0-infj], complex64[-inf+3.1415927j, inf-3.1415927j]
# cuts(complex64[nan+infj]) ~> complex64[inf+infj], complex64[inf+nanj]
# cuts(complex128[-4+0j, -4-0.0j]) ~> complex128[0+2j, 0-2j], complex128[1.3862943611198906+3.141592653589793j, 1.3862943611198906-3.141592653589793j]
# cuts(complex128[-0.0+0j, -inf-1j]) ~> complex128[0+0j, 0-infj], complex128[-inf+3.141592653589793j, inf-3.141592653589793j]
# cuts(complex128[nan+infj]) ~> complex128[inf+infj], complex128[inf+nanj]


kernel axes[T: complex](z: ... * T) -> (... * T, ... * T, ... * T, ... * T):
    return exp(z), sinh(z), cosh(z), tanh(z)


# axes(complex64[0-0.0j, -0.0+0j]) -> complex64[1-0.0j, 1+0j], complex64[0-0.0j, -0.0+0j], complex64[1-0.0j, 1-0.0j], complex64[0-0.0j, -0.0+0j]
# axes(complex64[inf+0j, -inf-0.0j]) -> complex64[inf+0j, 0-0.0j], complex64[inf+0j, -inf-0.0j], complex64[inf+0j, inf+0j], complex64[1+0j, -1-0.0j]
# axes(complex64[1000-0.0j]) -> complex64[inf-0.0j], complex64[inf-0.0j], complex64[inf-0.0j], complex64[1-0.0j]
# axes(complex128[0-0.0j, -0.0+0j]) -> complex128[1-0.0j, 1+0j], complex128[0-0.0j, -0.0+0j], complex128[1-0.0j, 1-0.0j], complex128[0-0.0j, -0.0+0j]
# axes(complex128[inf+0j, -inf-0.0j]) -> complex128[inf+0j, 0-0.0j], complex128[inf+0j, -inf-0.0j], complex128[inf+0j, inf+0j], complex128[1+0j, -1-0.0j]
# axes(complex128[1000-0.0j]) -> complex128[inf-0.0j], complex128[inf-0.0j], complex128[inf-0.0j], complex128[1-0.0j]


kernel quotient[T: complex](z: ... * T, w: ... * T) -> ... * T:
    return z / w


# quotient(complex64[3.4028235e+38+3.4028235e+38j, 6e-45+3e-45j], complex64[3.4028235e+38+3.4028235e+38j, 1e-45+1e-45j]) -> complex64[1+0j, 3-1j]  # CPU only: denormals
# quotient(complex64[3.4028235e+38+3.4028235e+38j], complex64[3.4028235e+38+3.4028235e+38j]) -> complex64[1+0j]
# quotient(complex64[1-1j, 1+1j], complex64[0+0j, inf+1j]) -> complex64[inf-infj, 0+0j]
# quotient(complex128[1.7976931348623157e+308+1.7976931348623157e+308j, 2e-323+1e-323j], complex128[1.7976931348623157e+308+1.7976931348623157e+308j, 5e-324+5e-324j]) -> complex128[1+0j, 3-1j]  # CPU only: denormals
# quotient(complex128[1-1j, 1+1j], complex128[0+0j, inf+1j]) -> complex128[inf-infj, 0+0j]


kernel power[T: complex](z: ... * T, w: ... * T) -> ... * T:
    return z**w


# power(complex64[0+1j, -8+0j, 0+0j], complex64[0+1j, 0.5+0j, 2.5+0j]) ~> complex64[0.20787957+0j, -1.2363448e-07+2.828427j, 0+0j]
# power(complex64[0+0j, nan+1j], complex64[-1+0j, 0+0j]) ~> complex64[nan+nanj, 1+0j]
# power(complex128[0+1j, -8+0j, 0+0j], complex128[0+1j, 0.5+0j, 2.5+0j]) ~> complex128[0.20787957635076193+0j, 1.7319121124709863e-16+2.82842712474619j, 0+0j]
# power(complex128[0+0j, nan+1j], complex128[-1+0j, 0+0j]) ~> complex128[nan+nanj, 1+0j]
