//! A program compiled for every back end that this CPU runs. Only this file knows the compiler's API.

use std::path::Path;
use std::{fs, thread};

use kernelc::diagnostic::{Diagnostic, Severity};
use kernelc::load::Loaded;
use kernelc::source::Sources;
use kernelrt::abi::Variant;
use kernelrt::{Arg, Array, Options, spec};
use target_lexicon::Triple;

use crate::browser::{self, Page};
use crate::emulated::{self, Emulator, Machine};
use crate::guarded::Layout;
use crate::isolate::announce;
use crate::remote::Remote;
use crate::{gpu, wasm};

pub struct Compiled {
    kernels: Vec<spec::Kernel>,
    loaded: Vec<(Backend, Loaded)>,
    engine: Option<Remote>,
    emulators: Vec<(Backend, Emulator)>,
    pub page: Option<Page>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backend {
    /// The interpreter, on the IR before the optimiser.
    Unoptimised,
    Interpreter,
    Native(Variant),
    Wasm {
        relaxed: bool,
    },
    Emulated(&'static Machine),
    Gpu {
        wgsl: bool,
    },
    Browser {
        gpu: bool,
    },
}

pub struct Libraries {
    optimised: kernelc::Library,
    unoptimised: kernelc::Library,
    page: Option<Page>,
}

/// A diagnostic.
pub struct Report {
    /// `error` or `warning`.
    pub kind: &'static str,
    pub file: String,
    pub line: u32,
    /// All that it says, without the source that it quotes.
    pub words: String,
    pub rendered: String,
}

/// Runs `work` on a stack that is large enough to compile and interpret.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let builder = thread::Builder::new().stack_size(kernelc::STACK_BYTES);
    let outcome = thread::scope(|scope| builder.spawn_scoped(scope, work).expect("a thread starts").join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// `text` stands for the file at `path`, and imports are read from beside it.
pub fn compile(path: &Path, text: &str) -> (Option<Libraries>, Vec<Report>) {
    let mut sources = Sources::default();
    let mut read = |wanted: &Path| if wanted == path { Ok(text.into()) } else { fs::read(wanted) };
    let (library, diagnostics) = match kernelc::program::load(&mut sources, path, &mut read) {
        Ok(program) => {
            let (mut optimised, diagnostics) = kernelc::compile(&sources, &program, None);
            if let Some(library) = optimised.as_mut().filter(|_| gpu::is_wanted()) {
                kernelc::add_shaders(&sources, &program, library, &gpu::LANGUAGES);
            }
            let page = optimised.as_ref().filter(|_| browser::is_wanted()).map(|library| Page::load(&sources, library));
            let both = optimised.zip(kernelc::compile_unoptimised(&sources, &program));
            (both.map(|(optimised, unoptimised)| Libraries { optimised, unoptimised, page }), diagnostics)
        }
        Err(errors) => (None, errors),
    };
    (library, diagnostics.iter().map(|diagnostic| report(&sources, diagnostic)).collect())
}

fn report(sources: &Sources, diagnostic: &Diagnostic) -> Report {
    let labels = diagnostic.labels.iter().map(|(_, text)| text);
    let words = [&diagnostic.message].into_iter().chain(labels).chain(&diagnostic.notes).chain(&diagnostic.help);
    Report {
        kind: if diagnostic.severity == Severity::Error { "error" } else { "warning" },
        file: sources.file(diagnostic.span.file).name.clone(),
        line: sources.position(diagnostic.span).0,
        words: words.cloned().collect::<Vec<_>>().join("\n"),
        rendered: diagnostic.render(sources, false),
    }
}

impl Backend {
    pub fn all() -> impl Iterator<Item = Backend> {
        let interpreters = [Backend::Unoptimised, Backend::Interpreter].into_iter();
        let all = match gpu::is_wanted() {
            true if browser::is_wanted() => vec![Backend::Browser { gpu: false }, Backend::Browser { gpu: true }],
            true => Vec::from_iter(gpu::backends()),
            false => Vec::from_iter(
                interpreters
                    .chain(variants().map(Backend::Native))
                    .chain(wasm::backends())
                    .chain(emulated::machines().into_iter().map(Backend::Emulated)),
            ),
        };
        all.into_iter()
    }

    /// JavaScript's arrays are in C order.
    pub fn takes(self, layouts: &[Layout]) -> bool {
        !matches!(self, Backend::Browser { .. }) || matches!(layouts, [Layout::Dense | Layout::Early])
    }
}

fn variants() -> impl Iterator<Item = Variant> {
    kernelc::backend::variants(&Triple::host()).iter().copied().filter(|variant| variant.is_supported())
}

impl Compiled {
    pub fn new(Libraries { optimised, unoptimised, page }: Libraries) -> Result<Compiled, String> {
        let mut loaded = vec![];
        for variant in variants().filter(|_| !gpu::is_wanted()) {
            announce(&format!("generating code for {variant:?}"));
            let backend = match variant {
                Variant::Baseline => kernelrt::Backend::Baseline,
                Variant::AvxFma => kernelrt::Backend::Cranelift,
                Variant::Avx2 => kernelrt::Backend::Avx2,
                Variant::Avx512 => kernelrt::Backend::Avx512,
            };
            let code = Loaded::compiled("test", &optimised, backend).map_err(|error| error.to_string())?;
            loaded.push((Backend::Native(variant), code));
        }
        let (kernels, engine) =
            (optimised.kernels.clone(), if gpu::is_wanted() { None } else { wasm::start(&optimised)? });
        let mut emulators = vec![];
        for machine in emulated::machines().into_iter().filter(|_| !gpu::is_wanted()) {
            let emulator = Emulator::start(machine, &optimised).map_err(|error| error.to_string())?;
            emulators.push((Backend::Emulated(machine), emulator));
        }
        for (backend, library) in [(Backend::Unoptimised, unoptimised), (Backend::Interpreter, optimised)] {
            loaded.push((backend, Loaded::interpreted("test", library).map_err(|error| error.to_string())?));
        }
        Ok(Compiled { kernels, loaded, engine, emulators, page })
    }

    /// With no back end but the interpreter.
    pub fn interpreted(Libraries { optimised, .. }: Libraries) -> Result<Compiled, String> {
        let kernels = optimised.kernels.clone();
        let loaded = Loaded::interpreted("test", optimised).map_err(|error| error.to_string())?;
        Ok(Compiled {
            kernels,
            loaded: vec![(Backend::Interpreter, loaded)],
            engine: None,
            emulators: vec![],
            page: None,
        })
    }

    pub fn kernel(&self, name: &str) -> Option<&spec::Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    pub fn interpret(&self, kernel: &str, args: &[Arg], options: Options) -> kernelrt::Result<Vec<Array>> {
        self.loaded(Backend::Interpreter).call(kernel, args, options)
    }

    pub fn call(&self, kernel: &str, args: &[Arg], backend: Backend, threads: usize) -> kernelrt::Result<Vec<Array>> {
        let table = self.loaded(Backend::Interpreter).library().kernel(kernel)?;
        let spec = self.kernel(kernel).expect("the table has it");
        if let (Backend::Wasm { relaxed }, Some(engine)) = (backend, &self.engine) {
            return engine.call(table, spec, args, |index| wasm::loop_name(relaxed, kernel, index));
        }
        if let Some((_, emulator)) = self.emulators.iter().find(|(known, _)| *known == backend) {
            return emulator.remote.call(table, spec, args, |index| emulator.loop_name(kernel, index));
        }
        if let Backend::Gpu { wgsl } = backend {
            // What the GPU rightly refuses is skipped, by giving the reference's answer.
            let outcome = gpu::call(self.loaded(Backend::Interpreter), kernel, args, wgsl);
            return outcome.unwrap_or_else(|| self.call(kernel, args, Backend::Interpreter, 1));
        }
        self.loaded(backend).call(kernel, args, Options::new().threads(threads))
    }

    fn loaded(&self, backend: Backend) -> &Loaded {
        &self.loaded.iter().find(|(known, _)| *known == backend).expect("every back end is loaded").1
    }
}
