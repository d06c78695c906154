//! Runs programs on the default GPU, as the shaders that it prefers and as WGSL that wgpu parses back.

use std::env;
use std::path::Path;
use std::sync::LazyLock;

use kernelc::Loaded;
use kernelrt::spec::Language;
use kernelrt::{Error, ErrorKind, Options};
use kernelrt_gpu::{Device, Restrictions};
use libtest_mimic::Trial;

use super::{Backend, Result, Runner};
use crate::call::{Call, Outcome};
use crate::compiled::Compiled;
use crate::guarded::Layout;
use crate::isolate;

struct Gpu {
    device: &'static Device,
    table: Loaded,
}

/// Without a GPU, its tests are ignored, or fail in CI.
pub fn trial(name: &str, test: impl FnOnce() -> std::result::Result<(), String> + Send + 'static) -> Trial {
    static RUNS: LazyLock<bool> = LazyLock::new(|| env::var_os("CI").is_some() || !Device::list().is_empty());
    Trial::test(format!("gpu/{name}"), || Ok(test()?)).with_ignored_flag(!*RUNS)
}

pub fn check(path: &Path, text: &str) -> std::result::Result<(), String> {
    isolate::check_with(path, text, &[(super::SETTING, "gpu")])
}

pub fn start(compiled: &Compiled) -> Result<Vec<Backend>> {
    let mut library = compiled.library.clone();
    assert_eq!(
        kernelc::add_shaders(&compiled.sources, &compiled.program, &mut library, &[Language::Spirv, Language::Wgsl]),
        []
    );
    static DEVICES: LazyLock<[(Language, Device); 2]> = LazyLock::new(|| {
        [Language::Spirv, Language::Wgsl].map(|language| {
            let restrictions = Restrictions { only_wgsl: language == Language::Wgsl, ..Restrictions::default() };
            (language, Device::open_restricted(restrictions).unwrap_or_else(|error| panic!("{error}")))
        })
    });
    let backend = |(language, device): &'static (Language, Device)| {
        let table = Loaded::interpreted("test", library.clone())?;
        Ok(Backend::new(format!("the GPU, in {language:?}"), Gpu { device, table }))
    };
    DEVICES.iter().filter(|(language, device)| device.language() == *language).map(backend).collect()
}

impl Runner for Gpu {
    fn run(&self, call: &Call) -> Result<Option<Outcome>> {
        let kernel = self.table.library().kernel(&call.kernel.name)?;
        let outcome = call.with_arrays(|args| self.device.call(kernel, args, &Options::new()))?;
        let gpu = self.device.description();
        let is_beyond_it = |error: &Error| {
            let says = |words| error.kind() == ErrorKind::Backend && error.message().contains(words);
            says("needs float64") && !gpu.has_float64 || says("cuts loops short") && gpu.defect.is_some()
        };
        Ok((!outcome.as_ref().is_err_and(is_beyond_it)).then_some(outcome))
    }

    /// Those that reach a shader as they are. The runtime packs the others.
    fn layouts(&self) -> &'static [Layout] {
        &[Layout::Early, Layout::Transposed]
    }

    fn is_gpu(&self) -> bool {
        true
    }
}
