//! Calls that follow each other on the device without waiting, and the views that they take.

use kernelrt::{DType, ErrorKind, View};
use kernelrt_gpu::{Array, wgpu};

use crate::{Rig, numbers};

fn values(array: &Array) -> Vec<i32> {
    array.download().unwrap().as_slice().unwrap().to_vec()
}

#[test]
fn a_failure_is_reported_once_at_the_next_wait_or_download() {
    let Some(rig) = Rig::new("pick") else { return };
    let table = rig.device.upload(&[1, 2, 7]).unwrap();
    let pick = |index: &Array| rig.launch(&[(&table).into(), index.into()]).unwrap();
    let chain = |length| (0..length).fold(rig.device.upload(&[0]).unwrap(), |index, _| pick(&index));
    assert_eq!(values(&chain(3)), [7]);

    let failed = chain(6);
    let error = rig.device.wait().unwrap_err();
    assert_eq!((error.kind(), error.location().unwrap().line), (ErrorKind::Index, 18));
    assert_eq!(error.message(), "index 7 is out of bounds for size 3, in an earlier call of `pick`");
    rig.device.wait().unwrap();
    failed.download().unwrap();

    drop(chain(4));
    assert_eq!(table.download().unwrap_err(), error);
    assert_eq!(values(&table), [1, 2, 7]);
}

#[test]
fn another_thread_hears_only_of_the_failures_behind_its_arrays() {
    let Some(rig) = Rig::new("pick") else { return };
    let table = rig.device.upload(&[0, 0]).unwrap();
    let failed = rig.launch(&[(&table).into(), 2.into()]).unwrap();
    let later = rig.launch(&[(&table).into(), (&failed).into()]).unwrap();
    let elsewhere =
        |array: &Array| std::thread::scope(|scope| scope.spawn(|| array.download().map(drop)).join().unwrap());
    elsewhere(&table).unwrap();
    assert_eq!(elsewhere(&later).unwrap_err().kind(), ErrorKind::Index);
    assert_eq!(failed.download().unwrap_err().kind(), ErrorKind::Index);
}

#[test]
fn views_share_their_memory() {
    let Some(rig) = Rig::new("mix") else { return };
    let x = rig.device.upload(View::new(&Vec::from_iter(0..12), &[3, 4]).unwrap()).unwrap();
    assert_eq!(values(&x.slice(1, 1..3).unwrap().transposed()), [1, 5, 9, 2, 6, 10]);
    let (backwards, mut first) = (x.strided(11, &[4], &[-1]).unwrap(), x.strided(0, &[4], &[1]).unwrap());
    rig.call(&[(&backwards).into(), (&x.strided(1, &[4], &[1]).unwrap()).into(), (&mut first).into()]).unwrap();
    assert_eq!(values(&x)[..6], [32, 28, 24, 20, 4, 5]);
    assert_eq!(values(&backwards.strided(-11, &[], &[]).unwrap()), [32]);
    for wrong in [x.strided(11, &[2], &[1]), x.strided(0, &[2], &[-1]), x.slice(0, 2..4), x.slice(2, 0..0)] {
        assert_eq!(wrong.unwrap_err().kind(), ErrorKind::Index);
    }
}

#[test]
fn outputs_in_one_buffer_must_not_overlap() {
    let Some(rig) = Rig::new("both") else { return };
    let y = rig.device.zeros(DType::Int32, &[6]).unwrap();
    let call = |second| {
        let [mut a, mut b] = [0, second].map(|start| y.strided(start, &[2], &[2]).unwrap());
        rig.call(&[(&[10, 20]).into(), (&mut a).into(), (&mut b).into()])
    };
    assert_eq!(call(2).unwrap_err().kind(), ErrorKind::Overlap);
    call(1).unwrap();
    assert_eq!(values(&y), [11, 9, 21, 19, 0, 0]);
}

#[test]
fn a_buffer_of_other_code_is_wrapped() {
    let Some(rig) = Rig::new("mix") else { return };
    let ((device, queue), x) = (rig.device.wgpu(), numbers(8));
    let buffer = |usage| {
        device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 32, usage, mapped_at_creation: false })
    };
    let own = buffer(wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST);
    queue.write_buffer(&own, 0, &Vec::from_iter(x.iter().flat_map(|number| number.to_le_bytes())));
    let wrapped = rig.device.wrap(own.clone(), 8, DType::Int32, &[6]).unwrap();
    assert_eq!(
        values(&rig.launch(&[(&wrapped).into(), (&x[2..]).into()]).unwrap()),
        Vec::from_iter(x[2..].iter().map(|it| 2 * it))
    );
    for (buffer, offset) in [(own.clone(), 12), (own, 2), (buffer(wgpu::BufferUsages::STORAGE), 0)] {
        assert_eq!(rig.device.wrap(buffer, offset, DType::Int32, &[6]).unwrap_err().kind(), ErrorKind::Argument);
    }
}
