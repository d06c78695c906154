//! The `kernelc` command.

mod bench;
mod build;
mod check;
mod console;
mod depfile;
mod devices;
mod dump;
mod explain;
mod files;
mod fmt;
mod folder;
mod inspect;
mod integrate;
mod json;
mod link;
mod lsp;
mod python;
mod run;
mod source;
mod translation;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use console::Result;

/// An ahead-of-time compiler for array kernels.
#[derive(Parser)]
#[command(name = "kernelc", version, after_help = AFTER_HELP)]
enum Command {
    Build(build::Build),
    Check(check::Check),
    Fmt(fmt::Fmt),
    Run(run::Run),
    Bench(bench::Bench),
    Dump(dump::Dump),
    Explain(explain::Explain),
    Inspect(inspect::Inspect),
    Devices(devices::Devices),
    Lsp(lsp::Lsp),
    Completions(integrate::Completions),
    Cmake(integrate::Cmake),
    #[command(hide = true)]
    CmakeJoin(integrate::CmakeJoin),
    #[command(hide = true)]
    Python(python::Python),
}

const AFTER_HELP: &str = "\
Examples:
  kernelc run kernels.k abs '[-1.5, 2]'
  kernelc build kernels.k
  cc main.c -Ibuild build/libkernels.a build/libkernelrt.a -lm

Exit status: 0 done, 1 an error in the program or the data, 2 wrong usage.";

fn main() -> ExitCode {
    let command = Command::parse_from(run::protect_negative_literals(std::env::args_os().collect()));
    let worker = std::thread::Builder::new().stack_size(kernelc::STACK_BYTES).spawn(|| command.run());
    let outcome = match worker {
        Ok(worker) => worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(cause) => Err(console::error(format!("cannot start a thread: {cause}"))),
    };
    outcome.map_or_else(console::Failure::report, |()| ExitCode::SUCCESS)
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Command::Build(command) => command.run(),
            Command::Check(command) => command.run(),
            Command::Fmt(command) => command.run(),
            Command::Run(command) => command.run(),
            Command::Bench(command) => command.run(),
            Command::Dump(command) => command.run(),
            Command::Explain(command) => command.run(),
            Command::Inspect(command) => command.run(),
            Command::Devices(command) => command.run(),
            Command::Lsp(command) => command.run(),
            Command::Completions(command) => command.run(Command::command()),
            Command::Cmake(command) => command.run(),
            Command::CmakeJoin(command) => command.run(),
            Command::Python(command) => command.run(),
        }
    }
}
