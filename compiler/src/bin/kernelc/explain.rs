//! `kernelc explain`

use std::path::PathBuf;

use kernelc::explain::{Assumptions, Cpu, Explanation, Finding, Line, explain};
use kernelc::{Library, Sources};
use serde_json::{Value, json};

use crate::console::{self, Failure, Result};
use crate::source::{self, Source};
use crate::{json, run};

/// Say where a kernel's time goes, what wastes it and what to write instead, and which GPUs can run it.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Explain {
    #[arg(value_name = "FILE.k")]
    file: PathBuf,
    /// Only this kernel
    #[arg(value_parser = source::kernel_name)]
    kernel: Option<String>,
    /// The size of a core dimension to estimate for [default: 256, or 8 for the K of N - K]
    #[arg(long = "size", value_name = "N=10", value_parser = run::named_size)]
    sizes: Vec<(String, usize)>,
    /// The outer positions to estimate for [default: 256]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..=LARGEST as u64))]
    outer: Option<u64>,
    /// The vectors to estimate for [default: this machine's]
    #[arg(long)]
    cpu: Option<Cpu>,
    /// Write a line of JSON for each explanation
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = "\
Examples:
  kernelc explain kernels.k softmax
  kernelc explain kernels.k softmax --size N=10 --outer 100000 --cpu neon --json";

/// No array is as long.
const LARGEST: usize = 1 << 48;

impl Explain {
    pub fn run(self) -> Result<()> {
        let source = Source::read(&self.file, self.kernel.as_deref())?.silenced();
        let mut library = source.compile(self.kernel.as_deref())?;
        self.check_sizes(&library)?;
        source.add_shaders(&mut library, &kernelrt::spec::Language::ALL)?;
        let assumptions =
            Assumptions { cpu: self.cpu, sizes: self.sizes, outer: self.outer.map(|count| count as usize) };
        let show = |explanation: &Explanation| match self.json {
            true => to_json(&source.sources, explanation).to_string(),
            false => console::printable(&explanation.render(&source.sources).replace('\t', "    ")),
        };
        console::print(&Vec::from_iter(explain(&source.sources, &library, &assumptions).iter().map(show)).join("\n"))
    }

    fn check_sizes(&self, library: &Library) -> Result<()> {
        for (name, size) in &self.sizes {
            let mut dimensions = library.kernels.iter().flat_map(|kernel| &kernel.signature.dimensions);
            if !dimensions.any(|dimension| dimension.size.is_none() && dimension.text == *name) {
                return Err(Failure::Usage(format!("no kernel here has a dimension named `{name}`")));
            } else if *size > LARGEST {
                return Err(Failure::Usage(format!("no array has {size} elements")));
            }
        }
        Ok(())
    }
}

/// `docs/debugging.md` lists the keys.
fn to_json(sources: &Sources, explanation: &Explanation) -> Value {
    let Explanation { kernel, signatures, cpu, call, findings, lines, shaders, serial_on_gpu } = explanation;
    let finding = |Finding { span, kind, message, waste, help }: &Finding| json!({"kind": kind, "message": message, "help": help, "waste": waste, "span": json::place(sources, *span)});
    let line =
        |Line { file, number, text, time }: &Line| json!({"file": file, "line": number, "text": text, "time": time});
    let serial = Vec::from_iter(serial_on_gpu.iter().map(|&span| json::place(sources, span)));
    json!({
        "kernel": kernel,
        "signatures": signatures,
        "cpu": cpu.name(),
        "outer": call.outer,
        "sizes": Value::from_iter(call.sizes.iter().cloned()),
        "findings": Vec::from_iter(findings.iter().map(finding)),
        "lines": Vec::from_iter(lines.iter().map(line)),
        "gpu": {"shaders": shaders, "serial": serial},
    })
}
