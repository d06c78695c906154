//! Small calls on arrays in C order take a shortcut, which must do just what the whole dispatcher does.

use kernelrt::DType::{Int32, Int64};
use kernelrt::{Arg, Kernel, Options, ViewMut};

use crate::support::{Random, kernel};
use crate::{each, kernels};

/// Gives the outcome and the memory after it. Spelling out the strides rules out the shortcut.
fn call(
    kernel: Kernel,
    operands: &[Option<(usize, Vec<usize>)>],
    with_strides: bool,
) -> (kernelrt::Result<()>, Vec<i64>) {
    let mut memory = Vec::from_iter((0..200).map(|at| at * 7 % 13));
    let stride = |shape: &[usize], at: usize| 8 * shape[at + 1..].iter().product::<usize>() as isize;
    let strides_of = |(_, shape): &(usize, Vec<usize>)| Vec::from_iter((0..shape.len()).map(|at| stride(shape, at)));
    let (strides, data) =
        (Vec::from_iter(operands.iter().map(|one| one.as_ref().map(strides_of))), memory.as_mut_ptr());
    let args = Vec::from_iter(operands.iter().zip(&strides).map(|(operand, strides)| {
        let Some((start, shape)) = operand else { return Arg::from(3u8) };
        let strides = strides.as_deref().filter(|_| with_strides);
        // SAFETY: no operand starts past 150 or has more than 27 elements.
        unsafe { ViewMut::from_raw_parts(data.add(*start).cast(), Int64, shape, strides) }.unwrap().into()
    }));
    (kernel.call_with(&args, &Options::new().threads(1)).map(drop), memory)
}

#[test]
fn the_shortcut_changes_nothing() {
    let copy = each!(|f, i| f.set(2, i, &[], f.get::<i64>(0, i, &[]) + 10 * f.get::<i64>(1, i, &[])));
    let narrow = each!(|f, i| f.set(2, i, &[], f.get::<i64>(0, i, &[]) + 100 * i64::from(f.get::<i32>(1, i, &[]))));
    let subjects: [(Kernel, &[usize]); 9] = [
        (kernels::pair(), &[0, 0, 0]),
        (kernels::dot(), &[1, 1, 0]),
        (kernels::reverse(), &[1, 1]),
        (kernels::transpose(), &[2, 2]),
        (kernels::differences(), &[1, 0, 1]),
        (kernels::accumulate(), &[0, 0]),
        (kernel("a: Dims..., b: Dims... -> Dims...", &[(&[Int64; 3], copy)]), &[0, 0, 0]),
        (kernel("a: ... 2, b: () -> ...", &[(&[Int64; 3], copy)]), &[1, 0, 0]),
        (kernel("a: ..., b: ... -> ...", &[(&[Int64; 3], copy), (&[Int64, Int32, Int64], narrow)]), &[0, 0, 0]),
    ];
    let random = &mut Random(5);
    for (kernel, core_ranks) in subjects {
        let mut successes = 0;
        for _ in 0..1500 {
            let (outer, size) = (random.pick(&[&[][..], &[1], &[3]]), 1 + random.below(3));
            let operands = Vec::from_iter(core_ranks.iter().enumerate().map(|(index, &rank)| {
                let outer =
                    if random.one_in(3) { random.pick(&[&[][..], &[], &[0], &[1], &[2], &[1, 1]]) } else { outer };
                let core = (0..rank).map(|_| if random.one_in(4) { random.below(4) } else { size });
                let shape = Vec::from_iter(outer.iter().copied().chain(core));
                let start = if random.one_in(3) { random.below(3) } else { 50 * index };
                (index == 0 || !random.one_in(8)).then_some((start, shape))
            }));
            let expected = call(kernel, &operands, true);
            assert_eq!(call(kernel, &operands, false), expected, "{:?} {operands:?}", kernel.signatures().next());
            successes += usize::from(expected.0.is_ok());
        }
        assert!(successes > 10, "{:?}", kernel.signatures().next());
    }
}
