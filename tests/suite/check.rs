//! Holds a program to what its comments expect.

use std::fs;
use std::path::Path;

use kernelrt::spec::{Argument, Role, Signature};
use kernelrt::{Error, ErrorKind};

use crate::backend::{Backend, Backends, Result};
use crate::call::Call;
use crate::compiled::{self, Report};
use crate::guarded::Layout;
use crate::isolate::announce;
use crate::script::{self, Expectation, Mark};
use crate::tensor::Tensor;
use crate::{agree, plan};

/// 256 + 32 + 8 + 3, so that interleaved vectors of bytes, single vectors and a tail all run.
const TILED: usize = 299;

pub fn program(path: &Path, text: &str) -> Result<()> {
    let calls = script::calls(text)?;
    announce("compiling");
    let (compiled, mut reports) = compiled::compile(path, text);
    if calls.iter().any(|call| matches!(call.expectation, Expectation::Agreement(_))) {
        reports.retain(|report| report.kind == "error");
    }
    let marks_in = |file: &str| match Path::new(file) == path {
        true => script::marks(text),
        false => script::marks(&fs::read_to_string(file).unwrap_or_default()),
    };
    diagnostics(&reports, path, &marks_in)?;
    let Some(compiled) = compiled else {
        return if calls.is_empty() { Ok(()) } else { Err("a program with errors cannot be called".into()) };
    };
    plan::check(&compiled, &script::marks(text))?;
    let backends = Backends::start(&compiled)?;
    for written in &calls {
        let call = Call::new(compiled.kernel(&written.kernel)?, written.line);
        let wanted = backends.wanted().filter(|backend| !(written.is_cpu_only && backend.runner.is_gpu()));
        match &written.expectation {
            Expectation::Values { inputs, outputs, exact } => {
                for backend in wanted {
                    values(backend, Call { inputs, ..call }, outputs, *exact)?;
                }
            }
            Expectation::Error { inputs, kind, text } => {
                for backend in wanted {
                    failure(backend, Call { inputs, ..call }, |error| is_expected(error, kind, text, &marks_in))?;
                }
            }
            Expectation::Agreement(_) if written.is_cpu_only && backends.wanted().any(|it| it.runner.is_gpu()) => {}
            Expectation::Agreement(sizes) => agree::check(&backends, call, sizes)?,
        }
    }
    Ok(())
}

type Marks<'a> = &'a dyn Fn(&str) -> Vec<Mark>;

fn diagnostics(reports: &[Report], path: &Path, marks_in: Marks) -> Result<()> {
    let is_at = |report: &Report, mark: &Mark| (report.kind, report.line) == (mark.kind, mark.line);
    let fits = |report: &Report, mark: &Mark| is_at(report, mark) && report.words.contains(&mark.text);
    if let Some(report) = reports.iter().find(|report| !marks_in(&report.file).iter().any(|mark| is_at(report, mark))) {
        return Err(format!("unexpected {}", report.rendered).into());
    }
    let root = path.display().to_string();
    for file in reports.iter().map(|report| &report.file).chain([&root]) {
        for mark in marks_in(file).iter().filter(|mark| matches!(mark.kind, "error" | "warning")) {
            if !reports.iter().any(|report| report.file == *file && fits(report, mark)) {
                let printed: String = reports.iter().map(|report| report.rendered.as_str()).collect();
                let Mark { line, kind, text } = mark;
                return Err(format!("{file}:{line} has no {kind} that says {text:?}\n{printed}").into());
            }
        }
    }
    Ok(())
}

/// Each layout for all the arguments, and a mixture.
fn layouts(backend: &Backend) -> impl Iterator<Item = &'static [Layout]> {
    const MIXED: &[Layout] = &[Layout::Dense, Layout::Reversed, Layout::Gaps];
    backend.runner.layouts().chunks(1).chain([MIXED])
}

fn values(backend: &Backend, call: Call, outputs: &[Tensor], exact: bool) -> Result<()> {
    let Signature { arguments, dimensions, .. } = &call.kernel.signature;
    let of_role = |role| arguments.iter().filter(move |argument| argument.role == role);
    let results = of_role(Role::Result).count().min(outputs.len());
    let is_given = |slot: &usize| arguments[..call.inputs.len()].iter().any(|argument| argument.core.contains(slot));
    let can_allocate = dimensions.iter().enumerate().all(|(slot, it)| it.size.is_some() || is_given(&slot));
    for layouts in layouts(backend) {
        let like = if can_allocate && layouts == [Layout::Early] { &[] } else { &outputs[..results] };
        Call { like, layouts, ..call }.expect(backend, outputs, exact)?;
    }
    let Some((outer, inputs)) = tile(arguments, call.inputs).filter(|_| !call.kernel.signature.has_sums()) else {
        return Ok(());
    };
    let written = outputs.iter().zip(of_role(Role::Result).chain(of_role(Role::InOut)));
    let outputs: Vec<_> = written.map(|(output, argument)| output.tiled(&outer, argument.core.len(), TILED)).collect();
    let call = Call { inputs: &inputs, like: &outputs[..results], ..call };
    layouts(backend).try_for_each(|layouts| Call { layouts, ..call }.expect(backend, &outputs, exact))
}

fn failure(backend: &Backend, call: Call, check: impl Fn(&Error) -> Result<()>) -> Result<()> {
    // Whether the kernel itself failed, and not the matching of its arguments.
    let fails_inside = |call: Call| match call.on(backend)? {
        Some(Ok(_)) => Err("a call that should fail did not".into()),
        Some(Err(error)) => check(&error).map(|()| error.location().is_some()),
        None => Ok(false),
    };
    for layouts in layouts(backend) {
        if fails_inside(Call { layouts, ..call })?
            && let Some((_, inputs)) = tile(&call.kernel.signature.arguments, call.inputs)
        {
            fails_inside(Call { layouts, inputs: &inputs, ..call })?;
        }
    }
    Ok(())
}

fn is_expected(error: &Error, kind: &str, text: &str, marks_in: Marks) -> Result<()> {
    if format!("{:?}", error.kind()) != kind || !error.message().contains(text) {
        return Err(format!("a call failed in the wrong way\n{:?}: {error}", error.kind()).into());
    }
    let is_placed = match error.location() {
        Some(at) => marks_in(at.file).iter().any(|mark| mark.kind == "raises" && mark.line == at.line),
        None => !matches!(error.kind(), ErrorKind::Assertion | ErrorKind::Index | ErrorKind::Value),
    };
    if is_placed { Ok(()) } else { Err(format!("an error names no line that is marked `# raises`\n{error}").into()) }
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
