//! Kernels that several topics share. They claim to be costly, so that threads share even small calls.

use kernelrt::DType::Int64;
use kernelrt::Kernel;

use crate::each;
use crate::support::costing;

const COST: u32 = 1 << 17;

/// `1000 * a + b`
pub fn pair() -> Kernel<'static> {
    let code = each!(|f, i| f.set(2, i, &[], 1000 * f.get::<i64>(0, i, &[]) + f.get::<i64>(1, i, &[])));
    costing(COST, "a: ..., b: ... -> ...", &[(&[Int64; 3], code)])
}

pub fn dot() -> Kernel<'static> {
    let code = each!(|f, i| {
        let products = (0..f.dimension(1)).map(|n| f.get::<i64>(0, i, &[(3, n)]) * f.get::<i64>(1, i, &[(4, n)]));
        f.set(2, i, &[], products.sum::<i64>())
    });
    costing(COST, "a: ... N, b: ... N -> ...", &[(&[Int64; 3], code)])
}

/// `(x[1:] - x[:-1]) * k`
pub fn differences() -> Kernel<'static> {
    let code = each!(|f, i| {
        assert_eq!(f.dimension(2), f.dimension(1) - 1);
        for n in 0..f.dimension(2) {
            let difference = f.get::<i64>(0, i, &[(3, n + 1)]) - f.get::<i64>(0, i, &[(3, n)]);
            f.set(2, i, &[(4, n)], difference * f.get::<i64>(1, i, &[]));
        }
    });
    costing(COST, "x: ... N, k: ... -> ... (N-1)", &[(&[Int64; 3], code)])
}

/// `x[::-1]`, which goes wrong if the result overlaps `x`.
pub fn reverse() -> Kernel<'static> {
    let code = each!(|f, i| for n in 0..f.dimension(1) {
        f.set(1, i, &[(3, n)], f.get::<i64>(0, i, &[(2, f.dimension(1) - 1 - n)]));
    });
    costing(COST, "x: ... N -> ... N", &[(&[Int64; 2], code)])
}

pub fn transpose() -> Kernel<'static> {
    let code = each!(|f, i| for m in 0..f.dimension(1) {
        (0..f.dimension(2)).for_each(|n| f.set(1, i, &[(4, n), (5, m)], f.get::<i64>(0, i, &[(2, m), (3, n)])));
    });
    costing(COST, "x: ... M N -> ... N M", &[(&[Int64; 2], code)])
}

/// `total += x`
pub fn accumulate() -> Kernel<'static> {
    let code = each!(|f, i| f.set(0, i, &[], f.get::<i64>(0, i, &[]) + f.get::<i64>(1, i, &[])));
    costing(COST, "total: inout ..., x: ...", &[(&[Int64; 2], code)])
}
