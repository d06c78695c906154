//! Says what became of each loop of a kernel, and which checks and temporary arrays remain.

use kernelrt::spec::{FaultKind, Launch, Shader};

use crate::backend::gpu::touches_array;
use crate::driver::{Library, Omission, remarks};
use crate::ir::{Function, Region, Stmt};
use crate::remark::Decision;
use crate::source::{Sources, Span};

/// A report on every kernel. Loops of which it would say the same are reported together.
pub fn explain(sources: &Sources, library: &Library) -> String {
    let mut sections = Vec::new();
    for (k, kernel) in library.kernels.iter().enumerate() {
        let mut groups: Vec<(String, String)> = Vec::new();
        for (n, spec) in kernel.loops.iter().enumerate() {
            let omissions =
                library.omissions.iter().filter(|omission| (omission.kernel, omission.loop_index) == (k, n));
            let (title, report) = (
                format!("{}: {}\n", kernel.name, kernel.signature.text(&spec.dtypes)),
                report(sources, &library.functions[k][n])
                    + &gpu(sources, &library.functions[k][n], &spec.shaders, omissions),
            );
            match groups.iter_mut().find(|group| group.1 == report) {
                Some(group) => group.0 += &title,
                None => groups.push((title, report)),
            }
        }
        sections.extend(groups.into_iter().map(|(titles, report)| titles + &report));
    }
    sections.join("\n")
}

fn report(sources: &Sources, function: &Function) -> String {
    let (mut loops, mut checks, mut arrays) = (Vec::new(), Vec::new(), Vec::new());
    for remark in remarks(function) {
        let lines = if let Decision::Stored { .. } = remark.decision { &mut arrays } else { &mut loops };
        lines.push((remark.span, remark.decision.to_string()));
    }
    visit(&function.body, None, &mut |stmt, around| match stmt {
        Stmt::Check(check)
            if let fault = function.fault(check.fault)
                && fault.span != function.span =>
        {
            let what = match fault.kind {
                FaultKind::Memory => return,
                FaultKind::Assertion => "the assertion".into(),
                _ => format!(
                    "against \"{}\"",
                    fault.message.split(';').next().unwrap_or_default().replace("{0}", "_").replace("{1}", "_")
                ),
            };
            let when = match around {
                None => "once for a call".into(),
                Some((true, _)) => "once for each outer position".into(),
                Some((_, span)) => {
                    format!("in each iteration of the loop on line {}", sources.position(sources.original(span)).0)
                }
            };
            checks.push((fault.span, format!("{what}, {when}")));
        }
        _ => {}
    });
    [("loops", loops), ("checks", checks), ("arrays", arrays)]
        .map(|(title, lines)| section(sources, title, lines))
        .concat()
}

/// Empty unless shaders were asked for.
fn gpu<'a>(
    sources: &Sources,
    function: &Function,
    shaders: &[Shader],
    omissions: impl Iterator<Item = &'a Omission>,
) -> String {
    let team = |launch: &Launch| match (launch.workgroups, launch.positions) {
        (1, 1) => "a workgroup",
        (_, 1) => "many workgroups",
        _ => "an invocation",
    };
    let made = shaders.first().map(|first| {
        let languages = Vec::from_iter(shaders.iter().map(|shader| shader.language.name()));
        let mut teams = Vec::from_iter(first.launches.iter().rev().map(team));
        teams.dedup();
        format!("{}: {} for each outer position", languages.join(", "), teams.join(" or "))
    });
    let lines = made.into_iter().chain(omissions.map(Omission::to_string));
    let lines: String = lines.map(|line| format!("    {line}\n")).collect();
    let serial = if shaders.is_empty() { Vec::new() } else { serial_loops(function, &function.body) };
    let serial = serial.into_iter().map(|span| (span, "loop: serial, since one invocation runs it in order".into()));
    if lines.is_empty() { lines } else { format!("  gpu:\n{lines}{}", located(sources, serial.collect())) }
}

/// The loops through arrays that keep their order, and have none around or inside them that a GPU might share out.
fn serial_loops(function: &Function, region: &Region) -> Vec<Span> {
    let ordered = |stmt: &Stmt| match stmt {
        Stmt::For(it) if !it.kind.is_free() => Some(it.kind.span),
        Stmt::While(it) => Some(it.kind.span),
        _ => None,
    };
    let may_be_shared = |stmt: &Stmt| matches!(stmt, Stmt::For(it) if !it.kind.is_outer) && ordered(stmt).is_none();
    let mut found = Vec::new();
    for stmt in region.stmts.iter().filter(|stmt| !may_be_shared(stmt)) {
        let has = |test: &dyn Fn(&Stmt) -> bool| stmt.regions().any(|inner| inner.contains(&test));
        match ordered(stmt) {
            Some(span) if !has(&may_be_shared) && has(&|stmt| touches_array(function, stmt)) => found.push(span),
            _ => found.extend(stmt.regions().flat_map(|inner| serial_loops(function, inner))),
        }
    }
    found
}

/// Visits each statement, with the innermost loop around it.
fn visit<'a>(region: &'a Region, around: Option<(bool, Span)>, see: &mut impl FnMut(&'a Stmt, Option<(bool, Span)>)) {
    for stmt in &region.stmts {
        see(stmt, around);
        let inside = match stmt {
            Stmt::For(it) => Some((it.kind.is_outer, it.kind.span)),
            Stmt::While(it) => Some((false, it.kind.span)),
            _ => around,
        };
        stmt.regions().for_each(|inner| visit(inner, inside, see));
    }
}

fn section(sources: &Sources, title: &str, lines: Vec<(Span, String)>) -> String {
    if lines.is_empty() { format!("  {title}: none\n") } else { format!("  {title}:\n{}", located(sources, lines)) }
}

/// Each line once, after its place and in the order of those.
fn located(sources: &Sources, lines: Vec<(Span, String)>) -> String {
    let mut lines: Vec<(Span, usize, String)> =
        lines.into_iter().enumerate().map(|(n, (span, text))| (span, n, text)).collect();
    lines.sort_by_key(|&(span, n, _)| (span.file, span.start, n));
    let mut shown: Vec<String> = Vec::new();
    for (span, _, text) in lines {
        let span = sources.original(span);
        let (line, column) = sources.position(span);
        let text = format!("    {}:{line}:{column}: {text}\n", sources.file(span.file).name);
        if !shown.contains(&text) {
            shown.push(text);
        }
    }
    shown.concat()
}
