//! A program's text, through the stages that every back end shares.

use std::path::Path;
use std::{fs, thread};

use kernelc::{Diagnostic, Library, Loaded, Policy, Program, Severity, Sources};
use kernelrt::spec;

pub struct Compiled {
    pub sources: Sources,
    pub program: Program,
    pub library: Library,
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

/// `text` stands for the file at `path`, and imports are read from beside it.
pub fn compile(path: &Path, text: &str) -> (Option<Compiled>, Vec<Report>) {
    let mut sources = Sources::default();
    let mut read = |wanted: &Path| if wanted == path { Ok(text.into()) } else { fs::read(wanted) };
    let (built, diagnostics) = match Program::load(&mut sources, path, &mut read) {
        Ok(mut program) => {
            let (mut library, diagnostics) = kernelc::compile(&sources, &program, None);
            // Most back ends only take what a build gives them. The command's tests cover `print`.
            program.is_silent = library.iter().flat_map(|it| it.functions.iter().flatten()).any(|it| it.prints());
            if program.is_silent {
                library = kernelc::compile(&sources, &program, None).0;
            }
            (library.map(|library| (program, library)), diagnostics)
        }
        Err(errors) => (None, errors),
    };
    let reports = diagnostics.iter().map(|diagnostic| report(&sources, diagnostic)).collect();
    (built.map(|(program, library)| Compiled { sources, program, library }), reports)
}

/// Runs `work` on a stack that is large enough to compile and interpret.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let builder = thread::Builder::new().stack_size(kernelc::STACK_BYTES);
    let outcome = thread::scope(|scope| builder.spawn_scoped(scope, work).expect("a thread starts").join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Compiled {
    pub fn kernel(&self, name: &str) -> Result<&spec::Kernel, String> {
        let found = self.library.kernels.iter().find(|kernel| kernel.name == name);
        found.ok_or_else(|| format!("there is no kernel `{name}`"))
    }

    /// The same program, with its schedules chosen in another way.
    pub fn under(&self, policy: Policy) -> Library {
        kernelc::compile_with(&self.sources, &self.program, None, policy).0.expect("it compiled before")
    }

    pub fn interpreted(&self) -> Result<Loaded, kernelc::package::Error> {
        Loaded::interpreted("test", self.library.clone())
    }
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
