//! Runs programs on the default GPU, as the shaders that it prefers and as WGSL that wgpu parses back.

use std::env;
use std::sync::LazyLock;

use kernelc::load::Loaded;
use kernelrt::spec::Language;
use kernelrt::{Arg, Array, DType, ErrorKind, Options};
use kernelrt_gpu::{Device, Restrictions};
use libtest_mimic::Trial;

use crate::compiled::Backend;
use crate::guarded::Layout;

/// Set for a process that checks its program on the GPU, and on nothing else.
pub const WANTED: &str = "KERNELC_TEST_GPU";
pub const LANGUAGES: [Language; 2] = [Language::Spirv, Language::Wgsl];
/// Those that reach a shader as they are. The runtime packs the others.
pub const LAYOUTS: [Layout; 2] = [Layout::Early, Layout::Transposed];
/// What the language allows a GPU beyond a CPU, in units of the last place.
const EXTRA_ULP: f64 = 16.0;
const EXTRA_HALF_ULP: f64 = 1.0;

pub fn is_wanted() -> bool {
    static IS_WANTED: LazyLock<bool> = LazyLock::new(|| env::var_os(WANTED).is_some());
    *IS_WANTED
}

/// Without a GPU, its tests are ignored, or fail in CI.
pub fn trial(name: &str, test: impl FnOnce() -> Result<(), String> + Send + 'static) -> Trial {
    static RUNS: LazyLock<bool> = LazyLock::new(|| env::var_os("CI").is_some() || !Device::list().is_empty());
    Trial::test(format!("gpu/{name}"), || Ok(test()?)).with_ignored_flag(!*RUNS)
}

pub fn backends() -> impl Iterator<Item = Backend> {
    let has_spirv = device(false).language() == Language::Spirv;
    [false, true].into_iter().filter(move |&wgsl| wgsl || has_spirv).map(|wgsl| Backend::Gpu { wgsl })
}

/// None if the loop has float64, and this way of running it does not.
pub fn call(loaded: &Loaded, kernel: &str, args: &[Arg], wgsl: bool) -> Option<kernelrt::Result<Vec<Array>>> {
    let outcome = loaded.library().kernel(kernel).and_then(|kernel| device(wgsl).call(kernel, args, &Options::new()));
    let lacks_float64 = |error: &kernelrt::Error| {
        error.kind() == ErrorKind::Backend
            && error.message().contains("needs float64")
            && !device(wgsl).description().has_float64
    };
    (!outcome.as_ref().is_err_and(lacks_float64)).then_some(outcome)
}

/// Whether a GPU may give a float that is `error` away from one of this `size`, where a CPU may be `ulp` away.
/// Denormals may be flushed, and zeros have any sign.
pub fn tolerates(dtype: DType, error: f64, size: f64, ulp: f64) -> bool {
    let (epsilon, least_normal, ulp) = match dtype {
        DType::Float16 => (2f64.powi(-10), 2f64.powi(-14), EXTRA_HALF_ULP),
        DType::BFloat16 => (2f64.powi(-7), f32::MIN_POSITIVE.into(), EXTRA_HALF_ULP),
        DType::Float32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into(), ulp + EXTRA_ULP),
        _ => (f64::EPSILON, f64::MIN_POSITIVE, ulp + EXTRA_ULP),
    };
    size.is_finite() && error <= if size < least_normal { least_normal } else { ulp * epsilon * size }
}

fn device(only_wgsl: bool) -> &'static Device {
    fn open(only_wgsl: bool) -> Device {
        Device::open_restricted(Restrictions { only_wgsl, ..Restrictions::default() })
            .unwrap_or_else(|error| panic!("{error}"))
    }
    static DEVICES: [LazyLock<Device>; 2] = [LazyLock::new(|| open(false)), LazyLock::new(|| open(true))];
    &DEVICES[usize::from(only_wgsl)]
}
