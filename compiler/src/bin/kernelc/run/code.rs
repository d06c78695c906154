//! The kernel to run, from a source file or a built folder.

use std::path::Path;
use std::time::SystemTime;

use kernelc::package::shared_library_name;
use kernelc::{Library, Loaded};
use kernelrt::abi::Variant;
use kernelrt::{Arg, Array, Kernel, Options};
use kernelrt_gpu::Device;
use target_lexicon::Triple;

use super::fault;
use crate::console::{self, Failure, Result};
use crate::folder::{self, Built};
use crate::source::{self, Source};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Backend {
    /// The best variant for this CPU
    Auto,
    /// The interpreter, which is slow and is the reference for the others
    Interp,
    /// The best of Cranelift's variants
    Cranelift,
    /// The variant for the architecture's oldest CPU
    Baseline,
    /// 256-bit code for x86-64
    Avx2,
    /// 512-bit code for x86-64
    Avx512,
    /// The GPU that KERNELRT_GPU names, or else the first that `kernelc devices` lists
    Gpu,
}

impl Backend {
    /// None for those that run no machine code.
    fn native(self) -> Option<kernelrt::Backend> {
        match self {
            Backend::Interp | Backend::Gpu => None,
            Backend::Auto => Some(kernelrt::Backend::Auto),
            Backend::Cranelift => Some(kernelrt::Backend::Cranelift),
            Backend::Baseline => Some(kernelrt::Backend::Baseline),
            Backend::Avx2 => Some(kernelrt::Backend::Avx2),
            Backend::Avx512 => Some(kernelrt::Backend::Avx512),
        }
    }
}

pub struct Code {
    loaded: Loaded,
    /// What it was compiled from, unless it was built before.
    library: Option<Library>,
    kernel: String,
    backend: kernelrt::Backend,
    gpu: Option<Device>,
    /// A source file that is any newer is not what was compiled.
    compiled_at: SystemTime,
}

impl Code {
    pub fn load(path: &Path, kernel: &str, backend: Backend, prints: bool) -> Result<Code> {
        let (native, gpu) = (backend.native(), (backend == Backend::Gpu).then(Device::open).transpose()?);
        let (mut compiled_at, mut library) = (SystemTime::now(), None);
        let loaded = if !folder::is_built(path) {
            let (name, source) = (path.to_string_lossy(), Source::read(path, Some(kernel))?);
            let source = if prints { source } else { source.silenced() };
            let library = library.insert(source.compile(Some(kernel))?);
            if let Some(gpu) = &gpu {
                source.add_shaders(library, &[gpu.language()])?;
            }
            match native {
                Some(backend) => Loaded::compiled(&name, library, backend)?,
                None => Loaded::interpreted(&name, library.clone())?,
            }
        } else if backend != Backend::Interp {
            let built = library_with(path, kernel)?;
            compiled_at = built.manifest_path.metadata()?.modified()?;
            open(&built)?
        } else {
            return Err(console::error(
                "the interpreter needs the source file, since a built folder has only machine code",
            ));
        };
        loaded.library().kernel(kernel)?;
        let backend = native.unwrap_or(kernelrt::Backend::Auto);
        Ok(Code { loaded, library, kernel: kernel.into(), backend, gpu, compiled_at })
    }

    /// One for each variant that this CPU runs, from the oldest.
    pub fn load_each(path: &Path, kernel: &str) -> Result<Vec<Code>> {
        let choices = [
            (Variant::Baseline, Backend::Baseline),
            (Variant::AvxFma, Backend::Cranelift),
            (Variant::Avx2, Backend::Avx2),
            (Variant::Avx512, Backend::Avx512),
        ];
        let backends = choices.into_iter().filter(|(variant, _)| variant.is_supported()).map(|(_, backend)| backend);
        if folder::is_built(path) {
            return backends.map(|backend| Code::load(path, kernel, backend, false)).collect();
        }
        // The source is checked once, so that each warning is printed once.
        let (compiled_at, library) =
            (SystemTime::now(), Source::read(path, Some(kernel))?.silenced().compile(Some(kernel))?);
        let compile = |backend: Backend| {
            let backend = backend.native().expect("the interpreter is not a variant");
            let loaded = Loaded::compiled(&path.to_string_lossy(), &library, backend)?;
            Ok(Code { loaded, library: Some(library.clone()), kernel: kernel.into(), backend, gpu: None, compiled_at })
        };
        backends.map(compile).collect()
    }

    pub fn backend(&self) -> kernelrt::Backend {
        self.backend
    }

    pub fn library(&self) -> Option<&Library> {
        self.library.as_ref()
    }

    pub fn gpu(&self) -> Option<&Device> {
        self.gpu.as_ref()
    }

    pub fn kernel(&self) -> Kernel<'_> {
        self.loaded.library().kernel(&self.kernel).expect("it was found when it was loaded")
    }

    pub fn call(&self, args: &[Arg], options: Options) -> Result<Vec<Array>> {
        let results = match &self.gpu {
            Some(gpu) => gpu.call(self.kernel(), args, &options),
            None => self.loaded.call(&self.kernel, args, options.backend(self.backend)),
        };
        results.map_err(|error| self.failure(error))
    }

    /// An error of the runtime, as this command's user needs it.
    pub fn failure(&self, error: kernelrt::Error) -> Failure {
        match error.message().strip_suffix("pass an output or give its size") {
            Some(cause) if error.location().is_none() => {
                console::error(format!("{cause}give its size with --size NAME=10"))
            }
            _ => fault::underline(&error, self.compiled_at).unwrap_or_else(|| error.into()),
        }
    }
}

fn library_with(path: &Path, kernel: &str) -> Result<Built> {
    let has_it = |built: &Built| built.manifest.kernels.iter().any(|listed| listed.name == kernel);
    let (mut with, without): (Vec<_>, Vec<_>) = folder::libraries(path)?.into_iter().partition(has_it);
    match &with[..] {
        [] => {
            let names = without.iter().flat_map(|built| &built.manifest.kernels).map(|listed| &*listed.name);
            Err(source::no_such_kernel(path, kernel, names.collect()))
        }
        [_] => Ok(with.remove(0)),
        [first, second, ..] => {
            let (first, second) = (first.manifest_path.display(), second.manifest_path.display());
            Err(console::error(format!(
                "several libraries have a kernel `{kernel}`; name one, like {first} or {second}"
            )))
        }
    }
}

fn open(Built { manifest_path, manifest }: &Built) -> Result<Loaded> {
    let host = Triple::host();
    if manifest.target != host.to_string() {
        let (path, target) = (manifest_path.display(), &manifest.target);
        return Err(console::error(format!("{path} was built for {target}, and this machine is {host}")));
    }
    let path = manifest_path.with_file_name(shared_library_name(&manifest.name, &host));
    if !path.exists() {
        return Err(console::error(format!(
            "there is no {}; run the source file, or build it with `cc`",
            path.display()
        )));
    }
    // SAFETY: the user asked for the code in this folder to be run.
    Ok(unsafe { Loaded::shared(&manifest_path.with_file_name(""), manifest) }?)
}
