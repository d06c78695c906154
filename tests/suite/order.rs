//! The order of a sum, as `docs/language.md` words it. This shares no code with the compiler, and every back end must
//! give its bits.
//!
//! Factors have few digits, so that a product is exact, and targets without FMA agree too.

use std::fmt::Debug;
use std::ops::{Add, Mul, Sub};
use std::path::Path;

use fastrand::Rng;
use libtest_mimic::Trial;

use crate::isolate;

trait Float:
    Copy + Debug + Default + PartialEq + From<f32> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
}
impl Float for f32 {}
impl Float for f64 {}

fn in_order<T: Float>(start: T, terms: &[T]) -> T {
    terms.iter().fold(start, |total, &term| total + term)
}

fn in_stripes<T: Float>(terms: &[T], count: usize) -> T {
    let mut sums = vec![T::default(); count];
    terms.iter().enumerate().for_each(|(i, &term)| sums[i % count] = sums[i % count] + term);
    while sums.len() > 1 {
        sums = (0..sums.len() / 2).map(|i| sums[i] + sums[i + sums.len() / 2]).collect();
    }
    sums[0]
}

fn compensated<T: Float>(mut runs: impl Iterator<Item = T>) -> T {
    let (mut total, mut error) = (runs.next().unwrap_or_default(), T::default());
    for run in runs {
        let sum = total + run;
        error = error + ((total - (sum - (sum - total))) + (run - (sum - total)));
        total = sum;
    }
    total + error
}

fn along_the_last_axis<T: Float>(terms: &[T]) -> T {
    let s = 128 / size_of::<T>();
    let (long, rest) = terms.split_at(if terms.len() >= 4 * s { terms.len() / s * s } else { 0 });
    let (short, last) = rest.split_at(if terms.len() > 16 { rest.len() / (s / 4) * (s / 4) } else { 0 });
    in_order(compensated(long.chunks(64 * s).map(|run| in_stripes(run, s))) + in_stripes(short, s / 4), last)
}

fn along_another_axis<T: Float>(terms: &[T]) -> T {
    compensated(terms.chunks(64).map(|run| in_order(T::default(), run)))
}

fn in_a_matrix_product<T: Float>(terms: &[T]) -> T {
    in_order(T::default(), &Vec::from_iter(terms.chunks(256).map(|run| in_order(T::default(), run))))
}

fn running<T: Float>(terms: &[T], is_last_axis: bool) -> Vec<T> {
    let (blocked, rest) = terms.split_at(if is_last_axis && terms.len() >= 4096 { terms.len() / 8 * 8 } else { 0 });
    let mut sums: Vec<T> = Vec::new();
    for block in blocked.chunks(8).chain(rest.chunks(1)) {
        let base = sums.last().copied().unwrap_or_default();
        sums.extend((1..=block.len()).map(|count| base + in_order(T::default(), &block[..count])));
    }
    sums
}

type Matrix<T> = Vec<Vec<T>>;
type Sum<T> = fn(&[T]) -> T;

fn matrix<T: Float>(rng: &mut Rng, rows: usize, columns: usize) -> Matrix<T> {
    let mut number = || T::from(f32::from(rng.i16(-2000..2000)) * 2f32.powi(rng.i32(-6 * size_of::<T>() as i32..0)));
    (0..rows).map(|_| (0..columns).map(|_| number()).collect()).collect()
}

fn pairs<T: Float>(a: &Matrix<T>, b: &Matrix<T>, sum: impl Fn(&[T]) -> T) -> Matrix<T> {
    let total = |p: &Vec<T>, q: &Vec<T>| sum(&Vec::from_iter(p.iter().zip(q).map(|(&x, &y)| x * y)));
    a.iter().map(|p| b.iter().map(|q| total(p, q)).collect()).collect()
}

/// `SIZE` is a name, or a constant.
const LINES: &str = "
kernel total(x: M * SIZE * T) -> T:
    return sum(x)

kernel rows(x: M * SIZE * T) -> M * T:
    return sum(x, axis=1)

kernel columns(x: M * SIZE * T) -> M * T:
    return sum(x.T, axis=0)

kernel beside_a_recurrence(x: M * SIZE * T) -> M * T:
    y = empty(M, T)
    for i in range(M):
        level = T(0)
        for v in x[i]:
            level = max(level * 0.5, v)
        y[i] = sum(x[i]) if level < 1e9 else 0
    return y
";

const PRODUCTS: &str = "
kernel product(a: M * K * T, b: N * K * T) -> M * N * T:
    return a @ b.T

kernel dots(a: M * K * T, b: N * K * T) -> M * N * T:
    return [[dot(p, q) for q in b] for p in a]

kernel by_hand(a: M * K * T, b: N * K * T) -> M * N * T:
    c = zeros((M, N), T)
    for k in range(K):
        for i in range(M):
            for j in range(N):
                c[i, j] += a[i, k] * b[j, k]
    return c
";

const SCANS: &str = "
kernel along(x: M * N * T) -> M * N * T:
    return cumsum(x, axis=1)

kernel down(x: M * N * T) -> M * N * T:
    return cumsum(x.T, axis=0).T
";

fn scans<T: Float>(dtype: &str) -> String {
    let mut text = SCANS.to_string();
    for (rows, columns) in [(1, 4095), (1, 4096), (2, 4101)] {
        let x = matrix::<T>(&mut Rng::with_seed(columns as u64), rows, columns);
        for (kernel, is_last_axis) in [("along", true), ("down", false)] {
            let sums = Vec::from_iter(x.iter().map(|row| running(row, is_last_axis)));
            text += &format!("# {kernel}({dtype}{x:?}) -> {dtype}{sums:?}\n");
        }
    }
    text
}

fn lines<T: Float>(dtype: &str, size: &str, shapes: &[(usize, usize)]) -> String {
    let mut text = LINES.replace("SIZE", size);
    for &(rows, columns) in shapes {
        let x = matrix::<T>(&mut Rng::with_seed(columns as u64), rows, columns);
        let [last, other] =
            [along_the_last_axis, along_another_axis].map(|sum| Vec::from_iter(x.iter().map(|row| sum(row))));
        text += &format!("# total({dtype}{x:?}) -> {dtype}({:?})\n", along_the_last_axis(&last));
        for (kernel, sums) in [("rows", &last), ("columns", &other), ("beside_a_recurrence", &last)] {
            text += &format!("# {kernel}({dtype}{x:?}) -> {dtype}{sums:?}\n");
        }
    }
    text
}

fn products<T: Float>(dtype: &str) -> String {
    let mut text = PRODUCTS.to_string();
    for (rows, depth, columns) in [(2, 5, 3), (7, 70, 19), (4, 600, 9)] {
        let rng = &mut Rng::with_seed(depth as u64);
        let (a, b) = (matrix::<T>(rng, rows, depth), matrix::<T>(rng, columns, depth));
        let sums: [(_, Sum<T>); 3] = [
            ("product", in_a_matrix_product),
            ("dots", along_the_last_axis),
            ("by_hand", |terms| in_order(T::default(), terms)),
        ];
        for (kernel, sum) in sums {
            text += &format!("# {kernel}({dtype}{a:?}, {dtype}{b:?}) -> {dtype}{:?}\n", pairs(&a, &b, sum));
        }
    }
    text
}

pub fn trials() -> impl Iterator<Item = Trial> {
    const SHAPES: [(usize, usize); 7] = [(9, 16), (9, 17), (2, 63), (2, 127), (9, 151), (2, 4251), (2100, 2)];
    let programs: [(_, _, fn() -> String); 7] = [
        ("lines", "float32", || lines::<f32>("float32", "N", &SHAPES)),
        ("lines", "float64", || lines::<f64>("float64", "N", &SHAPES[1..6])),
        ("a_short_constant", "float32", || lines::<f32>("float32", "13", &[(20, 13)])),
        ("a_long_constant", "float32", || lines::<f32>("float32", "150", &[(9, 150)])),
        ("scans", "float32", || scans::<f32>("float32")),
        ("products", "float32", || products::<f32>("float32")),
        ("products", "float64", || products::<f64>("float64")),
    ];
    programs.into_iter().map(|(name, dtype, text)| {
        Trial::test(format!("order/{name}_of_{dtype}"), move || {
            Ok(isolate::check(Path::new("order.k"), &text().replace(" T", &format!(" {dtype}")))?)
        })
    })
}
