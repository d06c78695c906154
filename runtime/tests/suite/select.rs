//! Which loop runs, and what casts do to values.

use kernelrt::DType::{self, *};
use kernelrt::{Arg, Array, BF16, Complex, ErrorKind, F16, Kernel, Options, View};

use crate::support::kernel;
use crate::{args, assert_fails, each, kernels, whole_loop};

const REAL: [DType; 10] = [Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Float32, Float64];

/// Only for asking about shapes.
fn loops<const N: usize>(header: &str, loops: impl IntoIterator<Item = [DType; N]>) -> Kernel<'static> {
    let dtypes = Vec::from_iter(loops);
    kernel(header, &Vec::from_iter(dtypes.iter().map(|dtypes| (&dtypes[..], whole_loop!(|_f| -1)))))
}

fn chosen(kernel: Kernel, args: &[Arg]) -> Option<DType> {
    match kernel.result_shapes(args, &Options::new()) {
        Ok(results) => Some(results[0].dtype),
        Err(error) if error.kind() == ErrorKind::Type => None,
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn exact_then_the_first_safe_cast() {
    let which = loops("x: ... -> ...", [Int32, Float32, Int16].map(|dtype| [dtype; 2]));
    assert_eq!(chosen(which, args![&[0i16]]), Some(Int16));
    assert_eq!(chosen(which, args![&[0i8]]), Some(Int32));
    assert_eq!(chosen(which, args![&[F16(0)]]), Some(Float32));
    assert_eq!(chosen(which, args![&[0f64]]), None);
    let add = loops("a: ..., b: ... -> ...", REAL.map(|dtype| [dtype; 3]));
    assert_eq!(chosen(add, args![&[0i8], &[0u8]]), Some(Int16));
    assert_eq!(chosen(add, args![&[0i32], &[0f32]]), Some(Float64));
    assert_eq!(chosen(add, args![&[0u64], &[0i64]]), Some(Float64));
    assert_eq!(chosen(add, args![&[true], &[true]]), Some(Int8));
    assert_eq!(chosen(add, args![&[0i8], &[0i8], &mut [0i32]]), Some(Int32));
}

#[test]
fn numbers_match_what_holds_them() {
    let add = loops("a: ..., b: ... -> ...", REAL.map(|dtype| [dtype; 3]));
    assert_eq!(chosen(add, args![2.5, &[0f32]]), Some(Float32));
    assert_eq!(chosen(add, args![1e300, &[0f32]]), Some(Float64));
    assert_eq!(chosen(add, args![f64::INFINITY, &[0f32]]), Some(Float32));
    assert_eq!(chosen(add, args![-128i64, &[0i8]]), Some(Int8));
    assert_eq!(chosen(add, args![128i64, &[0i8]]), Some(Int16));
    assert_eq!(chosen(add, args![-1i64, &[0u8]]), Some(Int16));
    assert_eq!(chosen(add, args![2.0, &[0i32]]), Some(Float64));
    assert_eq!(chosen(add, args![Complex { re: 1.0, im: 0.0 }, &[0f32]]), None);
    assert_eq!(chosen(add, args![Arg::literal(&[1i64, 255]), &[0u8]]), Some(UInt8));
    assert_eq!(chosen(add, args![Arg::literal(&[1i64, 256]), &[0u8]]), Some(Int16));
    assert_eq!(chosen(add, args![Arg::literal(&[0f64; 0]), &[0u8]]), Some(UInt8));
}

#[test]
fn where_only_numbers_decide_their_own_dtypes_count() {
    let add = loops("a: ..., b: ... -> ...", REAL.map(|dtype| [dtype; 3]));
    assert_eq!(chosen(add, args![Arg::literal(&[1i64, 2]), -3i64]), Some(Int64));
    assert_eq!(chosen(add, args![1i64, 0.5]), Some(Float64));
    assert_eq!(chosen(add, args![0.5f32, 0.5f32]), Some(Float32));
    assert_eq!(chosen(loops("x: ... -> ...", [[Float32; 2], [Float64; 2]]), args![4i64]), Some(Float64));
    assert_eq!(chosen(loops("x: ... -> ...", [[Int8; 2], [Int32; 2]]), args![300i64]), Some(Int32));
    let pairs = [Float32, Float64].into_iter().flat_map(|t| [Float32, Float64].map(|u| [t, u, u, t]));
    let results = loops("x: ..., k: ... -> ..., ...", pairs).result_shapes(args![&[0i16], 2i64], &Options::new());
    assert_eq!(Vec::from_iter(results.unwrap().iter().map(|result| result.dtype)), [Float64, Float32]);
}

#[test]
fn shared_arrays_and_inouts_are_never_cast() {
    let smooth = loops("x: ... N, w: K, k: () -> ...", [[Float32; 4]]);
    assert_eq!(chosen(smooth, args![&[0i8], &[0f32], View::new(&[0i8], &[]).unwrap()]), Some(Float32));
    assert_eq!(chosen(smooth, args![&[0i8], Arg::literal(&[1i64]), 1]), Some(Float32));
    let message = "f: no loop takes `w`: int8 (a shared array is never cast). \
                   The loops are:\n  ... * N * float32, K * float32, float32 -> ... * float32";
    assert_fails(smooth.call(args![&[0i8], &[0i8], 0.5]), ErrorKind::Type, message);
    assert_eq!(kernels::accumulate().call(args![&mut [0i32], 1]).unwrap_err().kind(), ErrorKind::Type);
}

/// A copy of `x` as `dtype`.
fn cast(x: Arg, dtype: DType) -> Array {
    let code = match dtype.size() {
        1 => each!(|f, i| f.set(1, i, &[], f.get::<u8>(0, i, &[]))),
        2 => each!(|f, i| f.set(1, i, &[], f.get::<u16>(0, i, &[]))),
        4 => each!(|f, i| f.set(1, i, &[], f.get::<u32>(0, i, &[]))),
        8 => each!(|f, i| f.set(1, i, &[], f.get::<u64>(0, i, &[]))),
        _ => each!(|f, i| f.set(1, i, &[], f.get::<u128>(0, i, &[]))),
    };
    kernel("x: ... -> ...", &[(&[dtype; 2], code)]).call(&[x]).unwrap().remove(0)
}

#[test]
fn every_safe_cast_keeps_the_value() {
    for (from, to) in DType::ALL.into_iter().flat_map(|from| DType::ALL.map(|to| (from, to))) {
        let numbers =
            if from == Bool { cast((&[false, true]).into(), Bool) } else { cast(Arg::literal(&[0, 1, 77, 127]), from) };
        if from.casts_safely_to(to) {
            let wide = cast((&cast((&numbers).into(), to)).into(), Complex128);
            let values = Vec::from_iter(wide.as_slice::<Complex<f64>>().unwrap().iter().map(|z| (z.re, z.im)));
            assert_eq!(
                values,
                [(0.0, 0.0), (1.0, 0.0), (77.0, 0.0), (127.0, 0.0)][..numbers.shape()[0]],
                "{from} {to}"
            );
        }
    }
    assert_eq!(cast((&[i8::MIN]).into(), Int64).as_slice(), Ok(&[-128i64][..]));
    assert_eq!(cast((&[u64::MAX]).into(), Float64).as_slice(), Ok(&[2f64.powi(64)][..]));
    assert_eq!(cast(u64::MAX.into(), UInt64).as_slice(), Ok(&[u64::MAX][..]));
    let bytes = View::from_bytes(&[0, 1, 2, 255], Bool, &[4]).unwrap();
    assert_eq!(cast(bytes.into(), Int32).as_slice(), Ok(&[0, 1, 1, 1][..]));
}

#[test]
fn halves_round_once_to_even() {
    fn check(to_f32: fn(u16) -> f32, from_f64: fn(f64) -> u16, infinity: u16) {
        for bits in 0..infinity {
            let (low, next) = (f64::from(to_f32(bits)), f64::from(to_f32(bits + 1)));
            let high = if bits + 1 == infinity { 2.0 * low - f64::from(to_f32(bits - 1)) } else { next };
            let middle = (low + high) / 2.0;
            let rounded = [low, -low, middle.next_down(), middle, middle.next_up()].map(from_f64);
            assert_eq!(rounded, [bits, bits | 0x8000, bits, (bits + 1) & !1, bits + 1]);
        }
        assert_eq!([1e300, f64::INFINITY, 1e-300].map(from_f64), [infinity, infinity, 0]);
        assert!(to_f32(from_f64(f64::NAN)).is_nan());
    }
    check(|bits| F16(bits).to_f32(), |value| F16::from_f64(value).0, 0x7c00);
    check(|bits| BF16(bits).to_f32(), |value| BF16::from_f64(value).0, 0x7f80);
    assert_eq!([0x0001, 0x3c00, 0xfbff].map(|bits| F16(bits).to_f32()), [2f32.powi(-24), 1.0, -65504.0]);
}

#[test]
fn a_core_larger_than_the_buffer_is_cast_whole() {
    let x = Vec::from_iter(0..6000i16);
    let results = kernels::dot().call(args![View::new(&x, &[2, 3000]).unwrap(), &[1u8; 3000]]).unwrap();
    assert_eq!(results[0].as_slice(), Ok(&[(0..3000i64).sum::<i64>(), (3000..6000).sum()][..]));
}
