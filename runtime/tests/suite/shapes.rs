//! Ranks, broadcasting and core sizes, and what their errors say.

use kernelrt::DType::Int64;
use kernelrt::ErrorKind::{Argument, Memory, Overflow, Shape};
use kernelrt::{Arg, Array, Kernel, Options, Result, View, ViewMut};

use crate::support::kernel;
use crate::{args, assert_fails, kernels, whole_loop};

fn zeros(shape: &[usize]) -> Array {
    Array::zeros(Int64, shape).unwrap()
}

fn idle(header: &str) -> Kernel<'static> {
    let arguments = header.matches(", ").count() + header.matches(" -> ").count() + 1;
    kernel(header, &[(&vec![Int64; arguments], whole_loop!(|_f| 0))])
}

fn shape(header: &str, args: &[Arg]) -> Result<Vec<usize>> {
    Ok(idle(header).result_shapes(args, &Options::new())?.remove(0).shape)
}

#[test]
fn broadcasting() {
    let add = |a: &[usize], b: &[usize]| shape("a: ..., b: ... -> ...", args![&zeros(a), &zeros(b)]);
    assert_eq!(add(&[2, 1, 3, 1], &[4, 1, 35]).unwrap(), [2, 4, 3, 35]);
    assert_eq!(add(&[], &[0, 2]).unwrap(), [0, 2]);
    assert_eq!(add(&[1], &[0]).unwrap(), [0]);
    assert_eq!(add(&[], &[]).unwrap(), []);
    let message = "f: the outer shapes (2, 3) of `a` and (0,) of `b` do not broadcast: dimension 1 is both 3 and 0";
    assert_fails(add(&[2, 3], &[0]), Shape, message);
}

#[test]
fn what_does_not_broadcast() {
    let message = "f: `b` has the outer shape (1,), but the call's is (3,), and Dims... does not broadcast";
    assert_fails(idle("a: Dims..., b: Dims... -> Dims...").call(args![&zeros(&[3]), &zeros(&[1])]), Shape, message);
    let message = "f: `total` has the outer shape (3,), but the call's is (1, 3), and an output is never broadcast";
    assert_fails(kernels::accumulate().call(args![&mut zeros(&[3]), &zeros(&[1, 3])]), Shape, message);
    let message = "f: `k` needs exactly 0 dimensions, but has the shape (3,)";
    assert_fails(idle("x: ..., k: () -> ...").call(args![1, &zeros(&[3])]), Shape, message);
    let message = "f: `x` needs at least 2 dimensions (M * N), but has the shape (3,)";
    assert_fails(kernels::transpose().call(args![&zeros(&[3])]), Shape, message);
}

#[test]
fn inputs_broadcast_to_an_output() {
    let (mut out, mut one) = ([0i64; 3], 0i64);
    assert!(kernels::pair().call(args![1, 2, &mut out]).unwrap().is_empty());
    kernels::dot().call(args![&out, &[1i64, 1, 0], ViewMut::scalar(&mut one)]).unwrap();
    assert_eq!((out, one), ([1002; 3], 2004));
}

#[test]
fn core_sizes() {
    let message = "f: the size N is 3 in dimension 1 of `a`, but 1 in dimension 0 of `b`";
    assert_fails(kernels::dot().call(args![&zeros(&[5, 3]), &zeros(&[1])]), Shape, message);
    let message = "f: dimension 1 of `x` must be 3, but is 4";
    assert_fails(shape("x: ... 3 -> ...", args![&zeros(&[5, 4])]), Shape, message);

    let smooth = "x: ... N, w: K -> ... (N-K+1)";
    assert_eq!(shape(smooth, args![&zeros(&[2, 9]), &zeros(&[3])]).unwrap(), [2, 7]);
    let message = "f: the size (N-K+1) is -2, which is negative, with N = 2, K = 5";
    assert_fails(shape(smooth, args![&zeros(&[2]), &zeros(&[5])]), Shape, message);
    let message = "f: dimension 0 of the result must be (N-K+1), which is 7, but is 9";
    assert_fails(shape(smooth, args![&zeros(&[9]), &zeros(&[3]), &mut zeros(&[9])]), Shape, message);
}

#[test]
fn sizes_from_parameters() {
    assert_eq!(shape("n: (), d: () -> (n/d+9), (n<d>0), (d/0)", args![-7, 2]).unwrap(), [5]);
    assert_eq!(shape("n: (), d: () -> (n<d>0) (n>d) (d/0)", args![-7, 2]).unwrap(), [0, 2, 0]);
    assert_fails(
        shape("n: () -> (n*n)", args![1i64 << 32]),
        Overflow,
        "f: the size (n*n) overflows, with n = 4294967296",
    );
    assert_eq!(shape("n: () -> (n) (n)", args![1i64 << 40]).unwrap_err().kind(), Overflow);
    assert_fails(idle("n: () -> (n)").call(args![1i64 << 59]), Memory, "f: cannot allocate 4611686018427387904 bytes");
}

#[test]
fn a_size_that_only_results_have() {
    let f = idle("x: K -> M, (M+K)");
    let sized = |sizes: &[(&str, usize)], args: &[Arg]| f.result_shapes(args, &Options::new().sizes(sizes));
    assert_eq!(sized(&[("M", 4)], args![&[1i64]]).unwrap()[1].shape, [5]);
    assert_eq!(sized(&[], args![&[1i64], &mut [0i64; 6]]).unwrap()[1].shape, [7]);
    assert_fails(sized(&[], args![&[1i64]]), Shape, "f: M appears only in results, so pass an output or give its size");
    assert_fails(sized(&[("K", 2)], args![&[1i64]]), Shape, "f: K is given as 2, but is 1 in dimension 0 of `x`");
    assert_fails(
        sized(&[("Q", 2)], args![&[1i64]]),
        Argument,
        "f: a size is given for Q, but there is no such dimension",
    );
}

#[test]
fn malformed_arguments() {
    let message = "f: it has 2 parameters (`a`, `b`) and 1 result, but got 1 argument";
    assert_fails(kernels::pair().call(args![1]), Argument, message);
    assert_fails(kernels::pair().call(args![1, 2, &[0i64]]), Argument, "f: the result is written to, but is read-only");
    assert_fails(View::new(&[0; 5], &[2, 3]), Argument, "the shape (2, 3) needs 6 elements, not 5");
    assert!(View::strided(&[0; 5], 4, &[3], &[-2]).is_ok());
    for (start, stride) in [(3, -2), (1, 2), (9, 0), (0, isize::MAX), (4, isize::MIN)] {
        assert_eq!(View::strided(&[0; 5], start, &[3], &[stride]).unwrap_err().kind(), Argument);
    }
}

#[test]
fn sizes_past_32_bits_reach_the_loop() {
    let code = whole_loop!(|f| f.fail(1, [f.count() as i64, f.dimension(1) as i64]));
    let x = View::strided(&[0u8], 0, &[1 << 20, 1 << 13, 1 << 20], &[0; 3]).unwrap();
    let f = kernel("x: ... N", &[(&[kernelrt::DType::UInt8], code)]);
    let error = f.call_with(args![x], &Options::new().threads(1)).unwrap_err();
    assert_eq!(error.message(), "index 8589934592 is out of bounds for size 1048576");
}

#[test]
fn the_most_arguments_and_dimensions() {
    let header = Vec::from_iter((0..31).map(|n| format!("x{n}: ... N N"))).join(", ") + " -> ... N";
    let x = zeros(&[[1; 58].as_slice(), &[2, 1, 2, 2, 3, 3]].concat());
    let results = idle(&header).call(&Vec::from_iter((0..31).map(|_| (&x).into()))).unwrap();
    assert_eq!(results[0].shape(), &x.shape()[..63]);
}

#[test]
#[cfg(feature = "ndarray")]
fn ndarray_arrays() {
    let a = ndarray::array![[1i64, 2, 3], [4, 5, 6]];
    let results = kernels::pair().call(args![&a.t(), &a.slice(ndarray::s![..;-1, 0])]).unwrap();
    let expected = ndarray::array![[1004i64, 4001], [2004, 5001], [3004, 6001]];
    assert_eq!(results[0].as_ndarray::<i64>().unwrap(), expected.into_dyn());
    let mut out = ndarray::Array2::<i64>::zeros((2, 3));
    kernels::accumulate().call(args![&mut out.column_mut(1), &a.column(2)]).unwrap();
    assert_eq!(out, ndarray::array![[0, 3, 0], [0, 6, 0]]);
}

#[test]
#[cfg(feature = "ndarray")]
fn ndarray_arrays_past_the_limits() {
    let deep = ndarray::ArrayD::<i64>::zeros(vec![1; 65]);
    let message = "f: an array has 65 dimensions, and the limit is 64";
    assert_fails(kernels::pair().call(args![&deep, 1, &mut deep.clone()]), Argument, message);
    let one = ndarray::array![1i64];
    let vast = one.broadcast(isize::MAX as usize).unwrap();
    assert_eq!(kernels::pair().call(args![&vast, 1]).unwrap_err().kind(), Overflow);
    assert_eq!(View::from(&vast).to_array().unwrap_err().kind(), Overflow);
}
