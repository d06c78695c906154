//! Arrays that stay on the device.

use kernelrt::{DType, ErrorKind, View};
use kernelrt_gpu::Restrictions;
use kernelrt_io::Location;

use crate::shell::Shell;
use crate::{Rig, assert_same, numbers};

#[test]
fn arrays_come_back_as_they_went() {
    let Some(rig) = Rig::new("mix") else { return };
    let bytes = Vec::from_iter((0..(33 << 20) + 3).map(|at: u32| (at % 251) as u8));
    let views = [View::from(&bytes), View::from(&bytes[..0]), View::strided(&bytes, 20, &[3, 3], &[-7, 2]).unwrap()];
    for view in views {
        assert_same(&rig.device.upload(view).unwrap().download().unwrap(), &view.to_array().unwrap());
    }
    assert_eq!(rig.device.zeros(DType::Int16, &[3]).unwrap().download().unwrap().as_bytes(), [0; 6]);
}

#[test]
fn results_feed_later_calls() {
    let Some(rig) = Rig::with_small_bindings("mix") else { return };
    let host = numbers(5003);
    let x = rig.device.upload(&host).unwrap();
    let y = rig.launch(&[(&x).into(), (&host).into()]).unwrap();
    let mut z = rig.device.zeros(DType::Int32, &[2, 5003]).unwrap();
    assert!(rig.call(&[(&y).into(), (&x).into(), (&mut z).into()]).unwrap().is_empty());
    let expected = Vec::from_iter(host.iter().chain(&host).map(|x| 5 * x));
    assert_eq!(z.download().unwrap().as_slice::<i32>().unwrap(), expected);
}

#[test]
fn pieces_of_packed_bytes_leave_their_neighbours() {
    let Some(rig) = Rig::with_small_bindings("bump") else { return };
    let mut x = rig.device.zeros(DType::UInt8, &[7, 1501]).unwrap();
    for _ in 0..2 {
        rig.call(&[(&mut x).into(), View::new(&[1u8, 2, 3, 4, 5, 6, 7], &[7, 1]).unwrap().into()]).unwrap();
    }
    assert_eq!(x.download().unwrap().as_bytes(), Vec::from_iter((1..=7).flat_map(|row| [2 * row; 1501])));
}

#[test]
fn a_mapped_file_is_shared_where_memory_is() {
    let (shell, x) = (Shell::new(), numbers(6000));
    let place = Location::parse(shell.path("x.npy"));
    place.save(View::new(&x, &[60, 100]).unwrap()).unwrap();
    let mut file = std::fs::read(shell.path("x.npy")).unwrap();
    let order = file.windows(5).position(|word| word == b"False").unwrap();
    file[order..order + 5].copy_from_slice(b"True ");
    shell.write("fortran.npy", file);

    for (name, no_sharing) in [("x.npy", false), ("fortran.npy", false), ("fortran.npy", true)] {
        let restrictions =
            Restrictions { no_sharing, binding_bytes: Some(crate::SMALL_BINDING), ..Restrictions::default() };
        let Some(rig) = Rig::restricted("mix", restrictions) else { return };
        let load = || Location::parse(shell.path(name)).load().unwrap();
        // Only the GPU's array keeps this mapping.
        let mut shared = rig.device.share(&load()).unwrap();
        // Hardware shares a file only under Metal.
        if no_sharing || rig.device.description().kind == "software" {
            assert_eq!(shared.is_shared(), rig.device.description().shares_memory);
        }
        assert_same(&shared.download().unwrap(), &load().view().to_array().unwrap());
        let expected = rig.on_cpu(&[load().view().into(), 1.into()]).unwrap();
        assert_same(&rig.launch(&[(&shared).into(), 1.into()]).unwrap().download().unwrap(), &expected[0]);
        assert_eq!(rig.call(&[1.into(), 1.into(), (&mut shared).into()]).unwrap_err().kind(), ErrorKind::Argument);
    }
}

#[test]
fn a_shared_array_is_the_hosts_memory_itself() {
    let (shell, Some(rig)) = (Shell::new(), Rig::new("mix")) else { return };
    let place = Location::parse(shell.path("x.npy"));
    place.save(View::from(&[1, 2])).unwrap();
    let shared = rig.device.share(&place.load().unwrap()).unwrap();
    shell.run("printf '\\011' | dd of=x.npy bs=1 seek=$(($(wc -c < x.npy) - 4)) conv=notrunc 2>/dev/null");
    assert_eq!(shared.download().unwrap().as_slice::<i32>().unwrap(), [1, if shared.is_shared() { 9 } else { 2 }]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_driver_that_pins_pages_gets_only_the_processs_own() {
    let Some(rig) = Rig::restricted("mix", Restrictions { pins_pages: true, ..Restrictions::default() }) else {
        return;
    };
    let (shell, x) = (Shell::new(), numbers(1 << 19));
    let place = Location::parse(shell.path("x.npy"));
    place.save(View::from(&x)).unwrap();
    let mapped = place.load().unwrap();
    assert!(!rig.device.share(&mapped).unwrap().is_shared());
    rig.agrees(&[mapped.view().into(), (&x).into()]);
    if rig.device.description().kind == "software" {
        let owned = kernelrt_io::Array::from(mapped.view().to_array().unwrap());
        assert_eq!(rig.device.share(&owned).unwrap().is_shared(), rig.device.description().shares_memory);
    }
}

#[test]
fn a_misaligned_tensor_is_uploaded() {
    let Some(rig) = Rig::new("mix") else { return };
    let header = r#"{"x":{"dtype":"I32","shape":[2],"data_offsets":[0,8]}} "#;
    let shell = Shell::new();
    shell.write(
        "x.safetensors",
        [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &[5, 0, 0, 0, 6, 0, 0, 0]].concat(),
    );
    let x = rig.device.share(&Location::parse(shell.path("x.safetensors")).load().unwrap()).unwrap();
    assert!(!x.is_shared());
    assert_eq!(rig.call(&[(&x).into(), 0.into()]).unwrap()[0].as_slice::<i32>().unwrap(), [15, 18]);
}
