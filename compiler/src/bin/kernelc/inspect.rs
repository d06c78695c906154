//! `kernelc inspect`

use std::path::PathBuf;

use kernelc::package::{ListedKernel, Manifest};
use kernelrt_io::{Entry, Location};

use crate::console::{self, Failure, Result};
use crate::folder;

/// List the dispatch table of a built folder, or the arrays of a data file.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  kernelc inspect build\n  kernelc inspect model.safetensors")]
pub struct Inspect {
    /// A folder that `kernelc build` wrote, a .npy, .npz, .safetensors or .arrow file, or shm:NAME
    #[arg(value_name = "DIR|DATA")]
    path: PathBuf,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        if folder::is_built(&self.path) {
            let libraries = Vec::from_iter(folder::libraries(&self.path)?.iter().map(|built| library(&built.manifest)));
            return console::print(&console::printable(&libraries.join("\n")));
        }
        if self.path.extension().is_some_and(|suffix| suffix == "k" || suffix == "py") {
            return Err(Failure::Usage(
                "`inspect` takes what `kernelc build` wrote; for a source file, try `explain`".into(),
            ));
        }
        console::print(&arrays(&Location::parse(&self.path).existing())?)
    }
}

fn library(Manifest { name, target, variants, kernels, .. }: &Manifest) -> String {
    let kernel = |ListedKernel { name, doc, parameters, loops }: &ListedKernel| {
        let summary = doc.lines().next().map(|line| format!("  {line}")).unwrap_or_default();
        format!("\n{name}({}){summary}\n{}", parameters.join(", "), columns("    ", loops))
    };
    format!("{name}, for {target} ({})\n", variants.join(", ")) + &kernels.iter().map(kernel).collect::<String>()
}

fn arrays(location: &Location) -> Result<String> {
    let mut entries = location.list()?;
    if let Location::File { name: Some(wanted), .. } = location {
        entries.retain(|entry| entry.name == *wanted);
        if entries.is_empty() {
            // Its error lists the names that there are.
            location.load()?;
        }
    }
    let row = |Entry { name, datashape, .. }: Entry| {
        let datashape = datashape.unwrap_or_else(|cause| format!("cannot be loaded: {cause}"));
        (console::printable(&name), console::printable(&datashape))
    };
    Ok(columns("", &Vec::from_iter(entries.into_iter().map(row))))
}

fn columns(indent: &str, rows: &[(String, String)]) -> String {
    const WIDEST: usize = 100;
    let width = rows.iter().map(|(first, _)| first.chars().count().min(WIDEST)).max().unwrap_or(0);
    let gap = if width == 0 { "" } else { "  " };
    rows.iter().map(|(first, second)| format!("{indent}{first:width$}{gap}{second}\n")).collect()
}
