//! Times kernels against the WGSL of `tests/gpu/by_hand.wgsl`, and holds both to the same results.

use std::time::{Duration, Instant};

use kernelrt::{DType, View};
use kernelrt_gpu::{Array, Device, wgpu};

use crate::{Rig, load};

const KERNELS: &str = include_str!("../../../tests/gpu/by_hand.k");
const BY_HAND: &str = include_str!("../../../tests/gpu/by_hand.wgsl");

/// An entry point, its workgroups, and its `step`.
type Dispatch = (&'static str, usize, usize);

#[test]
#[ignore = "it is a benchmark, which tests/gpu/run starts"]
fn against_shaders_by_hand() {
    let device = Device::open().unwrap();
    let side = if device.description().kind == "software" { 1024 } else { 4096 };
    let (n, blocks) = (side * side, side * side / 1024);
    let digit =
        |step| [("count_digits", blocks, step), ("scan_totals", 1, blocks / 16), ("scatter_keys", blocks, step)];
    let contests: [(&str, &[usize], usize, Vec<Dispatch>); 5] = [
        ("product", &[side / 2, side / 2], side / 2, vec![("product", n / 4 / 4096, 0)]),
        ("softmax", &[blocks, 1024], n, vec![("softmax", blocks, 0)]),
        ("blur", &[side, side], side, vec![("blur", blocks, 0)]),
        (
            "scan",
            &[n],
            n,
            vec![("total_blocks", blocks, 0), ("scan_totals", 1, blocks / 256), ("scan_blocks", blocks, 0)],
        ),
        ("ordered", &[n], n, (0..8).flat_map(digit).collect()),
    ];
    let words = Vec::from_iter((1..=n as u32).map(|at| at.wrapping_mul(2_654_435_761) ^ at >> 3));
    let floats = Vec::from_iter(words.iter().map(|word| (word >> 28) as f32 / 4.0));
    println!("\n{:<10} {:>10} {:>10} {:>7}   the goal is 0.8", "ms", "kernelc", "by hand", "speed");
    for (name, shape, size, dispatches) in contests {
        let rig = Rig { loaded: load(KERNELS, name, &[device.language()]), device: device.clone(), name };
        let floats = &floats[..shape.iter().product()];
        let x = if shape.len() == 1 { View::new(&words, shape) } else { View::new(floats, shape) };
        let x = device.upload(x.unwrap()).unwrap();
        let mut ours = rig.launch(&[(&x).into()]).unwrap();
        let theirs = device.zeros(ours.dtype(), ours.shape()).unwrap();
        let by_hand =
            prepare(&device, [&x, &theirs, &device.zeros(DType::UInt32, &[2 * n]).unwrap()], size, &dispatches);
        let times =
            [best(&device, || drop(rig.call(&[(&x).into(), (&mut ours).into()]).unwrap())), best(&device, by_hand)];
        println!("{name:<10} {:>10.3} {:>10.3} {:>7.2}", 1e3 * times[0], 1e3 * times[1], times[1] / times[0]);

        let [ours, theirs] = [ours, theirs].map(|array| array.download().unwrap());
        match (ours.as_slice::<f32>(), theirs.as_slice::<f32>()) {
            (Ok(ours), Ok(theirs)) => {
                assert!(ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= 1e-5 * a), "{name}")
            }
            _ => assert!(ours.as_bytes() == theirs.as_bytes(), "{name}"),
        }
    }
}

/// The seconds of one run, in the best of some batches. For a GPU in software they are the CPU's, which other processes
/// do not add to.
fn best(device: &Device, mut start: impl FnMut()) -> f64 {
    const BATCH: u32 = 4;
    let batch = |_| {
        let (clock, used) = (Instant::now(), cpu_time());
        (0..BATCH).for_each(|_| start());
        device.wait().unwrap();
        let time = if device.description().kind == "software" { cpu_time() - used } else { clock.elapsed() };
        (time / BATCH).as_secs_f64()
    };
    (0..5).map(batch).fold(f64::INFINITY, f64::min)
}

fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes to `time`.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// What submits the dispatches.
fn prepare(device: &Device, arrays: [&Array; 3], size: usize, dispatches: &[Dispatch]) -> impl Fn() + use<> {
    let (device, queue) = (device.wgpu().0.clone(), device.wgpu().1.clone());
    let module = wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(BY_HAND.into()) };
    // SAFETY: the shaders stay within arrays of the sizes above. Checks would be a cost that kernelc's do not have.
    let module = unsafe { device.create_shader_module_trusted(module, wgpu::ShaderRuntimeChecks::unchecked()) };
    let storage = |read_only| wgpu::BufferBindingType::Storage { read_only };
    let kinds = [wgpu::BufferBindingType::Uniform, storage(true), storage(false), storage(false)];
    let entries = Vec::from_iter((0..).zip(kinds).map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        count: None,
    }));
    let bindings = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
    let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&bindings)], ..Default::default() };
    let layout = device.create_pipeline_layout(&layout);
    let prepared = Vec::from_iter(dispatches.iter().map(|&(entry_point, workgroups, step)| {
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let sizes =
            device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 16, usage, mapped_at_creation: false });
        queue.write_buffer(&sizes, 0, [size, step].map(|word| (word as u32).to_le_bytes()).as_flattened());
        let buffers = [&sizes].into_iter().chain(arrays.map(|array| array.buffer().0));
        let entries =
            (0..).zip(buffers).map(|(binding, it)| wgpu::BindGroupEntry { binding, resource: it.as_entire_binding() });
        let group = wgpu::BindGroupDescriptor { label: None, layout: &bindings, entries: &Vec::from_iter(entries) };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout),
            module: &module,
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            cache: None,
        });
        (pipeline, device.create_bind_group(&group), workgroups as u32)
    }));
    move || {
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for (pipeline, group, workgroups) in &prepared {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, group, &[]);
            pass.dispatch_workgroups(*workgroups, 1, 1);
        }
        drop(pass);
        queue.submit([encoder.finish()]);
    }
}
