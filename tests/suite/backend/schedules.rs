//! Runs kernels under random legal schedules, with tiles, blocks and rings so small that short arrays reach their edges.

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};

use kernelc::{Loaded, Policy};

use super::{Backend, Result, Runner, native};
use crate::call::{Call, Outcome};
use crate::compiled::Compiled;
use crate::guarded::Layout;

/// How many schedules each program gets.
pub const SETTING: &str = "SCHEDULES";

struct Scheduled {
    native: Loaded,
    /// The array stage under the usual schedule, and under this one.
    interpreters: [Loaded; 2],
}

pub fn start(compiled: &Compiled) -> Result<Vec<Backend>> {
    let start = |n: u64| {
        let mut hasher = DefaultHasher::new();
        (n, &compiled.sources.file(compiled.program.root()).text).hash(&mut hasher);
        let (seed, variants) = (hasher.finish(), native::supported());
        // Half of them go to the widest variant.
        let variant = variants[(seed as usize % (2 * variants.len() - 1)).min(variants.len() - 1)];
        let library = compiled.under(Policy::Random(seed));
        let native = native::load(&library, variant)?;
        let interpreters = [compiled.interpreted()?, Loaded::interpreted("test", library)?];
        Ok(Backend::new(format!("{} under the schedule {seed}", variant.name()), Scheduled { native, interpreters }))
    };
    (0..env::var(SETTING).map_or(Ok(1), |count| count.parse())?).map(start).collect()
}

impl Runner for Scheduled {
    fn run(&self, call: &Call) -> Result<Option<Outcome>> {
        let outcome = self.native.run(call)?;
        // An element that nothing uses fails only if its array is stored, so such a call has no one answer.
        if outcome.as_ref().is_some_and(|outcome| outcome.is_err())
            && self.interpreters[0].run(call)?.is_some_and(|it| it.is_ok())
        {
            return Ok(outcome.filter(|_| !matches!(self.interpreters[1].run(call), Ok(Some(Err(_))))));
        }
        Ok(outcome)
    }

    fn layouts(&self) -> &'static [Layout] {
        &[Layout::Dense, Layout::Gaps]
    }
}
