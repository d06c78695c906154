//! Products, linear algebra, Fourier transforms and random numbers.

use super::How::{Checker, Elementwise, Library, Module, Operator};
use super::{Builtin, row};
use crate::check::maths::Operator::Binary;
use crate::syntax::ast::BinaryOp;

#[rustfmt::skip]
pub(super) const PRODUCTS: &[Builtin] = &[
    row("matmul(x1, x2)", Operator(Binary(BinaryOp::MatMul)), "`x1 @ x2`").or(&["linalg.matmul"]),
    row("dot(a, b)", Checker(|c, x| c.dot(&x[0], &x[1])),
        "The sum of products along the last axis of `a` and the one before the last of `b`.").method(),
    row("vdot([a], [b])", Library, "`conj(ravel(a)) @ ravel(b)`"),
    row("vecdot([x1], [x2], *, axis=-1)", Library, "`sum(conj(x1) * x2, axis)`").or(&["linalg.vecdot"]),
    row("inner(a, b)", Library, "The sum of products along both last axes."),
    row("outer(a, b)", Library, "The product of every pair, as a matrix.").or(&["linalg.outer"]),
    row("tensordot([a], [b], (axes)=2)", Library, "The sum of products along some axes of each.")
        .or(&["linalg.tensordot"]),
    row("einsum(subscripts, *operands, dtype=None, optimize=False)", Checker(|c, x| c.einsum(x)),
        "A sum of products in Einstein's notation, as one sum whatever `optimize` says."),
    row("kron([a], [b])", Library, "The Kronecker product."),
    row("cross([a], [b], *, axis=-1)", Library, "The cross product of vectors of 3.").or(&["linalg.cross"]),
    row("convolve([a], [v], mode='full'|'same'|'valid')", Library, "The convolution of two vectors."),
    row("correlate([a], [v], mode='valid'|'same'|'full')", Library, "The correlation of two vectors."),
    row("polyval([p], x)", Library, "A polynomial by Horner's rule, with the highest power first.").pointwise(),
    row("polyfit([x], [y], deg)", Library, "The coefficients of the least-squares polynomial."),
];

#[rustfmt::skip]
pub(super) const LINEAR_ALGEBRA: &[Builtin] = &[
    row("linalg", Module, "The functions below. Each takes stacks of matrices too."),
    row("linalg.norm([x], ord=None, (axis)=None, keepdims=False)", Library, "`vector_norm` or `matrix_norm`."),
    row("linalg.vector_norm([x], *, (axis)=None, keepdims=False, ord=2)", Library, "The norm of any order."),
    row("linalg.matrix_norm([x], *, keepdims=False, ord='fro')", Library, 
        "The norm of order `'fro'`, `'nuc'`, ±1, ±2 or ±`inf`."),
    row("linalg.solve([a], [b])", Library, "`x` with `a @ x == b`, by LU with row pivots. A singular `a` ends the call."),
    row("linalg.inv([a])", Library, "The inverse. A singular `a` ends the call."),
    row("linalg.det([a])", Library, "The determinant."),
    row("linalg.slogdet([a])", Library, "A named tuple of the determinant's `sign` and `logabsdet`."),
    row("linalg.cholesky([a], *, upper=False|True)", Library,
        "`L` with `L @ conj(L.T) == a`. One that is not positive definite ends the call."),
    row("linalg.qr([a], mode='reduced'|'complete'|'r')", Library, "A named tuple of `Q` and `R`, with LAPACK's signs."),
    row("linalg.eigh([a], UPLO='L'|'U')", Library,
        "A named tuple of rising `eigenvalues` and `eigenvectors`, by Jacobi's method. A vector's sign or phase may \
         differ from NumPy's."),
    row("linalg.eigvalsh([a], UPLO='L'|'U')", Library, "The eigenvalues alone."),
    row("linalg.svd([a], full_matrices=True|False, compute_uv=True|False)", Library,
        "A named tuple of `U`, `S` and `Vh`, by Jacobi's method. The vectors' signs may differ from NumPy's."),
    row("linalg.svdvals([x])", Library, "The singular values, falling."),
    row("linalg.matrix_rank([A], tol=None)", Library, "How many singular values are above rounding, or above `tol`."),
    row("linalg.pinv([a], rcond=1e-15)", Library, "The pseudo-inverse."),
    row("linalg.lstsq([a], [b], rcond=None)", Library,
        "For one matrix, the least-squares solution, its residuals, the rank and the singular values."),
    row("linalg.diagonal([x], *, offset=0)", Library, "`diagonal` of the last two axes."),
    row("linalg.trace([x], *, offset=0, dtype=None)", Library, "`trace` of the last two axes."),
    row("linalg.matrix_power([a], n)", Library, "A whole power, by squaring."),
];

#[rustfmt::skip]
pub(super) const FOURIER: &[Builtin] = &[
    row("fft", Module, "The functions below, for any length. A `norm` is `'backward'`, `'ortho'` or `'forward'`."),
    row("fft.fft([a], n=None, axis=-1, norm=None)", Library, "The Fourier transform."),
    row("fft.ifft([a], n=None, axis=-1, norm=None)", Library, "The inverse of `fft`."),
    row("fft.rfft([a], n=None, axis=-1, norm=None)", Library, "The first `n // 2 + 1` terms, of real numbers."),
    row("fft.irfft([a], n=None, axis=-1, norm=None)", Library, "The inverse of `rfft`."),
    row("fft.hfft([a], n=None, axis=-1, norm=None)", Library, "`fft` of a Hermitian signal, given its first half."),
    row("fft.ihfft([a], n=None, axis=-1, norm=None)", Library, "The inverse of `hfft`."),
    row("fft.fft2([a], (s)=None, (axes)=None, norm=None)", Library, "`fftn`, by default along the last two axes."),
    row("fft.ifft2([a], (s)=None, (axes)=None, norm=None)", Library, "The inverse of `fft2`."),
    row("fft.rfft2([a], (s)=None, (axes)=None, norm=None)", Library, "`rfftn`, by default along the last two axes."),
    row("fft.irfft2([a], (s)=None, (axes)=None, norm=None)", Library, "The inverse of `rfft2`."),
    row("fft.fftn([a], (s)=None, (axes)=None, norm=None)", Library, "`fft` along several axes, or all."),
    row("fft.ifftn([a], (s)=None, (axes)=None, norm=None)", Library, "The inverse of `fftn`."),
    row("fft.rfftn([a], (s)=None, (axes)=None, norm=None)", Library, "`fftn` with `rfft` along the last of the axes."),
    row("fft.irfftn([a], (s)=None, (axes)=None, norm=None)", Library, "The inverse of `rfftn`."),
    row("fft.fftfreq(n, d=1.0)", Library, "The frequency of each term of `fft`."),
    row("fft.rfftfreq(n, d=1.0)", Library, "The frequency of each term of `rfft`."),
    row("fft.fftshift([x], (axes)=None)", Library, "With the frequency 0 in the middle."),
    row("fft.ifftshift([x], (axes)=None)", Library, "The inverse of `fftshift`."),
];

#[rustfmt::skip]
pub(super) const RANDOM: &[Builtin] = &[
    row("philox_bits(key, index, *, stream=0)", Elementwise,
        "The uint64 at an index of `np.random.Philox(key=key + (stream << 64)).random_raw()`."),
    row("philox_uniform(key, index, *, stream=0)", Elementwise,
        "The float64 in [0, 1) at an index of `np.random.Generator` of that `Philox`'s `random()`."),
    row("philox_normal(key, index, *, stream=0)", Elementwise,
        "A standard normal float64, by Box and Muller from the uniforms at `index & ~1` and `index | 1`."),
];
