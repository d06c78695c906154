//! The GPU runtime, from Rust, from C and from the command line. `tests/suite` has the tests of what shaders compute.
#![cfg(unix)]

mod by_hand;
mod calls;
mod chains;
mod command;
mod failures;
mod gradients;
mod memory;
#[allow(dead_code)]
#[path = "../cli/shell.rs"]
mod shell;

use std::path::Path;

use kernelc::{Loaded, Sources};
use kernelrt::spec::{Language, Launch};
use kernelrt::{Arg, Array, Kernel, Options};
use kernelrt_gpu::{Device, Restrictions};

use shell::Shell;

const KERNELS: &str = include_str!("kernels.k");
/// Small enough that arrays of a few thousand elements are split.
const SMALL_BINDING: u64 = 4096;

/// One kernel of `kernels.k`, and a GPU.
struct Rig {
    device: Device,
    loaded: Loaded,
    name: &'static str,
}

fn has_gpu() -> bool {
    Shell::new().has("kernelc devices | grep -q '^GPU 0'")
}

impl Rig {
    /// None, visibly, on a machine without a GPU.
    fn new(name: &'static str) -> Option<Rig> {
        Rig::restricted(name, Restrictions::default())
    }

    fn with_small_bindings(name: &'static str) -> Option<Rig> {
        Rig::restricted(name, Restrictions { binding_bytes: Some(SMALL_BINDING), ..Restrictions::default() })
    }

    fn restricted(name: &'static str, restrictions: Restrictions) -> Option<Rig> {
        let device = has_gpu().then(|| Device::open_restricted(restrictions).unwrap())?;
        Some(Rig { loaded: load(KERNELS, name, &[device.language()]), device, name })
    }

    fn kernel(&self) -> Kernel<'_> {
        self.loaded.library().kernel(self.name).unwrap()
    }

    fn call(&self, args: &[Arg]) -> kernelrt::Result<Vec<Array>> {
        self.device.call(self.kernel(), args, &Options::new())
    }

    fn launch(&self, args: &[Arg]) -> kernelrt::Result<kernelrt_gpu::Array> {
        Ok(self.device.launch(self.kernel(), args, &Options::new())?.remove(0))
    }

    fn on_cpu(&self, args: &[Arg]) -> kernelrt::Result<Vec<Array>> {
        self.loaded.call(self.name, args, Options::new())
    }

    /// The GPU gives the CPU's results.
    #[track_caller]
    fn agrees(&self, args: &[Arg]) {
        let (found, expected) = (self.call(args).unwrap(), self.on_cpu(args).unwrap());
        assert_eq!(found.len(), expected.len());
        found.iter().zip(&expected).for_each(|(found, expected)| assert_same(found, expected));
    }
}

#[track_caller]
fn assert_same(found: &Array, expected: &Array) {
    assert_eq!((found.dtype(), found.shape(), found.axes()), (expected.dtype(), expected.shape(), expected.axes()));
    let first_difference = found.as_bytes().iter().zip(expected.as_bytes()).position(|(a, b)| a != b);
    assert_eq!(first_difference, None, "the bytes of {found:?} differ");
}

fn load(text: &str, kernel: &str, languages: &[Language]) -> Loaded {
    load_with(text, kernel, languages, |_| {})
}

/// With a change to each launch.
fn load_with(text: &str, kernel: &str, languages: &[Language], change: fn(&mut Launch)) -> Loaded {
    let compile = || {
        let mut sources = Sources::default();
        let program = kernelc::Program::load(&mut sources, Path::new("kernels.k"), &mut |_| Ok(text.into())).unwrap();
        let mut library = kernelc::compile(&sources, &program, Some(kernel)).0.unwrap();
        assert_eq!(kernelc::add_shaders(&sources, &program, &mut library, languages), []);
        let shaders = library.kernels.iter_mut().flat_map(|it| &mut it.loops).flat_map(|it| &mut it.shaders);
        shaders.flat_map(|shader| &mut shader.launches).for_each(change);
        library
    };
    let builder = std::thread::Builder::new().stack_size(kernelc::STACK_BYTES);
    let library = std::thread::scope(|scope| builder.spawn_scoped(scope, compile).unwrap().join().unwrap());
    Loaded::compiled("kernels", &library, kernelrt::Backend::Baseline).unwrap()
}

/// Values that differ from their neighbours and do not repeat soon.
fn numbers(count: usize) -> Vec<i32> {
    (0..count as i32).map(|index| index.wrapping_mul(7919) % 10007 - 5000).collect()
}
