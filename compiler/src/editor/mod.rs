//! What an editor asks about a file, which may have errors. This knows no protocol, and reads files only by a function
//! that it is given.

mod complete;
mod hover;
mod names;
mod outline;
mod rename;
mod review;

use std::io;
use std::path::Path;

pub use self::complete::Completion;
pub use self::hover::Hover;
use self::names::{Mention, Names};
pub use self::outline::Item;
pub use self::rename::Uses;
pub use self::review::{Hint, Reviewer};
use crate::diagnostic::Diagnostic;
use crate::program::Program;
use crate::source::{Sources, Span};
use crate::syntax::{self, Token};

/// Gives a file's bytes: the editor's, if it has the file open.
pub type Read<'a> = &'a dyn Fn(&Path) -> io::Result<Vec<u8>>;

/// A file and its imports, parsed, with what each name means. It is cheap enough to make for every question.
pub struct Analysis {
    pub sources: Sources,
    program: Program,
    /// Those of syntax and of imports.
    errors: Vec<Diagnostic>,
    /// The file's top level.
    pub items: Vec<Item>,
    names: Names,
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Kernel,
    Helper,
    Constant,
    Parameter,
    Variable,
    Dimension,
    DType,
    Field,
    Module,
    Keyword,
}

impl Analysis {
    /// It fails only if the file cannot be read as text.
    pub fn new(path: &Path, read: Read) -> Result<Analysis, String> {
        let mut sources = Sources::default();
        let (program, errors) = Program::load_partly(&mut sources, path, &mut |path| read(path));
        let program = program.ok_or_else(|| errors[0].message.clone())?;
        let tokens = syntax::tokens(program.root(), &sources.file(program.root()).text);
        let items = outline::items(&tokens, &errors);
        let names = Names::new(&sources, &program, &items);
        Ok(Analysis { sources, program, errors, items, names })
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.sources.file(self.program.root()).name)
    }

    pub fn text(&self) -> &str {
        &self.sources.file(self.program.root()).text
    }

    /// Some bytes of the file.
    pub fn span(&self, start: u32, end: u32) -> Span {
        Span { file: self.program.root(), start, end }
    }

    /// Where the name at a byte is defined: for a kernel, each of its overloads.
    pub fn definitions(&self, at: u32) -> Vec<Span> {
        match self.mention(at).map(|mention| &mention.meaning) {
            Some(&names::Meaning::Defined(name, Role::Kernel)) => {
                self.program.overloads(name.file, self.sources.text(name)).map(|kernel| kernel.name.span).collect()
            }
            Some(&names::Meaning::Defined(name, _)) => vec![name],
            Some(&names::Meaning::File(file)) => vec![Span { file, start: 0, end: 0 }],
            _ => vec![],
        }
    }

    /// The name that has a byte in it, or ends there.
    fn mention(&self, at: u32) -> Option<&Mention> {
        self.names.at(self.span(at, at))
    }

    fn tokens(&self) -> Vec<Token<'_>> {
        syntax::tokens(self.program.root(), self.text())
    }
}
