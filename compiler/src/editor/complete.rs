//! The names that can stand at a place. The editor narrows them to what has been typed.

use std::collections::BTreeSet;

use kernelrt::DType;

use super::names::Meaning;
use super::{Analysis, Read, Role};
use crate::check::Builtin;
use crate::program;
use crate::signature::SETS;
use crate::source::FileId;
use crate::syntax::{Kind, Token};

pub struct Completion {
    pub name: String,
    pub role: Role,
    pub builtin: Option<&'static Builtin>,
}

const TOP_LEVEL: &str = "kernel def class from import";
const IN_BODIES: &str =
    "False None True and assert break continue def elif else for if in is lambda not or pass raise return while";

impl Analysis {
    /// The nearest scope's come first.
    pub fn completions(&self, at: u32, read: Read) -> Vec<Completion> {
        let tokens = self.tokens();
        let before = &tokens[..tokens.partition_point(|token| token.span.start < at)];
        let last = before.iter().rfind(|token| !token.text.is_empty());
        let gap = self.text().get(last.map_or(0, |it| it.span.end as usize)..at as usize).unwrap_or_default();
        let touched = last.filter(|token| at <= token.span.end);
        let in_comment = gap.rsplit('\n').next().is_some_and(|row| row.contains('#'));
        if in_comment || touched.is_some_and(|it| matches!(it.kind, Kind::String | Kind::Number) || it.is("...")) {
            return vec![];
        }
        let line = before.rsplit(|token| token.kind == Kind::Newline).next().unwrap_or_default();
        let mut line = Vec::from_iter(line.iter().filter(|token| !token.text.is_empty()));
        let start = line.pop_if(|it| at <= it.span.end && it.kind != Kind::Symbol).map_or(at, |word| word.span.start);
        let starts_row = self.text()[..start as usize].chars().next_back().is_none_or(|c| c == '\n');
        let mut all = match &line[..] {
            [] if starts_row => words(TOP_LEVEL.split(' '), Role::Keyword),
            [first, rest @ ..] if first.is("from") || first.is("import") => self.importable(rest, read),
            [owner @ .., dot] if dot.is(".") => self.attributes(owner),
            [only] if ["kernel", "def", "class"].contains(&only.text) => vec![],
            [first, name, ..] if first.is("kernel") && name.kind == Kind::Name => in_header(&line),
            _ => {
                let variables = self.names.variables(self.span(at, at));
                let variables =
                    variables.map(|(name, &(_, role))| Completion { name: name.clone(), role, builtin: None });
                let rest =
                    [self.defined_in(self.program.root()), library(""), words(IN_BODIES.split(' '), Role::Keyword)];
                variables.chain(rest.into_iter().flatten()).collect()
            }
        };
        let mut seen = BTreeSet::new();
        all.retain(|completion| seen.insert(completion.name.clone()));
        all
    }

    /// What follows `from module import`. The line does not parse yet, so the program lacks that file.
    fn importable(&self, line: &[&Token], read: Read) -> Vec<Completion> {
        let Some(end) = line.iter().position(|token| token.is("import")) else { return vec![] };
        let module: String = line[..end].iter().map(|token| token.text).collect();
        let path = program::module_path(self.path(), &module);
        Analysis::new(&path, read).map(|other| other.defined_in(other.program.root())).unwrap_or_default()
    }

    /// What follows a dot.
    fn attributes(&self, owner: &[&Token]) -> Vec<Completion> {
        match self.dotted(owner) {
            Meaning::File(file) => self.defined_in(file),
            Meaning::Library(module) if !Builtin::find(&module).is_some_and(Builtin::is_function) => library(&module),
            _ => Builtin::all().filter_map(|builtin| Some(built_in(builtin.member_name()?, builtin))).collect(),
        }
    }

    /// What some tokens end with, if that is a name with any attributes.
    fn dotted(&self, tokens: &[&Token]) -> Meaning {
        match tokens {
            [owner @ .., dot, name] if dot.is(".") => self.dotted(owner).attribute(&self.program, name.text),
            [.., name] => self.names.lookup(&self.program, name.span, name.text),
            [] => Meaning::Unknown,
        }
    }

    fn defined_in(&self, file: FileId) -> Vec<Completion> {
        let modules = self.program.modules().filter(|(own, _)| *own == file);
        let kernels = modules.flat_map(|(_, module)| &module.kernels).map(|kernel| &*kernel.name.text);
        let completion = |name: &str| {
            let meaning = Meaning::File(file).attribute(&self.program, name);
            let role = if let Meaning::Defined(_, role) = meaning { role } else { Role::Module };
            Completion { name: name.into(), role, builtin: None }
        };
        self.program.names(file).chain(kernels).map(completion).collect()
    }
}

/// A header seldom parses while it is typed, so its dimensions and type variables are found by their capitals.
fn in_header(line: &[&Token]) -> Vec<Completion> {
    let own = line[2..].iter().map(|token| token.text).filter(|text| text.starts_with(char::is_uppercase));
    let in_variables = !line.iter().any(|token| token.is("("));
    let dtypes = words(DType::ALL.map(DType::name), Role::DType);
    let parts = match in_variables {
        true => vec![words(SETS, Role::DType), dtypes],
        false => vec![words(own, Role::Dimension), dtypes, words(["inout"], Role::Keyword)],
    };
    parts.into_iter().flatten().collect()
}

/// The built-ins of a module like `linalg`, or those that need no prefix.
fn library(module: &str) -> Vec<Completion> {
    let prefix = if module.is_empty() { String::new() } else { format!("{module}.") };
    let names = Builtin::all().flat_map(|builtin| builtin.names().map(move |name| (name, builtin)));
    let own = names.filter_map(|(name, builtin)| Some((name.strip_prefix(&prefix)?, builtin)));
    let own = own.filter(|(name, _)| !name.contains('.')).map(|(name, builtin)| built_in(name, builtin));
    own.chain(words(DType::ALL.map(DType::name).into_iter().filter(|_| module.is_empty()), Role::DType)).collect()
}

fn built_in(name: &str, builtin: &'static Builtin) -> Completion {
    let role = if builtin.is_function() { Role::Helper } else { Role::Constant };
    Completion { name: name.into(), role, builtin: Some(builtin) }
}

fn words<'w>(names: impl IntoIterator<Item = &'w str>, role: Role) -> Vec<Completion> {
    names.into_iter().map(|name| Completion { name: name.into(), role, builtin: None }).collect()
}
