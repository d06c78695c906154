//! The ways of running a program. A new one is a [`Runner`] and a line in [`start`].

pub mod browser;
mod emulated;
pub mod gpu;
mod native;
pub mod numpy;
mod remote;
mod schedules;
pub mod wasm;

use std::env;

use crate::call::{Call, Outcome};
use crate::compiled::Compiled;
use crate::guarded::Layout;
use crate::isolate::announce;

/// Lists the back ends that programs are checked on.
pub const SETTING: &str = "BACKENDS";

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub trait Runner {
    /// None if the back end rightly cannot run the loop. An error is a fault that is no outcome, such as a stray store.
    fn run(&self, call: &Call) -> Result<Option<Outcome>>;

    /// The layouts that are worth trying for all arguments at once.
    fn layouts(&self) -> &'static [Layout] {
        &Layout::ALL
    }

    fn is_gpu(&self) -> bool {
        false
    }
}

pub struct Backend {
    pub name: String,
    pub runner: Box<dyn Runner>,
}

/// What runs one program.
pub struct Backends {
    /// The interpreter on the IR before the optimiser, and after it.
    pub interpreters: [Backend; 2],
    /// Those that run generated code.
    pub generated: Vec<Backend>,
    tests_interpreters: bool,
}

impl Backend {
    fn new(name: impl Into<String>, runner: impl Runner + 'static) -> Backend {
        Backend { name: name.into(), runner: Box::new(runner) }
    }
}

impl Backends {
    pub fn start(compiled: &Compiled) -> Result<Backends> {
        let usual = if wasm::has_node() { "interpreter,native,schedules,wasm" } else { "interpreter,native,schedules" };
        let wanted = env::var(SETTING).unwrap_or(usual.into());
        let (mut generated, mut tests_interpreters) = (vec![], false);
        for name in wanted.split(',') {
            announce(&format!("building for {name}"));
            match name {
                "interpreter" => tests_interpreters = true,
                _ => generated.extend(start(name, compiled)?),
            }
        }
        Ok(Backends { interpreters: native::interpreters(compiled)?, generated, tests_interpreters })
    }

    /// Those that were asked for.
    pub fn wanted(&self) -> impl Iterator<Item = &Backend> {
        self.interpreters.iter().filter(|_| self.tests_interpreters).chain(&self.generated)
    }
}

fn start(name: &str, compiled: &Compiled) -> Result<Vec<Backend>> {
    match name {
        "native" => native::variants(compiled),
        "schedules" => schedules::start(compiled),
        "wasm" => wasm::start(compiled),
        "gpu" => gpu::start(compiled),
        "browser" => browser::start(compiled),
        "numpy" => numpy::start(compiled),
        machine => Ok(vec![emulated::start(machine, compiled)?]),
    }
}
