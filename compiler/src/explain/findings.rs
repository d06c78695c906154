//! Puts the estimate and the passes' remarks together, in the user's terms.

use std::collections::BTreeMap;

use kernelrt::spec;

use super::estimate::Estimate;
use super::fact::{Fact, Words};
use super::{Call, Finding, Line, survey};
use crate::ir::{Function, Stmt};
use crate::remark::{Decision, Remark, Storage};
use crate::source::{Sources, Span};
use crate::target::Target;
use crate::{legalise, schedule};

/// A finding that wastes less of the time than this gets no advice.
const WORTH_ADVICE: f64 = 0.1;

pub(super) fn analyse(
    sources: &Sources,
    function: &Function,
    signature: &spec::Signature,
    spec: &spec::Loop,
    call: &Call,
    target: Target,
) -> (Vec<Finding>, Vec<Line>) {
    let scheduled = schedule::schedule(function, target);
    let mut estimate = Estimate::of(&scheduled, &survey::maths(function), signature, call, target);
    survey::survey(function, &spec.dtypes, &mut estimate);
    let mut remarks = legalise::vector_code(function, target).remarks;
    remarks.retain_mut(|remark| in_users_names(sources, remark));
    let total = estimate.total.max(1.0);
    let percent = |time: f64| (100.0 * time / total).round().min(100.0) as u32;

    let mut findings: Vec<Finding> = Vec::new();
    for (span, fact, waste) in gathered(sources, function, estimate.facts, &remarks) {
        let decisions = Vec::from_iter(remarks.iter().filter(|remark| remark.span == span).map(|it| &it.decision));
        let (is_header, span) = (span == function.span, sources.original(span));
        let (subject, is_statement) = if is_header { ("the body".into(), false) } else { subject(sources.text(span)) };
        if let Some(Words { kind, message, help }) = fact.words(&subject, is_statement, &decisions)
            && !findings.iter().any(|known| (known.span, &known.message) == (span, &message))
        {
            let help = help.filter(|_| waste >= WORTH_ADVICE * total);
            findings.push(Finding { span, kind, message, waste: percent(waste), help });
        }
    }
    findings.sort_by_key(|finding| (std::cmp::Reverse(finding.waste), finding.span));
    // Several causes may waste the same time.
    let claimed = findings.iter().map(|finding| finding.waste).sum::<u32>().max(100);
    findings.iter_mut().for_each(|finding| finding.waste = finding.waste * 100 / claimed);

    let mut times = BTreeMap::new();
    let places = estimate.times.iter().map(|(&span, &time)| (sources.original(span), time));
    for (span, time) in places.chain(findings.iter().map(|finding| (finding.span, 0.0))) {
        *times.entry((&sources.file(span.file).name, sources.position(span).0)).or_insert(0.0) += time;
    }
    let line = |((file, number), time): ((&String, u32), f64)| {
        let text = sources.line(file, number).unwrap_or_default().trim_end().into();
        Line { file: file.clone(), number, text, time: percent(time) }
    };
    (findings, times.into_iter().map(line).collect())
}

/// Takes the name off an array that a built-in named. Only one that is in memory is then worth a remark.
fn in_users_names(sources: &Sources, Remark { span, decision }: &mut Remark) -> bool {
    let Decision::Stored { label, storage } = decision else { return true };
    let (name, shape) = label.split_once(" (").unwrap_or((label, ""));
    let mut words = sources.text(*span).split(|c| !unicode_ident::is_xid_continue(c));
    if words.any(|word| word == name.trim_matches('`')) {
        return true;
    }
    *label = format!("an intermediate array ({shape}");
    matches!(storage, Storage::Whole | Storage::Ring { .. })
}

/// Each fact once, with all that it wastes, and the schedule's decisions.
fn gathered(
    sources: &Sources,
    function: &Function,
    facts: Vec<(Span, Fact, f64)>,
    remarks: &[Remark],
) -> impl Iterator<Item = (Span, Fact, f64)> {
    // How the schedule's own nests and a sort move their data is not the user's to change.
    let is_own =
        |remark: &&Remark| matches!(remark.decision, Decision::Tiles { .. } | Decision::Sweep | Decision::Blocks);
    let nests = Vec::from_iter(remarks.iter().filter(is_own).map(|remark| remark.span));
    let mut inside = nests.clone();
    let is_packed = |span| remarks.iter().any(|it| it.span == span && matches!(it.decision, Decision::Tiles { .. }));
    function.body.walk(&mut |stmt| match stmt {
        Stmt::For(it) if is_packed(it.kind.span) => it.body.walk(&mut |stmt| inside.push(function.place(stmt))),
        _ => {}
    });
    let sorts = Vec::from_iter(facts.iter().filter(|fact| matches!(fact.1, Fact::Sort { .. })).map(|fact| fact.0));
    // Nor are the counters and checks of a built-in's own sequential loop.
    let is_built_in = |(span, fact, _): &&(Span, Fact, f64)| {
        matches!(fact, Fact::Scalar { .. }) && !subject(sources.text(sources.original(*span))).1
    };
    let built_ins = Vec::from_iter(facts.iter().filter(is_built_in).map(|fact| fact.0));
    let overlaps = |a: &Span, b: &Span| a.file == b.file && a.start < b.end && b.start < a.end;
    let is_shown = |(span, fact, _): &(Span, Fact, f64)| match fact {
        Fact::Wide(_) | Fact::Check(_) if built_ins.contains(span) => false,
        Fact::Sort { .. } | Fact::Wide(_) | Fact::Power => true,
        Fact::Lanes { .. } => !sorts.contains(span),
        Fact::Strided { .. } | Fact::Columns { .. } if inside.iter().any(|part| overlaps(part, span)) => false,
        _ => !nests.contains(span) && !sorts.contains(span),
    };
    let decided = remarks.iter().map(|remark| (remark.span, Fact::Decided(remark.decision.clone()), 0.0));
    let mut by_span: BTreeMap<Span, Vec<(Fact, f64)>> = BTreeMap::new();
    for (span, fact, waste) in facts.into_iter().filter(is_shown).chain(decided) {
        let here = by_span.entry(span).or_default();
        let is_threads = fact == Fact::Decided(Decision::Threads);
        match here.iter_mut().find(|known| known.0 == fact || (is_threads && matches!(known.0, Fact::Lanes { .. }))) {
            Some(known) => known.1 += waste,
            None => here.push((fact, waste)),
        }
    }
    by_span.into_iter().flat_map(|(span, here)| here.into_iter().map(move |(fact, waste)| (span, fact, waste)))
}

/// What a sentence calls some code, and whether that is a `for` or a `while`.
fn subject(code: &str) -> (String, bool) {
    const LONGEST: usize = 40;
    let first = code.lines().next().unwrap_or_default();
    match first.split([' ', '(']).next() {
        Some("for" | "while") => ("this loop".into(), true),
        _ if first == code && first.chars().count() <= LONGEST => (format!("`{code}`"), false),
        _ => (format!("`{} ...`", String::from_iter(first.chars().take(LONGEST - 4)).trim_end()), false),
    }
}
