//! Small calls on arrays in C order take a shortcut, which must do just what the whole dispatcher does.

use kernelrt::DType::{Int32, Int64};
use kernelrt::{Arg, Backend, Kernel, Options, ViewMut};

use crate::support::{Random, kernel};
use crate::{each, kernels};

/// Gives the outcome and the memory after it. An operand is its start and shape, or None for a number.
fn call(
    kernel: Kernel,
    operands: &[Option<(usize, Vec<usize>)>],
    options: Options,
) -> (kernelrt::Result<()>, Vec<i64>) {
    let mut memory = Vec::from_iter((0..200).map(|at| at * 7 % 13));
    let data = memory.as_mut_ptr();
    let args = Vec::from_iter(operands.iter().map(|operand| {
        let Some((start, shape)) = operand else { return Arg::from(3u8) };
        // SAFETY: no operand starts past 150 or has more than 27 elements.
        unsafe { ViewMut::from_raw_parts(data.add(*start).cast(), Int64, shape, None) }.unwrap().into()
    }));
    (kernel.call_with(&args, &options.threads(1)).map(drop), memory)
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
        // A call with an interpreter never takes the shortcut.
        let forward = |index, args, dimensions, steps, context| {
            // SAFETY: these are the arguments that the runtime has for that loop.
            unsafe { kernel.code(index, Backend::Auto).unwrap()(args, dimensions, steps, context) }
        };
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
            let expected = call(kernel, &operands, Options::new().interpreter(&forward));
            assert_eq!(
                call(kernel, &operands, Options::new()),
                expected,
                "{:?} {operands:?}",
                kernel.signatures().next()
            );
            successes += usize::from(expected.0.is_ok());
        }
        assert!(successes > 10, "{:?}", kernel.signatures().next());
    }
}
