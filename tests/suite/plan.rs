//! Holds the passes' remarks to a program's `# plan:` comments.

use kernelc::{Decision, Library, Optimisation, Policy, Storage};

use crate::backend::Result;
use crate::compiled::Compiled;
use crate::isolate::announce;
use crate::script::Mark;

pub fn check(compiled: &Compiled, marks: &[Mark]) -> Result<()> {
    let plans = Vec::from_iter(marks.iter().filter(|mark| mark.kind == "plan"));
    if plans.is_empty() {
        return Ok(());
    }
    announce("checking the plan");
    let made = decisions(compiled, &compiled.library);
    let printed: String = made.iter().map(|(line, decision)| format!("{line}: {decision}\n")).collect();
    for (line, wanted) in plans.iter().flat_map(|mark| mark.text.split("; ").map(|part| (mark.line, part))) {
        let (is_absent, text) = wanted.strip_prefix("no ").map_or((false, wanted), |text| (true, text));
        let find = |made: &[(u32, Decision)]| {
            made.iter().find(|(at, decision)| *at == line && decision.to_string().contains(text)).map(|it| it.1.clone())
        };
        match (find(&made), is_absent) {
            (None, true) => {}
            (Some(decision), false) => {
                // A comment that held either way would prove nothing.
                if let Some(off) = optimisation(&decision)
                    && find(&decisions(compiled, &compiled.under(Policy::Without(off)))).is_some()
                {
                    return Err(format!("line {line} has {wanted:?} even with {off:?} switched off").into());
                }
            }
            _ => return Err(format!("the plan of line {line} is not {wanted:?}\n{printed}").into()),
        }
    }
    Ok(())
}

/// Each with its line.
fn decisions(compiled: &Compiled, library: &Library) -> Vec<(u32, Decision)> {
    let remarks = library.functions.iter().flatten().flat_map(kernelc::remarks);
    remarks.map(|remark| (compiled.sources.position(remark.span).0, remark.decision)).collect()
}

fn optimisation(decision: &Decision) -> Option<Optimisation> {
    Some(match decision {
        Decision::Lanes { .. } => Optimisation::Lanes,
        Decision::Threads => Optimisation::Threads,
        Decision::InStep(_) => Optimisation::InStep,
        Decision::Transposes => Optimisation::Transposes,
        Decision::Lookup => Optimisation::Lookups,
        Decision::Tabulated => Optimisation::Tabulated,
        Decision::Planes => Optimisation::Planes,
        Decision::Streams => Optimisation::Streams,
        Decision::Tiles { .. } => Optimisation::Tiles,
        Decision::Sweep => Optimisation::Sweep,
        Decision::Bins => Optimisation::Bins,
        Decision::Ahead => Optimisation::Ahead,
        Decision::Merged => Optimisation::Merged,
        Decision::Joined => Optimisation::Joined,
        Decision::Paired => Optimisation::Paired,
        Decision::Phases(_) => Optimisation::Phases,
        Decision::Interior => Optimisation::Interior,
        Decision::Flat => Optimisation::Flat,
        Decision::Blocks | Decision::Turned => Optimisation::Blocks,
        Decision::Narrow => Optimisation::Narrow,
        Decision::Forwarded => Optimisation::Forwarded,
        Decision::InPlace => Optimisation::InPlace,
        Decision::Unrolled => Optimisation::Unrolled,
        Decision::Stored { storage: Storage::Inlined, .. } => Optimisation::Inlined,
        Decision::Stored { storage: Storage::Registers, .. } => Optimisation::Registers,
        Decision::Stored { storage: Storage::Table, .. } => Optimisation::Table,
        Decision::Stored { storage: Storage::Ring { .. }, .. } => Optimisation::Ring,
        Decision::Stored { storage: Storage::Whole, .. } | Decision::Scalar(_) => return None,
    })
}
