//! The type of what is under the pointer, and its documentation.

use std::collections::BTreeSet;

use kernelrt::DType;

use super::names::Meaning;
use super::{Analysis, Item, Role, outline};
use crate::check::{self, Builtin, Sighting};
use crate::source::{FileId, Span};
use crate::syntax::Token;
use crate::syntax::ast::{Constant, Kernel};
use crate::{array, signature, syntax};

pub struct Hover {
    /// What it is about.
    pub span: Span,
    /// Lines in the kernel language.
    pub code: Vec<String>,
    /// A built-in's Markdown.
    pub doc: String,
    /// The program's own docstring, which is plain text.
    pub docstring: String,
}

/// A hover checks no more loops than this, so that it comes at once.
const MOST_LOOPS: usize = 24;
/// An expression is shown beside its type if it is no longer than this.
const SHORT: usize = 48;

impl Analysis {
    /// A helper has types only where it is called, so `importers` are asked for if no kernel here calls it.
    pub fn hover(&self, at: u32, importers: impl Iterator<Item = Analysis>) -> Option<Hover> {
        let tokens = self.tokens();
        let under = tokens.iter().find(|token| token.span.start <= at && at < token.span.end && !token.text.is_empty());
        let mention = self.mention(at).filter(|it| under.is_none() || at < it.span.end);
        let place = mention.map(|mention| mention.span).or(under.map(|token| token.span))?;
        let mut hover = Hover { span: place, code: vec![], doc: String::new(), docstring: String::new() };
        let meaning = mention.map(|mention| &mention.meaning);
        if meaning.is_some_and(|meaning| self.declaration(meaning, &mut hover)) {
            return Some(hover).filter(|hover| !hover.code.is_empty());
        }
        let own = Some(self.types(place)).filter(|types| !types.is_empty());
        let types = own.or_else(|| self.types_in(importers, place)).unwrap_or_default();
        // A name has its own type or that of its call, never that of something larger.
        let is_about = |span: &Span| mention.is_none() || [place.end, call_end(&tokens, place)].contains(&span.end);
        if let Some(span) = types.iter().map(|it| it.0.0).min_by_key(|span| span.end - span.start).filter(is_about) {
            hover.span = self.span(span.start, span.end);
            hover.code.extend(self.lines(hover.span, types.iter().filter(|it| it.0.0 == span)));
        } else if let Some(&Meaning::Defined(name, Role::Constant | Role::Parameter)) = meaning {
            // The checker does not evaluate a keyword or a size in a header.
            hover.code = self.lines(place, self.types(name).iter().filter(|it| it.0.0 == name));
            hover.code.extend(self.kernel_parameter(name));
        }
        Some(hover).filter(|hover| !hover.code.is_empty())
    }

    /// Adds what is known of a name without the checker, and says whether that is all.
    fn declaration(&self, meaning: &Meaning, hover: &mut Hover) -> bool {
        let word = self.sources.text(hover.span);
        let kernels = self.program.kernels().iter();
        let (code, is_all) = match *meaning {
            Meaning::Defined(name, Role::Kernel | Role::Helper) => {
                let is_own = |(own, role): (Span, Role)| {
                    own == name
                        || role == Role::Kernel
                            && *meaning == Meaning::Defined(name, role)
                            && self.sources.text(own) == self.sources.text(name)
                };
                for item in self.items_of(name.file).into_iter().filter(|item| item.name.is_some_and(is_own)) {
                    hover.code.push(self.sources.text(item.header).into());
                    hover.docstring = [&*hover.docstring, &item.doc].join("\n\n").trim().into();
                }
                (None, self.items.iter().any(|item| item.name.is_some_and(|(name, _)| name == hover.span)))
            }
            Meaning::Defined(_, Role::Dimension) => (Some(format!("{word}: int  # a core dimension")), true),
            Meaning::Defined(name, Role::DType) => {
                let variable = kernels.flat_map(|kernel| &kernel.variables).find(|it| it.name.span == name);
                (
                    variable.and_then(|it| it.choices.last()).map(|last| self.sources.text(name.to(last.span)).into()),
                    true,
                )
            }
            Meaning::DTypes => {
                let dtypes = Vec::from_iter(signature::dtypes_named(word).map(|dtype| dtype.name()));
                ((!dtypes.is_empty()).then(|| dtypes.join(" | ")), true)
            }
            Meaning::File(file) => (Some(format!("# {}", self.sources.file(file).name)), true),
            Meaning::Library(ref name) if DType::from_name(name).is_some() && Builtin::find(name).is_none() => {
                (Some(format!("{name}  # a dtype")), true)
            }
            Meaning::Library(_) | Meaning::Member => {
                let builtin =
                    if let Meaning::Library(name) = meaning { Builtin::find(name) } else { Builtin::find_member(word) };
                hover.doc = builtin.map(Builtin::doc).unwrap_or_default().into();
                (builtin.filter(|it| it.is_function()).map(Builtin::signature), false)
            }
            _ => (None, false),
        };
        hover.code.extend(code);
        is_all
    }

    fn items_of(&self, file: FileId) -> Vec<Item> {
        outline::items(&syntax::tokens(file, &self.sources.file(file).text), &[])
    }

    /// As the header has it.
    fn kernel_parameter(&self, name: Span) -> Option<String> {
        let kernels = self.program.modules().flat_map(|(_, module)| &module.kernels);
        let parameter = kernels.flat_map(|kernel| &kernel.parameters).find(|it| it.name.span == name)?;
        Some(self.sources.text(name.to(parameter.shape.span)).into())
    }

    fn types_in(&self, mut importers: impl Iterator<Item = Analysis>, place: Span) -> Option<Vec<(Sighting, String)>> {
        let item = self.items.iter().find(|item| item.span.contains(place))?;
        item.name.filter(|(_, role)| *role == Role::Helper)?;
        importers.find_map(|importer| {
            let file = importer.sources.find(&self.sources.file(place.file).name)?;
            Some(importer.types(Span { file, ..place })).filter(|types| !types.is_empty())
        })
    }

    /// The expressions around a place with their types, each with the choice of dtypes that gives it.
    fn types(&self, place: Span) -> Vec<(Sighting, String)> {
        let (kernels, constants) = self.reaching(place);
        let exports = kernels.into_iter().flat_map(|it| signature::resolve_these(&self.program, [it], &mut Vec::new()));
        let mut found = Vec::new();
        for constant in constants.into_iter().take(MOST_LOOPS) {
            let sightings = check::observe_constant(&self.program, constant, array::evaluate, place);
            found.extend(sightings.into_iter().map(|sighting| (sighting, String::new())));
        }
        let exports = Vec::from_iter(exports.take(MOST_LOOPS));
        let loops = exports.iter().flat_map(|export| export.instances.iter().map(move |instance| (export, instance)));
        for (export, instance) in loops.take(MOST_LOOPS) {
            let choice =
                Vec::from_iter(instance.variables.iter().map(|(name, dtype)| format!("{name} = {dtype}"))).join(", ");
            let is_inside =
                self.items.iter().any(|it| it.span.contains(place) && it.span.contains(instance.kernel.name.span));
            let case = if is_inside { choice } else { format!("in {} {choice}", export.name).trim_end().into() };
            let sightings = check::observe_kernel(&self.program, &export.signature, instance, array::evaluate, place);
            found.extend(sightings.into_iter().map(|sighting| (sighting, case.clone())));
        }
        found
    }

    /// The kernel or the constant that has a place in it, or else those that may call the helper that has.
    fn reaching(&self, place: Span) -> (Vec<&Kernel>, Vec<&Constant>) {
        let items = self.program.modules().flat_map(|(file, _)| self.items_of(file));
        let items = Vec::from_iter(items.filter_map(|item| Some((item.span, item.name?))));
        let (mut pending, mut reached) = (vec![place], BTreeSet::new());
        while let Some(place) = pending.pop() {
            let Some(&(_, (name, role))) = items.iter().find(|(span, _)| span.contains(place)) else { continue };
            if reached.insert(name)
                && (role == Role::Helper || role == Role::Kernel && name.file != self.program.root())
            {
                let uses = self.names.mentions.iter().filter(|it| it.meaning == Meaning::Defined(name, role));
                pending.extend(uses.map(|mention| mention.span));
            }
        }
        let kernels = self.program.kernels().iter().filter(|it| reached.contains(&it.name.span));
        let constants = self.program.modules().flat_map(|(_, module)| &module.constants);
        (kernels.collect(), constants.filter(|it| reached.contains(&it.name.span)).collect())
    }

    /// A line for each type. If there are several, each says when it holds.
    fn lines<'t>(&self, span: Span, types: impl Iterator<Item = &'t (Sighting, String)>) -> Vec<String> {
        let mut kinds: Vec<(&str, Vec<&str>)> = Vec::new();
        for ((_, kind), case) in types {
            match kinds.iter_mut().find(|(known, _)| known == kind) {
                Some((_, cases)) => cases.extend(Some(&**case).filter(|case| !cases.contains(case))),
                None => kinds.push((kind, vec![case])),
            }
        }
        let text = self.sources.text(span);
        let subject = if text.len() <= SHORT && !text.contains('\n') { format!("{text}: ") } else { String::new() };
        let line = |(kind, cases): &(&str, Vec<&str>)| match cases[..] {
            _ if kinds.len() == 1 => format!("{subject}{}", kind.trim_end_matches(&format!(" = {text}"))),
            [""] => format!("{subject}{kind}"),
            [_] | [_, _] => format!("{subject}{kind}  # {}", cases.join("; ")),
            _ => format!("{subject}{kind}  # {}; and {} more", cases[0], cases.len() - 1),
        };
        kinds.iter().map(line).collect()
    }
}

/// Where the parentheses after a name end, or the name if it has none.
fn call_end(tokens: &[Token], name: Span) -> u32 {
    let (after, mut depth) = (&tokens[tokens.partition_point(|token| token.span.start < name.end)..], 0);
    let last = after.iter().find(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth <= 0
    });
    last.filter(|_| after[0].is("(")).map_or(name.end, |last| last.span.end)
}
