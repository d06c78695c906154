//! Each way to fail has its kind and names its cause.

use std::fmt::Debug;

use kernelrt::spec::Language;
use kernelrt::{DType, ErrorKind, Extent, Result, View};
use kernelrt_gpu::{Device, Restrictions};

use crate::{KERNELS, Rig, load, numbers};

#[track_caller]
fn fails<T: Debug>(outcome: Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{:?}: {error}", error.kind());
}

#[test]
fn wrong_calls_and_faults_are_the_cpus_errors() {
    let Some(rig) = Rig::with_small_bindings("pick") else { return };
    let (table, mut indices) = (numbers(5), vec![0; 9000]);
    indices[7000] = 5;
    let calls: [&[_]; 4] = [
        &[(&table).into(), (&indices).into()],
        &[(&table).into(), (&[0.5]).into()],
        &[1.into(), 0.into()],
        &[(&table).into()],
    ];
    calls.into_iter().for_each(|args| assert_eq!(rig.call(args).unwrap_err(), rig.on_cpu(args).unwrap_err()));
    let on_device = rig.device.upload(&indices).unwrap();
    fails(
        rig.launch(&[(&table).into(), (&on_device).into()]).unwrap().download(),
        ErrorKind::Index,
        "index 5 is out of bounds for size 5",
    );
    let axes = [Extent::Fixed(1).into(), Extent::Offsets32(&[0, 9000]).into()];
    fails(
        rig.call(&[(&table).into(), View::from(&indices).with_axes(&axes).unwrap().into()]),
        ErrorKind::Index,
        "index 5",
    );
    rig.agrees(&[(&table).into(), 4.into()]);
}

#[test]
fn an_array_on_a_device_is_refused_where_it_cannot_serve() {
    let Some(rig) = Rig::new("mix") else { return };
    let (x, small) = (rig.device.upload(&[1, 2]).unwrap(), rig.device.upload(&[1i8, 2]).unwrap());
    fails(rig.on_cpu(&[(&x).into(), (&x).into()]), ErrorKind::Argument, "mix: `a` is on a GPU");
    fails(rig.on_cpu(&[(&x).into(), (&x).into(), (&mut [0, 0]).into()]), ErrorKind::Argument, "`a` is on a GPU");
    fails(rig.call(&[(&x).into(), (&small).into()]), ErrorKind::Type, "`b` is int8 and the loop takes int32");

    let axes = [Extent::Fixed(1).into(), Extent::Offsets32(&[0, 2]).into()];
    let ragged = View::from(&[1, 2]).with_axes(&axes).unwrap();
    fails(rig.device.upload(ragged), ErrorKind::Argument, "ragged");
    fails(rig.launch(&[ragged.into(), 1.into()]), ErrorKind::Argument, "ragged");
    fails(rig.call(&[ragged.into(), (&x).into()]), ErrorKind::Argument, "`b` is on a GPU");

    let ramp = Rig::new("ramp").unwrap();
    let size = ramp.device.zeros(DType::Int32, &[]).unwrap();
    fails(ramp.call(&[(&size).into()]), ErrorKind::Argument, "a size is computed from it");
    fails(rig.call(&[(&size).into(), 1.into()]), ErrorKind::Argument, "`a` belongs to another device");
    ramp.agrees(&[3.into()]);
}

#[test]
fn a_missing_feature_or_shader() {
    let Some(rig) = Rig::restricted("halve", Restrictions { no_float64: true, ..Restrictions::default() }) else {
        return;
    };
    fails(rig.call(&[1.0.into()]), ErrorKind::Backend, "needs float64, which");
    let rig = Rig { loaded: load(KERNELS, "mix", &[]), name: "mix", ..rig };
    fails(rig.call(&[1.into(), 1.into()]), ErrorKind::Backend, "wgsl shader");
    fails(
        Device::open_named("no such chip"),
        ErrorKind::Backend,
        "there is no GPU `no such chip`; this machine has 0: ",
    );
}

#[test]
fn a_gpu_without_subgroups_takes_the_wgsl() {
    let Some(rig) = Rig::restricted("total", Restrictions { no_subgroups: true, ..Restrictions::default() }) else {
        return;
    };
    if rig.device.language() == Language::Spirv {
        fails(rig.call(&[(&numbers(99)).into()]), ErrorKind::Backend, "its spv needs subgroups");
    }
    Rig { loaded: load(KERNELS, "total", &[Language::Spirv, Language::Wgsl]), ..rig }.agrees(&[(&numbers(99)).into()]);
}

#[test]
fn a_lack_of_memory() {
    let Some(rig) = Rig::with_small_bindings("flip") else { return };
    fails(rig.call(&[(&numbers(2000)).into()]), ErrorKind::Memory, "one core of `x` takes 8000 bytes");
    fails(rig.call(&[(&numbers(2000)).into()]), ErrorKind::Memory, "pass shorter cores");
    fails(rig.device.zeros(DType::Int32, &[1 << 60]), ErrorKind::Memory, "cannot allocate 4611686018427387904 bytes");
    fails(rig.device.zeros(DType::Int32, &[1 << 60, 4]), ErrorKind::Overflow, "too large");
    let tally = Rig::with_small_bindings("tally").unwrap();
    fails(tally.call(&[(&mut [0]).into(), (&[0u8; 4000]).into()]), ErrorKind::Memory, "no memory for `local`");
    rig.agrees(&[(&numbers(1024)).into()]);
}

#[test]
fn a_lost_device() {
    let Some(rig) = Rig::new("mix") else { return };
    let x = rig.launch(&[1.into(), 1.into()]).unwrap();
    rig.device.lose();
    fails(x.download(), ErrorKind::Backend, "was lost");
    fails(rig.device.wait(), ErrorKind::Backend, "was lost");
    fails(rig.device.upload(&[1]), ErrorKind::Backend, "was lost");
    fails(rig.call(&[(&numbers(1 << 20)).into(), 1.into()]), ErrorKind::Backend, "was lost");
    Rig { device: Device::open().unwrap(), ..rig }.agrees(&[1.into(), 1.into()]);
}

#[test]
fn a_launch_that_is_stopped_loses_the_device() {
    let like_metal = Restrictions { only_wgsl: true, ..Restrictions::default() };
    let Some(rig) = Rig::restricted("mix", like_metal) else { return };
    std::thread::scope(|scope| {
        let (device, kernel) = (&rig.device, rig.kernel());
        let call = move || device.call(kernel, &[1.into(), 1.into()], &kernelrt::Options::new()).map(drop);
        (0..3).for_each(|_| drop(scope.spawn(move || (0..10).try_for_each(|_| call()).unwrap())));
    });
    let stopping = || Rig::restricted("mix", Restrictions { stops_launches: true, ..like_metal }).unwrap();
    fails(stopping().call(&[1.into(), 1.into()]), ErrorKind::Backend, "the system stopped a launch");
    let rig = stopping();
    let x = rig.device.upload(&[1]).unwrap();
    let waited = rig.launch(&[1.into(), 1.into()]).and_then(|_| rig.device.wait());
    fails(waited, ErrorKind::Backend, "the system stopped a launch");
    fails(x.download(), ErrorKind::Backend, "was lost");
}

#[test]
fn a_copy_that_is_stopped_loses_the_device() {
    let restrictions = Restrictions { only_wgsl: true, stops_copies: true, ..Restrictions::default() };
    let Some(rig) = Rig::restricted("mix", restrictions) else { return };
    fails(rig.device.upload(&[1]).unwrap().download(), ErrorKind::Backend, "the system stopped a launch or a copy");
}

#[test]
fn a_serial_loop_that_would_lose_the_device_is_refused() {
    let Some(rig) = Rig::new("decay") else { return };
    fails(rig.call(&[(&numbers(10_000)).into()]), ErrorKind::Backend, "decay: one invocation would run for so long");
    rig.agrees(&[(&numbers(100)).into()]);
}

#[test]
fn a_driver_that_cuts_loops_short_never_gives_their_results() {
    for only_wgsl in [false, true] {
        let Some(rig) = Rig::restricted("scramble", Restrictions { only_wgsl, ..Restrictions::default() }) else {
            return;
        };
        for turns in [1000, 65_530, 65_534, 65_536, 200_000, 3] {
            let (mut found, mut expected) = ([7u32, 8], [7u32, 8]);
            match rig.call(&[(&mut found).into(), (&[5, turns]).into()]) {
                Ok(_) => drop(rig.on_cpu(&[(&mut expected).into(), (&[5, turns]).into()]).unwrap()),
                refusal => {
                    assert!(turns > 1000 && rig.device.description().defect.is_some(), "{refusal:?}");
                    fails(refusal, ErrorKind::Backend, "cuts loops short");
                }
            }
            assert_eq!(found, expected, "{turns} turns");
        }
    }
}

#[test]
fn constant_arrays_must_fit_a_binding() {
    let Some(rig) = Rig::with_small_bindings("mix") else { return };
    let text = format!("kernel mix(i: ... * int32) -> ... * int64:\n    return {:?}[i]\n", numbers(600));
    let rig = Rig { loaded: load(&text, "mix", &[rig.device.language()]), ..rig };
    fails(rig.call(&[1.into()]), ErrorKind::Memory, "its constant arrays take 4800 bytes");
    Rig { device: Device::open().unwrap(), ..rig }.agrees(&[(&[0, 599]).into()]);
}
