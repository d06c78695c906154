//! Ragged and missing data, against nested lists.

use kernelrt::DType::{Int64, UInt8};
use kernelrt::ErrorKind::{Argument, Overlap, Shape, Value};
use kernelrt::{Arg, Array, Axis, Bitmap, Extent, Kernel, Options, View, ViewMut};

use crate::support::{Random, costing, kernel};
use crate::{args, assert_fails, each, kernels, whole_loop};

#[derive(Clone, Debug, PartialEq)]
enum Tree {
    Null,
    Number(i64),
    List(Vec<Tree>),
}
use Tree::{List, Null, Number};

macro_rules! tree {
    (null) => { Null };
    ([$($item:tt),*]) => { List(vec![$(tree!($item)),*]) };
    ($number:expr) => { Number($number) };
}

impl Tree {
    fn items(&self) -> &[Tree] {
        let List(items) = self else { panic!("{self:?} is not a list") };
        items
    }

    fn number(&self) -> i64 {
        let Number(number) = self else { panic!("{self:?} is not a number") };
        *number
    }

    fn of(array: &Array) -> Tree {
        fn item(values: &[i64], axes: &[Axis], index: usize) -> Tree {
            let [axis, rest @ ..] = axes else { return Number(values[index]) };
            List(
                axis.extent
                    .row(index)
                    .map(|at| if axis.is_present(at) { item(values, rest, at) } else { Null })
                    .collect(),
            )
        }
        let dense = Vec::from_iter(array.shape().iter().map(|&size| Extent::Fixed(size).into()));
        if !array.axes().is_empty() {
            array.view().with_axes(array.axes()).expect("results are valid");
        }
        item(array.as_slice().unwrap(), if array.axes().is_empty() { &dense } else { array.axes() }, 0)
    }

    /// In Arrow's layout, with unused items before the first and under missing rows. None in `shape` is ragged.
    fn to_array(&self, shape: &[Option<usize>], random: &mut Random) -> Array {
        let (mut items, mut buffers) = (vec![self.clone()], Vec::new());
        for &size in shape {
            let mut next = vec![Null; if size.is_some() { 0 } else { random.below(3) }];
            let mut offsets = vec![next.len() as i64];
            for item in items {
                next.extend(if let List(items) = item { items } else { vec![Null; size.unwrap_or(random.below(3))] });
                offsets.push(next.len() as i64);
            }
            let offset = random.below(12);
            let mut bits = vec![0u8; (offset + next.len()).div_ceil(8)];
            (0..next.len())
                .filter(|&at| next[at] != Null)
                .for_each(|at| bits[(offset + at) / 8] |= 1 << ((offset + at) % 8));
            let validity = (next.contains(&Null) || random.one_in(4)).then_some((bits, offset));
            buffers.push((size, Vec::from_iter(offsets.iter().map(|&at| at as i32)), offsets, validity));
            items = next;
        }
        let axes = Vec::from_iter(buffers.iter().map(|(size, narrow, wide, validity)| Axis {
            extent: size.map_or(random.pick(&[Extent::Offsets32(narrow), Extent::Offsets64(wide)]), Extent::Fixed),
            validity: validity.as_ref().map(|(bytes, offset)| Bitmap { bytes, offset: *offset }),
        }));
        let values = Vec::from_iter(items.iter().map(|item| if let Number(number) = item { *number } else { -1 }));
        let fixed = Vec::from_iter(shape.iter().flatten().copied());
        let narrow = Vec::from_iter(values.iter().map(|&value| value as i16));
        let array = match fixed.len() == shape.len() && axes.iter().all(|axis| axis.validity.is_none()) {
            true => View::new(&values, &fixed).unwrap(),
            false if random.one_in(4) => View::from(&narrow).with_axes(&axes).unwrap(),
            false => View::from(&values).with_axes(&axes).unwrap(),
        };
        array.to_array().unwrap()
    }

    fn rows(&self) -> Array {
        self.to_array(&[Some(self.items().len()), None], &mut Random(1))
    }
}

/// An operand for the reference: each outer dimension is absent, stretched, or followed.
#[derive(Clone, Copy, PartialEq)]
enum Follows {
    Absent,
    Stretched,
    Along,
}

/// A random operand that fits `skeleton`, whose lists give the outer lengths. `core` makes what is at each position.
fn operand(
    random: &mut Random,
    skeleton: &Tree,
    follows: &[Follows],
    nulls: usize,
    core: &dyn Fn(&mut Random, i64) -> Tree,
) -> Tree {
    let [first, rest @ ..] = follows else { return core(random, skeleton.number()) };
    let mut child = |skeleton| if random.one_in(nulls) { Null } else { operand(random, skeleton, rest, nulls, core) };
    match first {
        Follows::Along => List(skeleton.items().iter().map(child).collect()),
        Follows::Stretched => List(vec![child(&skeleton.items()[0])]),
        Follows::Absent => operand(random, &skeleton.items()[0], rest, nulls, core),
    }
}

fn reference(operands: &[(&Tree, &[Follows])], body: &dyn Fn(&[&Tree]) -> Tree) -> Tree {
    if operands.iter().any(|(tree, _)| **tree == Null) {
        return Null;
    }
    if operands[0].1.is_empty() {
        return body(&Vec::from_iter(operands.iter().map(|(tree, _)| *tree)));
    }
    let item = |at: usize| {
        let children = operands.iter().map(|&(tree, follows)| match follows[0] {
            Follows::Absent => (tree, &follows[1..]),
            Follows::Stretched => (&tree.items()[0], &follows[1..]),
            Follows::Along => (&tree.items()[at], &follows[1..]),
        });
        reference(&Vec::from_iter(children), body)
    };
    List((0..operands[0].0.items().len()).map(item).collect())
}

/// Outer lengths, with a core size at each position. A dimension that `repeats` has one item over and over, so
/// that an operand can be broadcast along it.
fn skeleton(random: &mut Random, shape: &[Option<usize>], repeats: &[bool], core_size: Option<usize>) -> Tree {
    let [size, rest @ ..] = shape else { return Number(core_size.unwrap_or(1 + random.below(4)) as i64) };
    let length = size.unwrap_or_else(|| random.pick(&[0, 1, 2, 3, 3, if rest.is_empty() { 70 } else { 4 }]));
    let mut item = || skeleton(random, rest, &repeats[1..], core_size);
    List(if repeats[0] { vec![item(); length.max(1)] } else { (0..length).map(|_| item()).collect() })
}

fn numbers(random: &mut Random, shape: &[usize]) -> Tree {
    let [size, rest @ ..] = shape else { return Number(random.below(100) as i64) };
    List((0..*size).map(|_| numbers(random, rest)).collect())
}

/// Calls `kernel` on random operands with cores of these ranks. The first follows every dimension.
fn compare(seed: u64, kernel: Kernel, core_ranks: &[usize], body: &dyn Fn(&[&Tree]) -> Tree) {
    let random = &mut Random(seed);
    for case in 0..if cfg!(miri) { 6 } else { 700 } {
        let mut shape = Vec::from_iter((0..1 + random.below(3)).map(|_| random.pick(&[None, None, Some(1), Some(3)])));
        shape[0] = Some(random.pick(&[1, 2, 5, if shape.len() < 3 && !cfg!(miri) { 130 } else { 4 }]));
        let repeats = Vec::from_iter(shape.iter().map(|_| random.one_in(3)));
        let core_size = random.pick(&[None, None, Some(3)]);
        let skeleton = skeleton(random, &shape, &repeats, core_size);
        let (mut trees, mut arrays) = (Vec::new(), Vec::new());
        for (index, &core_rank) in core_ranks.iter().enumerate() {
            let stretches = |&repeats: &bool| if repeats && index > 0 { Follows::Stretched } else { Follows::Along };
            let mut follows = Vec::from_iter(repeats.iter().map(stretches));
            if follows[0] == Follows::Stretched
                && shape.get(1) != Some(&None)
                && (shape.len() > 1 || core_size.is_some())
            {
                follows[0] = Follows::Absent;
            }
            let nulls = random.pick(&[3, 20, usize::MAX]);
            let core =
                |random: &mut Random, size: i64| numbers(random, &[size as usize, size as usize + 1][..core_rank]);
            let tree = operand(random, &skeleton, &follows, nulls, &core);
            let outer = shape.iter().zip(&follows).filter(|(_, follows)| **follows != Follows::Absent);
            let mut own =
                Vec::from_iter(outer.map(|(&size, &follows)| if follows == Follows::Along { size } else { Some(1) }));
            for axis in 0..core_rank {
                own.push(core_size.map(|size| size + axis).filter(|_| own.is_empty() || random.one_in(2)));
            }
            arrays.push(tree.to_array(&own, random));
            trees.push((tree, follows));
        }
        let expected = reference(&Vec::from_iter(trees.iter().map(|(tree, follows)| (tree, &follows[..]))), body);
        let options = Options::new().threads(random.pick(&[1, 2, 3]));
        let results = kernel.call_with(&Vec::from_iter(arrays.iter().map(Arg::from)), &options).unwrap();
        assert_eq!(Tree::of(&results[0]), expected, "case {case}");
    }
}

#[test]
fn random_elementwise() {
    compare(1, kernels::pair(), &[0, 0], &|x| Number(1000 * x[0].number() + x[1].number()));
}

#[test]
fn random_reductions() {
    compare(2, kernels::dot(), &[1, 1], &|x| {
        Number(x[0].items().iter().zip(x[1].items()).map(|(a, b)| a.number() * b.number()).sum())
    });
}

#[test]
fn random_rows_to_rows() {
    compare(3, kernels::reverse(), &[1], &|x| List(x[0].items().iter().rev().cloned().collect()));
}

#[test]
fn random_computed_sizes() {
    compare(4, kernels::differences(), &[1, 0], &|x| {
        List(
            x[0].items().windows(2).map(|pair| Number((pair[1].number() - pair[0].number()) * x[1].number())).collect(),
        )
    });
}

#[test]
fn random_nested_cores() {
    compare(5, kernels::transpose(), &[2], &|x| {
        let column = |at: usize| List(x[0].items().iter().map(|row| row.items()[at].clone()).collect());
        List((0..x[0].items()[0].items().len()).map(column).collect())
    });
}

#[test]
fn results_keep_the_kind_of_their_inputs() {
    let x = [1i64, 2, 3, 4];
    for extent in [Extent::Offsets32(&[0, 1, 4]), Extent::Offsets64(&[0, 1, 4])] {
        let axes = [Extent::Fixed(2).into(), extent.into()];
        let rows = View::from(&x).with_axes(&axes).unwrap();
        assert_eq!(kernels::pair().call(args![rows, 1]).unwrap()[0].axes(), axes);
        assert_eq!(kernels::reverse().call(args![rows]).unwrap()[0].axes(), axes);
        assert_eq!(kernels::dot().call(args![rows, rows]).unwrap()[0].axes(), []);
        assert_eq!(kernels::dot().result_shapes(args![rows, rows], &Options::new()).unwrap()[0].shape, [2]);
        let message = "f: the result is ragged or has missing items, so it has no shape";
        assert_fails(kernels::reverse().result_shapes(args![rows], &Options::new()), Shape, message);
    }
}

#[test]
#[cfg(all(target_pointer_width = "64", not(miri)))]
fn offsets_widen_when_they_must() {
    let f = kernel("x: ... N -> ... (N*1073741824) 0", &[(&[Int64, UInt8], whole_loop!(|_f| 0))]);
    let axes = [Extent::Fixed(2).into(), Extent::Offsets32(&[0, 1, 3]).into()];
    let results = f.call(args![View::from(&[0i64; 3]).with_axes(&axes).unwrap()]).unwrap();
    assert_eq!(results[0].axes()[1].extent, Extent::Offsets64(&[0, 1 << 30, 3 << 30]));
}

#[test]
fn several_results_and_a_ragged_literal() {
    let code =
        each!(|f, i| (1..3).for_each(|result| f.set(result, i, &[], f.get::<i8>(0, i, &[]) as i64 * result as i64)));
    let f = kernel("x: ... -> ..., ...", &[(&[kernelrt::DType::Int8, Int64, Int64], code)]);
    let results = f.call(&[Arg::literal(&tree!([[1], null, [2, null]]).rows())]).unwrap();
    assert_eq!(
        Vec::from_iter(results.iter().map(Tree::of)),
        [tree!([[1], null, [2, null]]), tree!([[2], null, [4, null]])]
    );
    assert_eq!(results[1].as_slice(), Ok(&[2i64, 4, 0][..]));
}

#[test]
fn the_loop_runs_only_on_runs_of_present_positions() {
    let code = whole_loop!(|f| {
        (0..f.count()).for_each(|i| f.set(1, i, &[], f.count() as i64));
        i32::from((0..f.count()).any(|i| f.get::<i64>(0, i, &[]) != 7))
    });
    let f = costing(1, "x: ... -> ...", &[(&[Int64; 2], code)]);
    let results = f.call(args![&tree!([[7, 7], [], [7, null, 7], null, [7, 7]]).rows()]).unwrap();
    assert_eq!(Tree::of(&results[0]), tree!([[3, 3], [], [3, null, 1], null, [2, 2]]));
}

#[test]
fn rows_of_one_length_take_one_invocation() {
    let code = each!(|f, i| f.set(1, i, &[], 10 * f.count() as i64 + f.get::<i64>(0, i, &[(2, 1)])));
    let f = costing(1, "x: ... N -> ...", &[(&[Int64; 2], code)]);
    let results = f.call(args![&tree!([[0, 1], [0, 2], [0, 3], null, [0, 4], [0, 5, 0]]).rows()]).unwrap();
    assert_eq!(Tree::of(&results[0]), tree!([31, 32, 33, null, 14, 15]));
}

#[test]
fn outputs_that_the_caller_passes() {
    let valid = Axis { extent: Extent::Fixed(3), validity: Some(Bitmap { bytes: &[0b101], offset: 0 }) };
    let (axes, mut x) = ([valid, Extent::Offsets32(&[0, 2, 3, 5]).into()], [1i64, 2, 3, 4, 5]);
    let out = ViewMut::from(&mut x).with_axes(&axes).unwrap();
    kernels::reverse().call(args![*out, out]).unwrap();
    assert_eq!(x, [2, 1, 3, 5, 4]);
    let total = ViewMut::from(&mut x).with_axes(&axes).unwrap();
    kernels::accumulate().call(args![total, View::new(&[10i64, 20, 30], &[3, 1]).unwrap()]).unwrap();
    assert_eq!(x, [12, 11, 3, 35, 34]);
    let total = ViewMut::from(&mut x).with_axes(&axes).unwrap();
    let input = *total;
    assert_eq!(kernels::accumulate().call(args![total, input]).unwrap_err().kind(), Overlap);
    let message = "f: the result must be missing just where an input is, unlike item 1 of dimension 0";
    assert_fails(kernels::dot().call(args![input, input, &mut [0i64; 3]]), Value, message);
    let (rows, mut sums) = (tree!([[1, 2], [], [3]]).rows(), [9i64; 3]);
    kernels::dot().call(args![&rows, &rows, &mut sums]).unwrap();
    assert_eq!(sums, [5, 0, 9]);
}

#[test]
fn rows_that_disagree() {
    let (a, b) = (tree!([[1], [1, 2], [3]]).rows(), tree!([[1], [1], [2, 3]]).rows());
    let message = "f: row 1 of dimension 1 has the length 1 in `b`, but 2 in `a`";
    assert_fails(kernels::pair().call(args![&a, &b]), Shape, message);
    let message = "f: row 0 of dimension 1 has the length 1 in `a`, but another argument has the size 2 there";
    assert_fails(kernels::pair().call(args![&a, &[1i64, 2]]), Shape, message);
    let message = "f: in row 1, the size N is 2 in dimension 1 of `a`, but 1 in dimension 1 of `b`";
    assert_fails(kernels::dot().call(args![&a, &b]), Shape, message);
    let message = "f: in row 2, the size (N-1) is -1, which is negative, with N = 0";
    assert_fails(kernels::differences().call(args![&tree!([[1], null, []]).rows(), 1]), Shape, message);
    let (mut out, message) = ([0i64; 0], "f: in row 1, dimension 1 of the result must be (N-1), which is 1, but is 0");
    assert_fails(kernels::differences().call(args![&a, 1, ViewMut::new(&mut out, &[3, 0]).unwrap()]), Shape, message);
    let message = "f: in row 0, the size N is both 1 and 2 within one core of `x`";
    assert_fails(kernels::transpose().call(args![&a]), Shape, message);
}

#[test]
fn a_missing_element_inside_a_core() {
    let axes = [Axis { extent: Extent::Fixed(3), validity: Some(Bitmap { bytes: &[0b011], offset: 0 }) }];
    let message = "f: item 2 of axis 0 of `x` is missing, inside the core dimension N";
    assert_fails(kernels::reverse().call(args![View::from(&[0i64; 3]).with_axes(&axes).unwrap()]), Value, message);
    assert_eq!(kernels::reverse().call(args![&tree!([[1], [2, null]]).rows()]).unwrap_err().kind(), Value);
}

#[test]
fn axes_are_validated() {
    let nest = |axis: Axis| View::from(&[0i64; 4]).with_axes(&[Extent::Fixed(2).into(), axis]).map(drop);
    let offsets = |offsets| nest(Extent::Offsets32(offsets).into());
    assert_eq!(offsets(&[1, 1, 4, -7]), Ok(()));
    assert_fails(offsets(&[0, 3, 2]), Argument, "the offsets of axis 1 are out of order: row 1 runs from 3 to 2");
    assert_fails(offsets(&[-1, 0, 2]), Argument, "axis 1 has the offset -1, which is out of range");
    assert_fails(offsets(&[0, 2, 5]), Argument, "the last axis reaches to offset 5, but there are 4 values");
    assert_fails(offsets(&[0, 2]), Argument, "axis 1 has 2 offsets for 2 rows");
    let short = Axis { extent: Extent::Fixed(2), validity: Some(Bitmap { bytes: &[255], offset: 5 }) };
    assert_fails(nest(short), Argument, "the validity of axis 1 has 3 bits for 4 items");
    assert!(nest(Extent::Fixed(usize::MAX).into()).is_err());
    let no_rows = [Extent::Fixed(0).into(), Extent::Offsets64(&[]).into()];
    let empty = View::from(&[0i64; 0]).with_axes(&no_rows).unwrap();
    assert_eq!(Tree::of(&kernels::reverse().call(args![empty]).unwrap()[0]), tree!([]));
}
