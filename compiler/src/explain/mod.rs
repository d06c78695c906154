//! Says where a kernel's time goes on the user's own lines, what wastes it, and what to write instead.

mod estimate;
mod fact;
mod findings;
mod gpu;
mod sizes;
mod survey;
mod text;

use kernelrt::abi::Variant;
use target_lexicon::Triple;

use self::findings::analyse;
pub use self::sizes::Call;
use crate::backend;
use crate::driver::Library;
use crate::source::{Sources, Span};
use crate::target::Target;

/// The code and the call to explain.
#[derive(Default)]
pub struct Assumptions {
    /// None for the best that this machine runs.
    pub cpu: Option<Cpu>,
    pub sizes: Vec<(String, usize)>,
    pub outer: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Cpu {
    Sse2,
    Avx2,
    Avx512,
    Neon,
}

/// About one loop of a kernel, or several of which it would say the same.
#[derive(PartialEq)]
pub struct Explanation {
    pub kernel: String,
    pub signatures: Vec<String>,
    pub cpu: Cpu,
    pub call: Call,
    /// The most wasteful come first.
    pub findings: Vec<Finding>,
    /// In the order of the source.
    pub lines: Vec<Line>,
    /// Which shaders it has, and which it lacks. It is empty unless shaders were asked for.
    pub shaders: Vec<String>,
    /// The loops that one invocation of a shader runs in order.
    pub serial_on_gpu: Vec<Span>,
}

/// Spans are the user's own, even in a translation.
#[derive(PartialEq)]
pub struct Finding {
    pub span: Span,
    pub kind: &'static str,
    pub message: String,
    /// The estimated percentage of the time that it wastes.
    pub waste: u32,
    /// Present only if that is worth it.
    pub help: Option<&'static str>,
}

#[derive(PartialEq)]
pub struct Line {
    pub file: String,
    pub number: u32,
    pub text: String,
    /// The estimated percentage of the time that it takes.
    pub time: u32,
}

pub fn explain(sources: &Sources, library: &Library, assumptions: &Assumptions) -> Vec<Explanation> {
    let (cpu, mut all) = (assumptions.cpu.unwrap_or_else(Cpu::of_this_machine), Vec::<Explanation>::new());
    for (k, kernel) in library.exported().iter().enumerate() {
        let call = Call::new(&kernel.signature, &assumptions.sizes, assumptions.outer);
        for (n, (spec, function)) in kernel.loops.iter().zip(&library.functions[k]).enumerate() {
            let (findings, lines) = analyse(sources, function, &kernel.signature, spec, &call, cpu.target());
            let omissions = library.omissions.iter().filter(|it| (it.kernel, it.loop_index) == (k, n));
            let serial = library.serial_loops.get(&(k, n)).into_iter().flatten().map(|&span| sources.original(span));
            let (shaders, serial_on_gpu) = (gpu::shaders(&spec.shaders, omissions), serial.collect());
            let (name, call) = (kernel.name.clone(), call.clone());
            let own =
                Explanation { kernel: name, signatures: vec![], cpu, call, findings, lines, shaders, serial_on_gpu };
            let is_same = |other: &Explanation| {
                (&other.kernel, &other.findings, &other.lines, &other.shaders)
                    == (&own.kernel, &own.findings, &own.lines, &own.shaders)
            };
            let index = all.iter().position(is_same).unwrap_or(all.len());
            all.extend((index == all.len()).then_some(own));
            all[index].signatures.push(kernel.signature.text(&spec.dtypes));
        }
    }
    all
}

impl Cpu {
    fn of_this_machine() -> Cpu {
        let variant = backend::variants(&Triple::host()).iter().rfind(|variant| variant.is_supported());
        match variant {
            Some(Variant::Avx512) => Cpu::Avx512,
            Some(Variant::Avx2) => Cpu::Avx2,
            _ if cfg!(target_arch = "aarch64") => Cpu::Neon,
            _ => Cpu::Sse2,
        }
    }

    fn target(self) -> Target {
        match self {
            Cpu::Sse2 => Target::Sse2,
            Cpu::Avx2 => Target::Avx2,
            Cpu::Avx512 => Target::Avx512,
            Cpu::Neon => Target::Neon,
        }
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
