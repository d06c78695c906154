//! What the compiler says about a file as it is edited. A kernel is compiled again only when its text changes, or that
//! of something that it uses.

use std::collections::BTreeSet;

use kernelrt::DType;
use rustc_hash::FxHashMap;

use super::names::Meaning;
use super::{Analysis, Item};
use crate::diagnostic::{Diagnostic, Severity};
use crate::program::Program;
use crate::signature::{self, Export};
use crate::source::Span;
use crate::{array, check, driver};

/// A remark of the passes.
pub struct Hint {
    pub span: Span,
    pub text: String,
    /// The kernel and the signature of the loop that it is about.
    pub origin: String,
}

/// What is remembered of one file. One reviewer gives either diagnostics or hints.
#[derive(Default)]
pub struct Reviewer {
    /// The names and the texts of the files that it imported.
    imports: Vec<(String, String)>,
    /// By the name of a kernel.
    known: FxHashMap<String, Review>,
}

struct Review {
    /// The items that it depends on, each with where it was.
    items: Vec<(Span, String)>,
    found: Vec<Diagnostic>,
}

impl Reviewer {
    /// The errors and warnings of `kernelc check`. Beside a syntax error, it has also those of the other functions.
    pub fn diagnostics(&mut self, analysis: &Analysis) -> Vec<Diagnostic> {
        let (program, mut found) = (&analysis.program, Vec::new());
        let exports = signature::resolve(program, &mut found);
        check::check_constants(program, array::evaluate, &mut found);
        self.forget_outdated(analysis);
        for export in &exports {
            found.extend(self.review(analysis, export, || driver::each_loop_of(program, export, |_, _, _, _| {})));
        }
        found.retain(|diagnostic| !analysis.may_follow_from_syntax(diagnostic));
        found.extend(analysis.errors.iter().cloned());
        found.sort_by_key(|diagnostic| diagnostic.span);
        found.dedup_by(|a, b| a.span == b.span && a.message == b.message);
        found.into_iter().map(|diagnostic| analysis.bring_home(diagnostic)).collect()
    }

    /// What the passes did with the kernels that have lines in `range`, or call a helper that has.
    pub fn hints(&mut self, analysis: &Analysis, range: Span) -> Vec<Hint> {
        self.forget_outdated(analysis);
        let mut hints = Vec::new();
        for mut export in signature::resolve(&analysis.program, &mut Vec::new()) {
            let is_shown =
                |item: &Item| item.name.is_some() && item.span.start <= range.end && range.start <= item.span.end;
            if !analysis.needs(&export).any(is_shown) || analysis.needs(&export).any(|item| item.is_broken) {
                continue;
            }
            keep_typical_loops(&mut export);
            let found = self.review(analysis, &export, || remarks(&analysis.program, &export));
            let found = found.into_iter().filter(|it| it.severity != Severity::Error && it.span.file == range.file);
            hints.extend(found.map(|it| Hint { span: it.span, text: it.message, origin: it.notes.concat() }));
        }
        hints.sort_by_key(|hint| hint.span.start);
        hints
    }

    fn forget_outdated(&mut self, analysis: &Analysis) {
        let imports =
            Vec::from_iter(analysis.sources.files().skip(1).map(|file| (file.name.clone(), file.text.clone())));
        let names = BTreeSet::from_iter(analysis.program.kernels().iter().flat_map(|kernel| kernel.exported_names()));
        self.known.retain(|name, _| imports == self.imports && names.contains(name));
        self.imports = imports;
    }

    fn review(
        &mut self,
        analysis: &Analysis,
        export: &Export,
        compile: impl FnOnce() -> Vec<Diagnostic>,
    ) -> Vec<Diagnostic> {
        let items = Vec::from_iter(
            analysis.needs(export).map(|item| (item.span, analysis.sources.text(item.span).to_string())),
        );
        let found = self.known.remove(&export.name).and_then(|review| review.moved(&items)).unwrap_or_else(compile);
        // An error's help may depend on every name in the file.
        if found.iter().all(|diagnostic| diagnostic.severity != Severity::Error) {
            self.known.insert(export.name.clone(), Review { items, found: found.clone() });
        }
        found
    }
}

/// Leaves one loop of each overload: the first with float32, or else the first.
fn keep_typical_loops(export: &mut Export) {
    export.instances.sort_by_key(|it| (it.kernel.name.span, !it.dtypes.contains(&DType::Float32)));
    export.instances.dedup_by_key(|it| it.kernel.name.span);
}

/// Each as a warning whose note names its loop, or else the errors.
fn remarks(program: &Program, export: &Export) -> Vec<Diagnostic> {
    let mut remarks = Vec::new();
    let found = driver::each_loop_of(program, export, |_, instance, _, function| {
        let origin = format!("{}: {}", export.name, export.signature.text(&instance.dtypes));
        let own = driver::remarks(&array::simplify(function)).into_iter();
        remarks.extend(own.map(|it| Diagnostic::warning(it.span, it.decision.to_string()).note(&origin)));
    });
    if driver::has_errors(&found) {
        found.into_iter().filter(|it| it.severity == Severity::Error).collect()
    } else {
        remarks
    }
}

impl Review {
    /// What it found, at the places where its items are now, if they are the same.
    fn moved(mut self, items: &[(Span, String)]) -> Option<Vec<Diagnostic>> {
        if self.items.iter().map(|(_, text)| text).ne(items.iter().map(|(_, text)| text)) {
            return None;
        }
        for span in self.found.iter_mut().flat_map(Diagnostic::spans_mut).filter(|span| span.file == items[0].0.file) {
            let ((old, _), (new, _)) = self.items.iter().zip(items).find(|((old, _), _)| old.contains(*span))?;
            (span.start, span.end) = (span.start - old.start + new.start, span.end - old.start + new.start);
        }
        Some(self.found)
    }
}

impl Analysis {
    /// A kernel's overloads, what they use at any remove, and the imports.
    fn needs(&self, export: &Export) -> impl Iterator<Item = &Item> {
        let (mut pending, mut names) = (vec![self.sources.text(export.instances[0].kernel.name.span)], BTreeSet::new());
        let name = |item: &Item| item.name.map(|(name, _)| self.sources.text(name));
        let mut needed = BTreeSet::new();
        while let Some(next) = pending.pop() {
            if !names.insert(next) {
                continue;
            }
            for item in self.items.iter().filter(|item| name(item) == Some(next)) {
                needed.insert(item.span);
                pending.extend(self.names.within(item.span).iter().filter_map(|mention| match mention.meaning {
                    Meaning::Defined(name, _) if !item.span.contains(name) => Some(self.sources.text(name)),
                    _ => None,
                }));
            }
        }
        self.items.iter().filter(move |item| item.name.is_none() || needed.contains(&item.span))
    }

    /// The tree lacks the lines that have errors, so it may lack what another line needs.
    fn may_follow_from_syntax(&self, diagnostic: &Diagnostic) -> bool {
        let span = diagnostic.span;
        if span.file != self.program.root() {
            return self.errors.iter().any(|error| error.span.file == span.file);
        }
        let is_unknown =
            self.names.within(span).last().filter(|it| it.span.end == span.end && it.meaning == Meaning::Unknown);
        let may_define = |item: &Item, name: Span| {
            let is_import = item.name.is_none();
            let text = self.sources.text(item.name.map_or(item.span, |(name, _)| name));
            (item.is_broken || is_import && !self.errors.is_empty())
                && text.split([' ', ',', '(', ')', '\n', '\r']).any(|word| word == self.sources.text(name))
        };
        self.items.iter().any(|item| {
            item.is_broken && item.span.contains(span) || is_unknown.is_some_and(|it| may_define(item, it.span))
        })
    }

    /// Moves a diagnostic of an imported file to the call that led to it, or else to an import.
    fn bring_home(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let (root, there) = (self.program.root(), diagnostic.span);
        if there.file == root {
            return diagnostic;
        }
        let imports = || self.program.module().imports.iter().map(|import| import.module.span);
        let call = diagnostic.labels.iter().map(|(span, _)| *span).find(|span| span.file == root);
        let direct = imports().find(|&import| self.program.imported_file(import) == Some(there.file));
        let indirect = imports().find(|&import| self.program.imported_file(import).is_some());
        diagnostic.span = call.or(direct).or(indirect).unwrap_or(self.span(0, 0));
        diagnostic.labels.retain(|(span, _)| *span != diagnostic.span);
        diagnostic.labels.insert(0, (there, diagnostic.message.clone()));
        diagnostic.fix = None;
        diagnostic.note(format!("in {}:{}", self.sources.file(there.file).name, self.sources.position(there).0))
    }
}
