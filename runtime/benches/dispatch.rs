//! What the runtime adds to a loop: `cargo bench -p kernelrt [WORD]`. Each line compares two timings from one run.

#[allow(dead_code)]
#[path = "../tests/suite/support.rs"]
mod support;

use std::hint::black_box;
use std::ptr::{null, null_mut};
use std::slice;
use std::time::Instant;

use kernelrt::DType::{Float32, Float64, Int32};
use kernelrt::abi::LoopFn;
use kernelrt::{Arg, Axis, Bitmap, DType, Extent, Kernel, Options, View, ViewMut, capi};
use support::{Random, costing, describe, kernel, load};

fn main() {
    small_calls();
    threads();
    layouts();
    ragged();
}

/// Prints the best nanoseconds of each, taking turns so that both meet the same noise.
fn compare(what: &str, repeats: u32, mut subject: impl FnMut(), baseline: &str, mut other: impl FnMut()) {
    fn time(repeats: u32, run: &mut impl FnMut()) -> f64 {
        let start = Instant::now();
        (0..repeats).for_each(|_| run());
        start.elapsed().as_nanos() as f64 / f64::from(repeats)
    }
    if !std::env::args().skip(1).all(|word| word.starts_with("--") || what.contains(&word)) {
        return;
    }
    let (mut own, mut base, start) = (f64::MAX, f64::MAX, Instant::now());
    while start.elapsed().as_millis() < 1000 {
        (own, base) = (own.min(time(repeats, &mut subject)), base.min(time(repeats, &mut other)));
    }
    println!("{what:<46} {own:>12.1} ns  {:>5.2}x the speed of {baseline} ({base:.1} ns)", base / own);
}

/// `a + b`, vectorised on dense data as a compiled loop is.
macro_rules! add {
    ($T:ty) => {
        whole_loop!(|f| {
            if (0..3).all(|arg| f.step(arg) == size_of::<$T>() as isize) {
                // SAFETY: the benchmarks' arrays are aligned and apart.
                let [a, b, out] = [0, 1, 2].map(|arg| unsafe {
                    slice::from_raw_parts_mut(f.address(arg, 0, &[]).cast::<$T>(), f.count() as usize)
                });
                out.iter_mut().zip(a.iter().zip(&*b)).for_each(|(out, (a, b))| *out = a + b);
            } else {
                let [a, b, out] = [0, 1, 2].map(|arg| (f.address(arg, 0, &[]), f.step(arg)));
                let at = |(start, step): (*mut u8, isize), i: isize| start.wrapping_offset(i * step).cast::<$T>();
                // SAFETY: as above.
                (0..f.count()).for_each(|i| unsafe { *at(out, i) = *at(a, i) + *at(b, i) });
            }
            0
        })
    };
}

fn add() -> Kernel<'static> {
    kernel("a: ..., b: ... -> ...", &[(&[Float64; 3], add!(f64))])
}

fn sum() -> LoopFn {
    each!(|f, i| {
        // SAFETY: the benchmarks' rows are dense and aligned.
        let row = unsafe { slice::from_raw_parts(f.address(0, i, &[]).cast::<f64>(), f.dimension(1) as usize) };
        f.set(1, i, &[], row.iter().sum::<f64>())
    })
}

fn run(kernel: Kernel, threads: usize, args: &[Arg]) {
    black_box(kernel.call_with(black_box(args), &Options::new().threads(threads)).unwrap());
}

/// As `kernelrt_vector` and `kernelrt_float` lay them out on a 64-bit machine.
fn c_array(data: *const f64, dtype: DType, flags: u64, rank: u64, length: u64) -> [u64; 12] {
    [96, data as u64, dtype as u64 | flags << 32, rank, 0, 0, length, 0, 0, 0, 0, 0]
}

fn small_calls() {
    let kernels = [
        describe("add", "a: ..., b: ... -> ...", &[&[Float32; 3], &[Float64; 3]]),
        describe("sum", "x: ... N -> ...", &[&[Float64; 2]]),
    ];
    let table = load(&kernels, &[&[add!(f32), add!(f64)], &[sum()]]);
    let (a, b, mut out) = ([1.0; 8], [2.0; 8], [0.0; 8]);
    let (pointers, code) = ([a.as_ptr(), b.as_ptr(), out.as_mut_ptr()], add!(f64));
    let raw = || {
        // SAFETY: each array has 8 elements.
        unsafe { black_box(code)(pointers.as_ptr().cast(), [8].as_ptr(), [8, 8, 8].as_ptr(), null_mut()) };
    };
    let from_c = |name: &std::ffi::CStr, args: &[[u64; 12]]| {
        // SAFETY: the arguments describe the arrays above.
        let status =
            unsafe { capi::kernelrt_call(table.as_ptr(), name.as_ptr(), args.as_ptr().cast(), args.len(), null()) };
        assert_eq!(status, 0);
    };
    let vectors = |dtype| pointers.map(|data| c_array(data, dtype, 0, 1, 8));
    compare("8 elements from C", 1000, || from_c(c"add", &vectors(Float64)), "the raw loop", raw);
    let with_number = || [vectors(Float32)[0], c_array(null(), Float64, 4, 0, 0), vectors(Float32)[2]];
    compare("8 elements and a number to convert, from C", 1000, || from_c(c"add", &with_number()), "the raw loop", raw);
    let core = || [vectors(Float64)[0], c_array(pointers[2], Float64, 0, 0, 0)];
    compare("a core of 8 from C", 1000, || from_c(c"sum", &core()), "the raw loop", raw);
    let mut strided = vectors(Float64);
    strided[0][5] = std::ptr::from_ref(&0isize) as u64;
    compare("8 elements that are not contiguous, from C", 1000, || from_c(c"add", &strided), "the raw loop", raw);
    let (add, mut out) = (add(), [0.0; 8]);
    compare(
        "8 elements from Rust",
        1000,
        || run(add, 0, &[(&a).into(), (&b).into(), (&mut out).into()]),
        "the raw loop",
        raw,
    );
}

fn threads() {
    let code = each!(|f, i| {
        let (re, im, mut x, mut y, mut steps) = (f.get::<f64>(0, i, &[]), f.get::<f64>(1, i, &[]), 0.0, 0.0, 0i32);
        while steps < 200 && x * x + y * y < 4.0 {
            (x, y, steps) = (x * x - y * y + re, 2.0 * x * y + im, steps + 1);
        }
        f.set(2, i, &[], steps)
    });
    let mandelbrot = costing(200, "re: ..., im: ... -> ...", &[(&[Float64, Float64, Int32], code)]);
    let axis = |start: f64| Vec::from_iter((0..256).map(|at| start + f64::from(at) / 128.0));
    let (re, im) = (axis(-1.5), axis(-0.3));
    let args = [(&re).into(), View::new(&im, &[256, 1]).unwrap().into()];
    compare("mandelbrot on two threads", 1, || run(mandelbrot, 2, &args), "one", || run(mandelbrot, 1, &args));
    let (add, x, mut out) = (add(), vec![1.0; 1 << 17], vec![0.0; 1 << 17]);
    let args = [(&x).into(), (&x).into(), (&mut out).into()];
    compare("the smallest call that two threads share", 10, || run(add, 2, &args), "one", || run(add, 1, &args));
}

fn layouts() {
    const N: usize = 2000;
    let (add, x, narrow, mut out) = (add(), vec![1.0; N * N], vec![1.0f32; N * N], vec![0.0; N * N]);
    let mut second = out.clone();
    let dense = [(&x).into(), (&x).into(), (&mut second).into()];
    let mut against_dense = |what, a: View, b: View| {
        let args = [a.into(), b.into(), ViewMut::new(&mut out, a.shape()).unwrap().into()];
        compare(what, 1, || run(add, 1, &args), "dense", || run(add, 1, &dense));
    };
    against_dense("one input cast from float32", (&narrow).into(), (&x).into());
    let transposed = View::strided(&x, 0, &[N, N], &[1, N as isize]).unwrap();
    against_dense("one input transposed", View::new(&x, &[N, N]).unwrap(), transposed);
    against_dense("rows of 4 against one row", View::new(&x, &[N * N / 4, 4]).unwrap(), (&x[..4]).into());
}

fn ragged() {
    const ROWS: usize = 1_000_000;
    let (mut random, mut offsets) = (Random(1), vec![0]);
    (0..ROWS).for_each(|row| offsets.push(offsets[row] + 1 + random.below(19) as i32));
    let x = vec![1.0; offsets[ROWS] as usize];
    let axes = [Extent::Fixed(ROWS).into(), Extent::Offsets32(&offsets).into()];
    // Checking the offsets is part of every call from C, so it is timed.
    let rows = || Arg::from(View::from(&x).with_axes(&axes).unwrap());
    let (add, dense) = (add(), [(&x).into(), (&x).into()]);
    compare("elementwise on rows of about 10", 1, || run(add, 1, &[rows(), rows()]), "dense", || run(add, 1, &dense));

    let bits = Vec::from_iter((0..x.len().div_ceil(8)).map(|_| !(u8::from(random.one_in(12)) << random.below(8))));
    let holes = [Axis { extent: Extent::Fixed(x.len()), validity: Some(Bitmap { bytes: &bits, offset: 0 }) }];
    let args = [View::from(&x).with_axes(&holes).unwrap().into(), (&x).into()];
    compare("elementwise with 1% missing", 1, || run(add, 1, &args), "dense", || run(add, 1, &dense));

    let sum = kernel("x: ... N -> ...", &[(&[Float64; 2], sum())]);
    let by_hand = || {
        let rows = offsets.windows(2).map(|row| x[row[0] as usize..row[1] as usize].iter().sum::<f64>());
        black_box(Vec::from_iter(rows));
    };
    compare("sums of a million rows of about 10", 1, || run(sum, 1, &[rows()]), "a Rust loop", by_hand);
    let idle = |header| kernel(header, &[(&[Float64; 2], whole_loop!(|_f| 0))]);
    let (computed, named) = (idle("x: ... N -> ... (N-1)"), idle("x: ... N -> ... N"));
    let what = "a million computed sizes, with an empty loop";
    compare(what, 1, || run(computed, 1, &[rows()]), "named sizes", || run(named, 1, &[rows()]));
}
