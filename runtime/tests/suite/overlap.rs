//! Arguments that share memory.

use std::collections::HashSet;

use kernelrt::DType::Int64;
use kernelrt::ErrorKind::Overlap;
use kernelrt::{Options, ViewMut};

use crate::strides::indices;
use crate::support::{Frame, Random, kernel};
use crate::{args, assert_fails, kernels, whole_loop};

/// A view into the middle of `memory`, which must be large enough. `start` and `strides` count bytes.
fn window<'a>(memory: *mut i64, start: isize, shape: &'a [usize], strides: &'a [isize]) -> ViewMut<'a> {
    // SAFETY: the tests keep their windows inside their memory.
    unsafe { ViewMut::from_raw_parts(memory.cast::<u8>().offset(start), Int64, shape, Some(strides)) }.unwrap()
}

#[test]
fn inputs_are_read_before_results_are_written() {
    for (start, stride) in [(0, 8), (8, 8), (16, 8), (40, -8), (16, 0)] {
        let mut memory = [1i64, 2, 3, 4, 5, 6];
        let (old, data) = (memory, memory.as_mut_ptr());
        let strides = [stride];
        let args = args![window(data, start, &[4], &strides), window(data, 16, &[], &[]), window(data, 8, &[4], &[8])];
        kernels::pair().call(args).unwrap();
        assert_eq!(memory[1..5], [0, 1, 2, 3].map(|n| 1000 * old[(start + n * stride) as usize / 8] + 3));
    }
    let mut x = [1i64, 2, 3];
    let out = ViewMut::from(&mut x);
    kernels::reverse().call(args![*out, out]).unwrap();
    assert_eq!(x, [3, 2, 1]);
}

#[test]
fn an_elementwise_call_in_place_copies_nothing() {
    let mut x = [1i64, 2, 3];
    let out = ViewMut::from(&mut x);
    let differs = |_, args, dimensions, steps, context| {
        let f = Frame { args, dimensions, steps, context };
        i32::from(f.address(0, 0, &[]) != f.address(2, 0, &[]))
    };
    assert!(kernels::pair().call_with(args![*out, 1, out], &Options::new().interpreter(&differs)).is_ok());
}

#[test]
fn overlapping_outputs_are_errors() {
    let mut memory = [0i64; 8];
    let at = |start| window(memory.as_mut_ptr(), start, &[4], &[8]);
    let [a, b, c, d] = [0, 24, 0, 24].map(at);
    let message = "f: `total` overlaps `x`, and an inout shares memory with no other argument";
    assert_fails(kernels::accumulate().call(args![a, b]), Overlap, message);
    let two = kernel("x: ... -> ..., ...", &[(&[Int64; 3], whole_loop!(|_f| 0))]);
    assert_fails(two.call(args![1, c, d]), Overlap, "f: result 1 overlaps result 2, and results cannot share memory");
    let repeated = ViewMut::strided(&mut memory, 0, &[4], &[0]).unwrap();
    let message = "f: the result overlaps itself: its strides reuse memory";
    assert_fails(kernels::pair().call(args![1, 2, repeated]), Overlap, message);
}

#[test]
fn large_interleaved_arrays_are_told_apart() {
    let f = kernel("a: inout M N, b: K L", &[(&[Int64; 2], whole_loop!(|_f| 0))]);
    let (shape, row) = ([1 << 24, 1 << 10], 1 << 14);
    // SAFETY: the loop touches nothing, so the addresses need no memory.
    let at = |start, strides| unsafe {
        ViewMut::from_raw_parts(std::ptr::without_provenance_mut(start), Int64, &shape, strides)
    };
    let (alternate, halves) = ([row, 16], [row, 8]);
    assert!(f.call(args![at(8, Some(&alternate)).unwrap(), at(16, Some(&alternate)).unwrap()]).is_ok());
    assert!(f.call(args![at(8, Some(&halves)).unwrap(), at(8 + (1 << 13), Some(&halves)).unwrap()]).is_ok());
    assert!(f.call(args![at(8, Some(&halves)).unwrap(), at(1 << 13, Some(&halves)).unwrap()]).is_err());
}

#[test]
fn overlap_is_decided_exactly() {
    let f = kernel("a: inout A B C, b: D E F", &[(&[Int64; 2], whole_loop!(|_f| 0))]);
    let (mut random, mut memory, mut outcomes) = (Random(4), [0i64; 1024], [0; 2]);
    for _ in 0..if cfg!(miri) { 20 } else { 4000 } {
        let unit = random.pick(&[3, 8, 8]);
        let [a, b] = [(); 2].map(|()| {
            let shape = [(); 3].map(|()| random.pick(&[1, 1, 2, 2, 3, 4]));
            (4096 + unit * random.below(20) as isize, shape, [(); 3].map(|()| unit * (random.below(61) as isize - 30)))
        });
        let [bytes_a, bytes_b] = [&a, &b].map(|(start, shape, strides)| {
            let offset = |index: Vec<usize>| start + (0..3).map(|at| index[at] as isize * strides[at]).sum::<isize>();
            Vec::from_iter(indices(shape).map(offset).flat_map(|offset| offset..offset + 8))
        });
        let distinct = HashSet::<_>::from_iter(&bytes_a);
        let overlaps = distinct.len() < bytes_a.len() || bytes_b.iter().any(|byte| distinct.contains(byte));
        let data = memory.as_mut_ptr();
        let outcome = f.call(args![window(data, a.0, &a.1, &a.2), window(data, b.0, &b.1, &b.2)]);
        assert_eq!(outcome.err().map(|error| error.kind()), overlaps.then_some(Overlap), "{a:?} {b:?}");
        outcomes[usize::from(overlaps)] += 1;
    }
    assert!(outcomes[0] > outcomes[1] / 8 && outcomes[1] > outcomes[0] / 8, "{outcomes:?}");
}
