//! Holds a program to what its comments expect.

use std::fs;
use std::path::Path;

use kernelrt::spec::{Argument, Role};
use kernelrt::{Error, ErrorKind};

use crate::agree;
use crate::call::{Caller, Way, compare};
use crate::compiled::{self, Backend, Compiled, Report};
use crate::gpu;
use crate::guarded::Layout;
use crate::isolate::announce;
use crate::script::{self, Expectation, Mark};
use crate::tensor::Tensor;

/// 256 + 32 + 8 + 3, so that interleaved vectors of bytes, single vectors and a tail all run.
const TILED: usize = 299;

pub fn program(path: &Path, text: &str) -> Result<(), String> {
    let calls = script::calls(text)?;
    announce("compiling");
    let (library, mut reports) = compiled::compile(path, text);
    if calls.iter().any(|call| matches!(call.expectation, Expectation::Agreement(_))) {
        reports.retain(|report| report.kind == "error");
    }
    let marks_in = |file: &str| match Path::new(file) == path {
        true => script::marks(text),
        false => script::marks(&fs::read_to_string(file).unwrap_or_default()),
    };
    diagnostics(&reports, path, &marks_in)?;
    let compiled = library.map(Compiled::new).transpose()?;
    for call in calls.iter().filter(|call| !(call.is_cpu_only && gpu::is_wanted())) {
        let compiled = compiled.as_ref().ok_or("a program with errors cannot be called")?;
        let spec = compiled.kernel(&call.kernel).ok_or(format!("there is no kernel `{}`", call.kernel))?;
        let caller = Caller { compiled, kernel: &call.kernel, signature: &spec.signature, line: call.line };
        match &call.expectation {
            Expectation::Values { inputs, outputs, exact } => values(&caller, inputs, outputs, *exact)?,
            Expectation::Error { inputs, kind, text } => {
                failure(&caller, inputs, |error| is_expected(error, kind, text, &marks_in))?
            }
            Expectation::Agreement(sizes) => agree::check(&caller, &spec.loops[0].dtypes, sizes)?,
        }
    }
    Ok(())
}

type Marks<'a> = &'a dyn Fn(&str) -> Vec<Mark>;

fn diagnostics(reports: &[Report], path: &Path, marks_in: Marks) -> Result<(), String> {
    let is_at = |report: &Report, mark: &Mark| (report.kind, report.line) == (mark.kind, mark.line);
    let fits = |report: &Report, mark: &Mark| is_at(report, mark) && report.words.contains(&mark.text);
    if let Some(report) = reports.iter().find(|report| !marks_in(&report.file).iter().any(|mark| is_at(report, mark))) {
        return Err(format!("unexpected {}", report.rendered));
    }
    let root = path.display().to_string();
    for file in reports.iter().map(|report| &report.file).chain([&root]) {
        for mark in marks_in(file).iter().filter(|mark| mark.kind != "raises") {
            if !reports.iter().any(|report| report.file == *file && fits(report, mark)) {
                let printed: String = reports.iter().map(|report| report.rendered.as_str()).collect();
                return Err(format!("{file}:{} has no {} that says {:?}\n{printed}", mark.line, mark.kind, mark.text));
            }
        }
    }
    Ok(())
}

fn ways() -> impl Iterator<Item = Way> {
    let mixed = vec![Layout::Dense, Layout::Reversed, Layout::Gaps];
    Backend::all().flat_map(move |backend| {
        let alone: &[Layout] = if gpu::is_wanted() { &gpu::LAYOUTS } else { &Layout::ALL };
        let layouts = alone.iter().map(|&layout| vec![layout]).chain([mixed.clone()]);
        layouts.filter(move |layouts| backend.takes(layouts)).map(move |layouts| Way { backend, threads: 1, layouts })
    })
}

fn values(caller: &Caller, inputs: &[Tensor], outputs: &[Tensor], exact: bool) -> Result<(), String> {
    let arguments = &caller.signature.arguments;
    let of_role = |role| arguments.iter().filter(move |argument| argument.role == role);
    let results = of_role(Role::Result).count().min(outputs.len());
    let is_given = |slot: &usize| arguments[..inputs.len()].iter().any(|argument| argument.core.contains(slot));
    let can_allocate = (caller.signature.dimensions.iter().enumerate())
        .all(|(slot, dimension)| dimension.size.is_some() || is_given(&slot));
    for way in ways() {
        let like = if can_allocate && way.layouts == [Layout::Early] { &[] } else { &outputs[..results] };
        compare(caller.call(inputs, like, &way)?, outputs, exact)?;
    }
    let Some((outer, inputs)) = tile(arguments, inputs) else { return Ok(()) };
    let written = outputs.iter().zip(of_role(Role::Result).chain(of_role(Role::InOut)));
    let outputs: Vec<_> = written.map(|(output, argument)| output.tiled(&outer, argument.core.len(), TILED)).collect();
    ways().try_for_each(|way| compare(caller.call(&inputs, &outputs[..results], &way)?, &outputs, exact))
}

fn failure(caller: &Caller, inputs: &[Tensor], check: impl Fn(&Error) -> Result<(), String>) -> Result<(), String> {
    let fail = |inputs: &[Tensor], way: &Way| match caller.call(inputs, &[], way)? {
        Ok(_) => Err("a call that should fail did not".to_string()),
        Err(error) => check(&error).map(|()| error),
    };
    for way in ways() {
        if fail(inputs, &way)?.location().is_some()
            && let Some((_, tiled)) = tile(&caller.signature.arguments, inputs)
        {
            fail(&tiled, &way)?;
        }
    }
    Ok(())
}

fn is_expected(error: &Error, kind: &str, text: &str, marks_in: Marks) -> Result<(), String> {
    if format!("{:?}", error.kind()) != kind || !error.message().contains(text) {
        return Err(format!("a call failed in the wrong way\n{:?}: {error}", error.kind()));
    }
    let is_placed = match error.location() {
        Some(at) => marks_in(at.file).iter().any(|mark| mark.kind == "raises" && mark.line == at.line),
        None => !matches!(error.kind(), ErrorKind::Assertion | ErrorKind::Index | ErrorKind::Value),
    };
    if is_placed { Ok(()) } else { Err(format!("an error names no line that is marked `# raises`\n{error}")) }
}

/// The call's outer shape, and inputs that repeat its positions. Scalars stay so, and are broadcast.
fn tile(arguments: &[Argument], inputs: &[Tensor]) -> Option<(Vec<usize>, Vec<Tensor>)> {
    let pairs = || inputs.iter().zip(arguments);
    let mut outer = vec![];
    for (input, argument) in pairs() {
        let own = &input.shape[..input.shape.len() - argument.core.len()];
        outer.splice(..0, vec![1; own.len().saturating_sub(outer.len())]);
        for (size, &own) in outer.iter_mut().rev().zip(own.iter().rev()).filter(|(_, own)| **own != 1) {
            *size = own;
        }
    }
    let repeats = |(input, argument): (&Tensor, &Argument)| {
        argument.outer && (input.shape.len() > argument.core.len() || outer.is_empty() && !input.literal)
    };
    if outer.contains(&0) || !pairs().any(repeats) {
        return None;
    }
    let tile = |(input, argument): (&Tensor, &Argument)| match repeats((input, argument)) {
        true => input.tiled(&outer, argument.core.len(), TILED),
        false => input.clone(),
    };
    let tiled = pairs().map(tile).collect();
    Some((outer, tiled))
}
