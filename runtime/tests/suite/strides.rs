//! Random layouts, dtypes and thread counts against a naive reference.

use std::sync::Mutex;

use kernelrt::DType::{self, Int8, Int16, Int32, Int64};
use kernelrt::{Arg, Kernel, Options, View, ViewMut};

use crate::support::{Frame, Random};
use crate::{args, kernels};

const POISON: u8 = 0x5a;

/// An array with permuted, reversed, padded and misaligned strides, and poison between its elements.
struct Scattered {
    bytes: Vec<u8>,
    start: usize,
    dtype: DType,
    shape: Vec<usize>,
    strides: Vec<isize>,
}

impl Scattered {
    fn new(random: &mut Random, dtype: DType, shape: &[usize]) -> Scattered {
        let (mut order, plain) = (Vec::from_iter((0..shape.len()).rev()), random.one_in(3));
        (1..order.len()).filter(|_| !plain).for_each(|at| order.swap(at, random.below(at + 1)));
        let (mut start, mut strides, mut span) = (random.below(8), vec![0; shape.len()], dtype.size());
        for dimension in order {
            span += if plain { 0 } else { random.pick(&[0, 0, 0, 3, 8]) };
            let reversed = !plain && random.one_in(3);
            strides[dimension] = if reversed { -(span as isize) } else { span as isize };
            start += if reversed { span * shape[dimension].saturating_sub(1) } else { 0 };
            span *= shape[dimension].max(1);
        }
        Scattered { bytes: vec![POISON; span + 8], start, dtype, shape: shape.into(), strides }
    }

    fn input(random: &mut Random, shape: &[usize]) -> Scattered {
        let dtype = random.pick(&[Int64, Int64, Int32, Int16, Int8]);
        let mut array = Scattered::new(random, dtype, shape);
        indices(shape).for_each(|index| array.set(&index, random.below(200) as i64 - 100));
        array
    }

    /// Broadcasts the array to the index.
    fn offset(&self, index: &[usize]) -> usize {
        let dimensions = self.shape.iter().zip(&self.strides).rev().zip(index.iter().rev());
        dimensions
            .fold(self.start, |at, ((size, stride), index)| at.wrapping_add_signed(stride * (index % size) as isize))
    }

    /// The values are small, so the first byte tells.
    fn get(&self, index: &[usize]) -> i64 {
        (self.bytes[self.offset(index)] as i8).into()
    }

    fn set(&mut self, index: &[usize], value: i64) {
        let (at, size) = (self.offset(index), self.dtype.size());
        self.bytes[at..at + size].copy_from_slice(&value.to_le_bytes()[..size]);
    }

    fn arg(&mut self) -> Arg<'_> {
        let data = self.bytes.as_mut_ptr().wrapping_add(self.start);
        // SAFETY: `new` made room for every element.
        unsafe { ViewMut::from_raw_parts(data, self.dtype, &self.shape, Some(&self.strides)) }.unwrap().into()
    }
}

pub fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..shape.iter().product()).map(|flat: usize| {
        Vec::from_iter((0..shape.len()).map(|at| flat / shape[at + 1..].iter().product::<usize>() % shape[at]))
    })
}

fn outer_shape(random: &mut Random) -> Vec<usize> {
    let mut shape = Vec::from_iter((0..random.below(4)).map(|_| random.pick(&[0, 1, 1, 2, 2, 2, 3, 3, 3, 9])));
    if shape.len() < 3 && random.one_in(4) && !cfg!(miri) {
        shape.insert(random.below(shape.len() + 1), random.pick(&[40, 300, 1100]));
    }
    shape
}

/// An input with this core whose outer dimensions broadcast to `outer`.
fn broadcasting(random: &mut Random, outer: &[usize], core: &[usize]) -> Scattered {
    let dropped = if random.one_in(3) { random.below(outer.len() + 1) } else { 0 };
    let outer = Vec::from_iter(outer[dropped..].iter().map(|&size| if random.one_in(4) { 1 } else { size }));
    Scattered::input(random, &[&outer, core].concat())
}

/// Checks every byte of the result's memory, gaps included.
fn check<const N: usize>(
    random: &mut Random,
    kernel: Kernel,
    mut inputs: [Scattered; N],
    shape: &[usize],
    reference: impl Fn(&[Scattered; N], &[usize]) -> i64,
) {
    let mut expected = Scattered::new(random, Int64, shape);
    let mut out =
        Scattered { bytes: expected.bytes.clone(), shape: shape.into(), strides: expected.strides.clone(), ..expected };
    indices(shape).for_each(|index| expected.set(&index, reference(&inputs, &index)));
    let args = Vec::from_iter(inputs.iter_mut().chain([&mut out]).map(Scattered::arg));
    kernel.call_with(&args, &Options::new().threads(random.pick(&[1, 1, 2, 3]))).unwrap();
    assert!(out.bytes == expected.bytes, "shape {shape:?}, before the state {}", random.0);
}

const CASES: usize = if cfg!(miri) { 12 } else { 500 };

#[test]
fn elementwise() {
    let (mut random, pair) = (Random(1), kernels::pair());
    for _ in 0..2 * CASES {
        let shape = outer_shape(&mut random);
        let inputs = [(); 2].map(|()| broadcasting(&mut random, &shape, &[]));
        check(&mut random, pair, inputs, &shape, |[a, b], index| 1000 * a.get(index) + b.get(index));
    }
}

#[test]
fn one_core_dimension() {
    let (mut random, dot) = (Random(2), kernels::dot());
    for _ in 0..CASES {
        let (shape, size) = (outer_shape(&mut random), random.below(5));
        let inputs = [(); 2].map(|()| broadcasting(&mut random, &shape, &[size]));
        check(&mut random, dot, inputs, &shape, |[a, b], index| {
            (0..size).map(|n| [index, &[n]].concat()).map(|index| a.get(&index) * b.get(&index)).sum()
        });
    }
}

#[test]
fn two_core_dimensions() {
    let (mut random, transpose) = (Random(3), kernels::transpose());
    for _ in 0..CASES {
        let (outer, m, n) = (outer_shape(&mut random), random.below(4), random.below(4));
        let inputs = [broadcasting(&mut random, &outer, &[m, n])];
        check(&mut random, transpose, inputs, &[&outer[..], &[n, m]].concat(), |[x], index| {
            let (outer, core) = index.split_at(outer.len());
            x.get(&[outer, &[core[1], core[0]]].concat())
        });
    }
}

/// The count and the outer steps of each invocation of `pair`.
fn invocations(args: &[Arg]) -> Vec<[isize; 4]> {
    let seen = Mutex::new(Vec::new());
    let record = |_, args, dimensions, steps, context| {
        let f = Frame { args, dimensions, steps, context };
        seen.lock().unwrap().push([f.count(), f.step(0), f.step(1), f.step(2)]);
        0
    };
    kernels::pair().call_with(args, &Options::new().threads(1).interpreter(&record)).unwrap();
    seen.into_inner().unwrap()
}

#[test]
fn dimensions_are_reordered_flipped_and_merged() {
    let (x, mut out) = ([0i64; 120], [0i64; 120]);
    for (start, strides) in [(0, [30, 6, 1]), (0, [1, 4, 20]), (119, [-30, -6, -1]), (3, [-1, 24, 4])] {
        let x = View::strided(&x, start, &[4, 5, 6], &strides).unwrap();
        let out = ViewMut::strided(&mut out, start, &[4, 5, 6], &strides).unwrap();
        assert_eq!(invocations(args![x, 1, out]), [[120, 8, 0, 8]]);
    }
}

#[test]
fn the_loop_runs_across_short_rows() {
    let pixels = View::new(&[0i64; 300], &[100, 3]).unwrap();
    assert_eq!(invocations(args![pixels, &[1i64, 2, 3]]), [[100, 24, 0, 24]; 3]);
}
