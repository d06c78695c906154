//! What each name in a program means, by Python's scopes.

mod walk;

use std::collections::BTreeMap;

use super::{Item, Role};
use crate::check::Builtin;
use crate::program::{self, Program};
use crate::source::{FileId, Sources, Span};
use crate::syntax::{self, Kind};

#[derive(Default)]
pub struct Names {
    /// In order, in all the program's files. Definitions are among them.
    pub mentions: Vec<Mention>,
    /// Each before those inside it.
    scopes: Vec<Scope>,
}

pub struct Mention {
    pub span: Span,
    pub meaning: Meaning,
}

#[derive(Clone, PartialEq)]
pub enum Meaning {
    /// By the name where it is first bound.
    Defined(Span, Role),
    File(FileId),
    /// A name in the table of built-ins, like `linalg.solve`, or the start of some. NumPy itself has the empty one.
    Library(String),
    /// An attribute of a value.
    Member,
    /// A dtype or a set of them, in a kernel's header.
    DTypes,
    Unknown,
}

/// A function or a comprehension.
struct Scope {
    span: Span,
    names: BTreeMap<String, (Span, Role)>,
}

impl Names {
    pub fn new(sources: &Sources, program: &Program, items: &[Item]) -> Names {
        let mut names = Names::default();
        for (file, module) in program.modules() {
            let tokens = syntax::tokens(file, &sources.file(file).text);
            walk::module(&mut names, program, module, &tokens);
            if file == program.root() {
                names.add_loose(program, &tokens, items);
            }
        }
        names.mentions.sort_by_key(|mention| mention.span);
        names.mentions.dedup_by_key(|mention| mention.span);
        names
    }

    /// Resolves by their place the names that the tree lacks: those of broken lines, and of type hints.
    fn add_loose(&mut self, program: &Program, tokens: &[syntax::Token], items: &[Item]) {
        self.mentions.sort_by_key(|mention| mention.span);
        let mut loose = Vec::new();
        for (at, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Name) {
            let (previous, next) = (tokens[..at].last().map_or("", |token| token.text), &tokens[at + 1]);
            let is_keyword =
                next.kind == Kind::Name && token.is("kernel") || next.is("=") && ["(", ","].contains(&previous);
            let is_broken = || items.iter().any(|item| item.is_broken && item.span.contains(token.span));
            let is_hint = [":", "->"].contains(&previous) && !token.is("inout") && !next.is("...");
            if self.at(token.span).is_none() && !is_keyword && (is_hint || is_broken()) {
                let meaning =
                    if previous == "." { Meaning::Member } else { self.lookup(program, token.span, token.text) };
                loose.push(Mention { span: token.span, meaning });
            }
        }
        self.mentions.extend(loose);
    }

    pub fn at(&self, place: Span) -> Option<&Mention> {
        let after = self.mentions.partition_point(|it| (it.span.file, it.span.start) <= (place.file, place.start));
        self.mentions[..after].last().filter(|mention| mention.span.contains(place))
    }

    pub fn within(&self, span: Span) -> &[Mention] {
        let before = |at: u32| self.mentions.partition_point(|it| (it.span.file, it.span.start) < (span.file, at));
        &self.mentions[before(span.start)..before(span.end)]
    }

    /// The variables that can be named at a place, the innermost first.
    pub fn variables(&self, place: Span) -> impl Iterator<Item = (&String, &(Span, Role))> {
        self.scopes.iter().rev().filter(move |scope| scope.span.contains(place)).flat_map(|scope| &scope.names)
    }

    pub fn lookup(&self, program: &Program, place: Span, name: &str) -> Meaning {
        let variable = self.variables(place).find(|(own, _)| *own == name);
        variable.map_or_else(
            || Meaning::global(program, place.file, name),
            |(_, &(span, role))| Meaning::Defined(span, role),
        )
    }
}

impl Meaning {
    /// What a name means outside every function. A built-in comes before a kernel, as in the checker.
    fn global(program: &Program, file: FileId, name: &str) -> Meaning {
        match program.lookup(file, name) {
            None if Builtin::find(name).is_some() || kernelrt::DType::from_name(name).is_some() => {
                Meaning::Library(name.into())
            }
            _ => Meaning::File(file).attribute(program, name),
        }
    }

    pub fn attribute(&self, program: &Program, name: &str) -> Meaning {
        let kernel = |kernel: &syntax::ast::Kernel| Meaning::Defined(kernel.name.span, Role::Kernel);
        match self {
            &Meaning::File(file) => match program.lookup(file, name) {
                Some(program::Item::Helper(helper)) => Meaning::Defined(helper.name.span, Role::Helper),
                Some(program::Item::Constant(constant)) => Meaning::Defined(constant.name.span, Role::Constant),
                Some(program::Item::Kernel(first)) => kernel(first),
                Some(program::Item::File(file)) => Meaning::File(file),
                Some(program::Item::Python(path)) => path
                    .split('.')
                    .skip(1)
                    .fold(Meaning::Library(String::new()), |module, name| module.attribute(program, name)),
                None => program.overloads(file, name).next().map_or(Meaning::Unknown, kernel),
            },
            Meaning::Library(module) => {
                let path = if module.is_empty() { name.into() } else { format!("{module}.{name}") };
                let mut all = Builtin::all().flat_map(Builtin::names).chain(kernelrt::DType::ALL.map(|it| it.name()));
                // The table leaves out modules like `scipy.special`, whose names need no prefix.
                let is_known = all.any(|known| {
                    known.strip_prefix(&path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
                });
                Meaning::Library(if is_known { path } else { String::new() })
            }
            _ => Meaning::Member,
        }
    }
}
