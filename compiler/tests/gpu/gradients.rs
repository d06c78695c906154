//! Gradients that are sums over outer positions.

use kernelrt::{Arg, Array, DType, ErrorKind, View};
use kernelrt_gpu::{Device, Restrictions};

use crate::{Rig, assert_same, has_gpu, load, numbers};

fn rig(name: &'static str, binding_bytes: Option<u64>) -> Option<Rig> {
    let restrictions = Restrictions { binding_bytes, ..Restrictions::default() };
    let device = has_gpu().then(|| Device::open_restricted(restrictions).unwrap())?;
    Some(Rig { loaded: load(include_str!("gradients.k"), name, &[device.language()]), device, name })
}

fn filled(shape: &[usize], element: impl Fn(i32) -> f32) -> Array {
    let elements = Vec::from_iter(numbers(shape.iter().product()).into_iter().map(element));
    View::new(&elements, shape).unwrap().to_array().unwrap()
}

/// Of integers so small that sums of their products are exact in any order.
fn small(shape: &[usize]) -> Array {
    filled(shape, |number| (number % 3) as f32)
}

/// The GPU gives the CPU's gradients, but for this part of the largest of each.
#[track_caller]
fn assert_near(found: &[Array], expected: &[Array], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert_eq!(found.shape(), expected.shape());
        let [own, other] = [found, expected].map(|array| array.as_slice::<f32>().unwrap());
        let most = tolerance * other.iter().fold(0.0, |most, it| it.abs().max(most));
        let wrong = own.iter().zip(other).enumerate().find(|(_, (a, b))| (*a - *b).abs().total_cmp(&most).is_gt());
        assert_eq!(wrong, None, "in a gradient of the shape {:?}", found.shape());
    }
}

#[track_caller]
fn check(rig: &Rig, args: &[Arg], tolerance: f32) {
    assert_near(&rig.call(args).unwrap(), &rig.on_cpu(args).unwrap(), tolerance);
}

#[test]
fn a_gradient_is_summed_along_the_axes_that_its_parameter_lacks() {
    let shapes: [[&[usize]; 3]; 11] = [
        [&[], &[], &[]],
        [&[3000], &[3000], &[3000]],
        [&[], &[5003], &[5003]],
        [&[70], &[41, 70], &[41, 70]],
        [&[300, 1], &[300, 5], &[]],
        [&[5, 1], &[1300], &[5, 1300]],
        [&[3, 1, 1], &[4, 3, 6, 7], &[4, 1, 6, 7]],
        [&[2, 1, 2, 1, 2, 1], &[3, 1, 2, 1, 2], &[2]],
        [&[4], &[4], &[9, 4]],
        [&[3, 1], &[0], &[3, 0]],
        [&[1], &[0, 2, 1], &[0]],
    ];
    for binding_bytes in [None, Some(crate::SMALL_BINDING)] {
        let Some(rig) = rig("scaled_vjp", binding_bytes) else { return };
        for shapes in shapes {
            let [a, x, cotangent] = shapes.map(small);
            let expected = rig.on_cpu(&[(&a).into(), (&x).into(), (&cotangent).into()]).unwrap();
            assert_near(&rig.call(&[(&a).into(), (&x).into(), (&cotangent).into()]).unwrap(), &expected, 0.0);

            // What the outputs held does not count.
            let [a, x, cotangent] = [a, x, cotangent].map(|array| rig.device.upload(&array).unwrap());
            let [mut by_a, mut by_x] = [0, 1].map(|n| rig.device.upload(&filled(shapes[n], |_| f32::NAN)).unwrap());
            rig.call(&[(&a).into(), (&x).into(), (&cotangent).into(), (&mut by_a).into(), (&mut by_x).into()]).unwrap();
            assert_near(&[by_a, by_x].map(|array| array.download().unwrap()), &expected, 0.0);
        }
    }
}

#[test]
fn the_gradient_of_weights_is_a_product() {
    let Some(rig) = rig("layers_vjp", None) else { return };
    let [x, w, v, cotangent] = [&[3, 100, 70][..], &[70, 90], &[90, 33], &[3, 100, 33]].map(small);
    check(&rig, &[(&x).into(), (&w).into(), (&v).into(), (&cotangent).into()], 0.0);

    let launches = rig.kernel().to_spec().loops.remove(0).shaders.remove(0).launches;
    let passes = |block| {
        let sizes = [512, 512, 512, block, 0, block, 1, 1];
        let mut rules = launches.iter().map(|launch| launch.rules.at(1, &sizes).unwrap());
        rules.find(|rules| rules.when > 0).filter(|rules| rules.workgroups >= 64).map(|rules| rules.passes)
    };
    assert!(passes(512).is_some() && passes(512) == passes(8192), "{:?} and {:?}", passes(512), passes(8192));

    let [x, cotangent] = [&x, &cotangent].map(|like| filled(like.shape(), |number| number as f32 / 7e3));
    let args = [(&x).into(), (&w).into(), (&v).into(), (&cotangent).into()];
    let [first, second] = [(); 2].map(|()| rig.call(&args).unwrap());
    first.iter().zip(&second).for_each(|(first, second)| assert_same(first, second));

    let mut wrong = rig.device.zeros(DType::Float32, &[100, 70]).unwrap();
    let error = rig.call(&[(&x).into(), (&w).into(), (&v).into(), (&cotangent).into(), (&mut wrong).into()]);
    assert!(error.unwrap_err().to_string().contains("a gradient has its parameter's"));
}

#[test]
fn blocks_add_to_a_view() {
    let Some(rig) = rig("layers_vjp", Some(crate::SMALL_BINDING)) else { return };
    let [x, w, v, cotangent] = [&[401, 7][..], &[7, 5], &[5, 3], &[401, 3]].map(small);
    let expected = rig.on_cpu(&[(&x).into(), (&w).into(), (&v).into(), (&cotangent).into()]).unwrap();
    let turned = rig.device.upload(&filled(&[5, 7], |_| f32::NAN)).unwrap();
    let mut by_w = turned.transposed();
    let args = [(&x).into(), (&w).into(), (&v).into(), (&cotangent).into(), Arg::allocate(), (&mut by_w).into()];
    let mut found = rig.call(&args).unwrap();
    found.insert(1, by_w.download().unwrap());
    assert_near(&found, &expected, 0.0);
}

#[test]
fn each_position_has_a_tape_of_its_own_length() {
    let Some(rig) = rig("root_vjp", Some(1 << 16)) else { return };
    let (a, x) = (filled(&[3], |number| 6000.0 + number as f32), filled(&[2000, 3], |it| 1.0 + it.pow(2) as f32));
    check(&rig, &[(&a).into(), (&x).into(), 1.0.into()], 1e-4);
}

#[test]
fn a_long_loop_keeps_checkpoints_for_each_position() {
    let Some(rig) = rig("diffuse_vjp", Some(1 << 20)) else { return };
    let [start, cotangent] = [&[40, 600][..]; 2].map(small);
    check(&rig, &[(&start).into(), 0.25.into(), 20.into(), (&cotangent).into()], 1e-4);
}

#[test]
fn rows_that_the_data_chooses_are_added_in_order() {
    let Some(rig) = rig("embed_vjp", None) else { return };
    let (table, cotangent) = (small(&[11, 40]), small(&[100, 40]));
    let mut indices = Vec::from_iter(numbers(100).into_iter().map(|number| number.rem_euclid(11)));
    check(&rig, &[(&table).into(), (&indices).into(), (&cotangent).into()], 0.0);
    indices[50] = 11;
    assert_eq!(
        rig.call(&[(&table).into(), (&indices).into(), (&cotangent).into()]).unwrap_err().kind(),
        ErrorKind::Index
    );
}
