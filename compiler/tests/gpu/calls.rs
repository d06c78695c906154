//! Calls on the host's arrays give what the CPU gives, however they are laid out and cut.

use kernelrt::{Arg, Axis, Bitmap, Extent, View, ViewMut};
use kernelrt_gpu::Restrictions;

use crate::{Rig, assert_same, numbers};

#[test]
fn inputs_are_cast_and_broadcast() {
    let Some(rig) = Rig::new("mix") else { return };
    let (x, small) = (numbers(600), Vec::from_iter((0..30).map(|n| n as i8 - 15)));
    let matrix = View::new(&x, &[20, 30]).unwrap();
    rig.agrees(&[matrix.into(), (&small).into()]);
    rig.agrees(&[7.into(), matrix.into()]);
    rig.agrees(&[View::new(&x[..2], &[2, 1]).unwrap().into(), Arg::literal(&[1i64, 2, 3])]);
    rig.agrees(&[View::strided(&x, 599, &[15, 20], &[-2, -30]).unwrap().into(), 1.into()]);
    rig.agrees(&[View::new(&x[..0], &[0, 30]).unwrap().into(), (&small).into()]);
}

#[test]
fn more_outer_axes_than_a_shader_has() {
    let Some(rig) = Rig::new("mix") else { return };
    let x = numbers(120);
    let (a, b) = (View::new(&x, &[3, 1, 4, 1, 5, 1, 2]).unwrap(), View::new(&x[..42], &[2, 1, 7, 1, 3, 1]).unwrap());
    rig.agrees(&[a.into(), b.into()]);
}

#[test]
fn a_result_may_overlap_an_input() {
    let Some(rig) = Rig::with_small_bindings("mix") else { return };
    let shifted = |call: &dyn Fn(&[Arg])| {
        let mut x = numbers(5001);
        let start = x.as_mut_ptr();
        // SAFETY: both views lie in `x`, which nothing else uses meanwhile.
        let (from, to) = unsafe {
            let view =
                |at| ViewMut::from_raw_parts(start.add(at).cast(), kernelrt::DType::Int32, &[5000], None).unwrap();
            (view(0), view(1))
        };
        call(&[(*from).into(), 1.into(), to.into()]);
        x
    };
    assert_eq!(shifted(&|args| drop(rig.call(args).unwrap())), shifted(&|args| drop(rig.on_cpu(args).unwrap())));
}

#[test]
fn calls_beyond_a_binding_are_split() {
    let Some(mix) = Rig::with_small_bindings("mix") else { return };
    let x = numbers(30_030);
    let (rows, columns) = (View::new(&x, &[10, 3003]).unwrap(), View::strided(&x, 0, &[10, 3003], &[1, 10]).unwrap());
    mix.agrees(&[rows.into(), columns.into()]);
    mix.agrees(&[View::new(&x[..10], &[10, 1]).unwrap().into(), (&x[..3003]).into()]);
    let flip = Rig::with_small_bindings("flip").unwrap();
    flip.agrees(&[View::new(&x, &[2, 15, 1001]).unwrap().into()]);
}

#[test]
fn a_core_beyond_a_binding_is_bound_in_parts() {
    let Some(total) = Rig::with_small_bindings("total") else { return };
    let x = numbers(9001);
    total.agrees(&[(&x).into()]);
    total.agrees(&[View::strided(&x, 8999, &[2, 4500], &[-4500, -1]).unwrap().into()]);
    Rig::with_small_bindings("centred").unwrap().agrees(&[(&x).into()]);

    let (matvec, m) = (Rig::with_small_bindings("matvec").unwrap(), View::new(&x[..9000], &[300, 30]).unwrap());
    let expected = matvec.on_cpu(&[m.into(), (&x[..30]).into()]).unwrap();
    matvec.agrees(&[m.into(), (&x[..30]).into()]);
    let resident = matvec.device.upload(m).unwrap();
    assert_same(&matvec.launch(&[(&resident).into(), (&x[..30]).into()]).unwrap().download().unwrap(), &expected[0]);

    let (wide, small) = (View::new(&x[..9000], &[30, 300]).unwrap(), View::new(&x[..480], &[16, 30]).unwrap());
    Rig::restricted("matmul", Restrictions { binding_bytes: Some(16 << 10), ..Restrictions::default() })
        .unwrap()
        .agrees(&[small.into(), wide.into()]);
}

#[test]
fn a_launch_runs_in_as_many_dispatches_as_its_rules_say() {
    let Some(rig) = Rig::new("centred") else { return };
    let loaded = crate::load_with(crate::KERNELS, "centred", &[rig.device.language()], |launch| {
        (launch.rules.at_once, launch.rules.max_positions) = (2.into(), 3.into())
    });
    let (rig, x) = (Rig { loaded, ..rig }, numbers(70_000));
    [&[70_000][..], &[7, 10_000]].into_iter().for_each(|shape| rig.agrees(&[View::new(&x, shape).unwrap().into()]));
}

#[test]
fn calls_beyond_the_most_workgroups_run_in_full() {
    let Some(bump) = Rig::new("bump") else { return };
    // Four bytes for each of 256 invocations in each of 65,535 workgroups, and some more.
    let mut x = vec![1u8; (1 << 26) + 5];
    bump.call(&[(&mut x).into(), 2.into()]).unwrap();
    assert!(x == vec![3; x.len()]);
}

#[test]
fn an_inout_changes_only_its_elements() {
    let Some(rig) = Rig::with_small_bindings("bump") else { return };
    let mut x = vec![1u8; 30_001];
    rig.call(&[ViewMut::strided(&mut x, 1, &[10_000], &[3]).unwrap().into(), 4.into()]).unwrap();
    assert!(x.iter().enumerate().all(|(at, &value)| value == if at % 3 == 1 { 5 } else { 1 }));
}

#[test]
fn large_inputs_are_read_in_place_or_uploaded() {
    for no_sharing in [false, true] {
        let Some(rig) = Rig::restricted("mix", Restrictions { no_sharing, ..Restrictions::default() }) else { return };
        let x = numbers(1 << 20);
        rig.agrees(&[(&x[3..]).into(), (&x[..x.len() - 3]).into()]);
    }
}

#[test]
fn scratch_memory_grows_and_the_inout_changes_once() {
    let Some(rig) = Rig::new("tally") else { return };
    let mut x = [1, 2];
    let results = rig.call(&[(&mut x).into(), (&vec![0u8; 5_000_000]).into()]).unwrap();
    assert_eq!((results[0].as_slice::<i32>().unwrap(), x), (&[12, 12][..], [2, 3]));
}

#[test]
fn scratch_memory_beyond_a_binding_splits_the_call() {
    // A grid runs its positions at once, and the local arrays of only three fit.
    let restrictions = Restrictions { binding_bytes: Some(256 << 10), ..Restrictions::default() };
    let Some(grid) = Rig::restricted("mirrored", restrictions) else { return };
    let x = Vec::from_iter(numbers(7 << 14).into_iter().map(|number| number as u8));
    grid.agrees(&[View::new(&x, &[7, 1 << 14]).unwrap().into()]);
    let shares = Rig::with_small_bindings("sized_by_data").unwrap();
    shares.agrees(&[(&[3, 500, 1, 20, 400]).into()]);
    assert_eq!(shares.call(&[(&[3, 600]).into()]).unwrap_err().kind(), kernelrt::ErrorKind::Memory);
}

#[test]
fn ragged_and_missing_data() {
    let Some(total) = Rig::new("total") else { return };
    let (mix, flip) = (Rig::new("mix").unwrap(), Rig::new("flip").unwrap());
    let (values, small) = (numbers(12), [1i8; 12]);
    let rows = Axis { extent: Extent::Fixed(6), validity: Some(Bitmap { bytes: &[0b111011], offset: 0 }) };
    let axes = [rows, Extent::Offsets32(&[0, 3, 3, 4, 7, 9, 12]).into()];
    let (x, y) = (View::from(&values).with_axes(&axes).unwrap(), View::from(&small).with_axes(&axes).unwrap());
    total.agrees(&[x.into()]);
    flip.agrees(&[y.into()]);
    mix.agrees(&[x.into(), y.into()]);
    mix.agrees(&[x.into(), View::new(&values[..6], &[6, 1]).unwrap().into()]);
}

#[test]
fn threads_share_a_device_and_keep_their_own_failures() {
    let Some(rig) = Rig::new("pick") else { return };
    let (device, kernel) = (&rig.device, rig.kernel());
    let pick = move |index: i32| {
        let found = device.call(kernel, &[(&[10, 11, 12]).into(), index.into()], &kernelrt::Options::new());
        assert_eq!(found.ok().map(|found| found[0].as_slice::<i32>().unwrap()[0]), (index < 3).then_some(10 + index));
    };
    std::thread::scope(|scope| (0..4).for_each(|index| drop(scope.spawn(move || (0..20).for_each(|_| pick(index))))));
}

#[test]
fn a_pipeline_is_never_taken_for_another_library() {
    let Some(rig) = Rig::new("mix") else { return };
    for factor in [4, 5] {
        let loaded =
            crate::load(&crate::KERNELS.replace("3 * a", &format!("{factor} * a")), "mix", &[rig.device.language()]);
        Rig { loaded, device: rig.device.clone(), name: "mix" }.agrees(&[(&[1, 2]).into(), 0.into()]);
    }
}
