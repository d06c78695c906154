//! The uses of a name in every file, and whether it can have another.

use std::path::{Path, PathBuf};

use super::names::Meaning;
use super::{Analysis, Read, Role};
use crate::source::Span;
use crate::syntax::{self, Kind};

/// Places in one file, which is the root of the analysis.
pub struct Uses {
    pub analysis: Analysis,
    pub spans: Vec<Span>,
}

impl Analysis {
    /// The mentions in this file of what the name at a byte means.
    pub fn highlights(&self, at: u32) -> Vec<Span> {
        self.defined(at).map(|(name, _)| self.uses(&self.sources.file(name.file).name, name)).unwrap_or_default()
    }

    /// The same in this file, in the one that defines it, and in those of `others` that import it.
    pub fn references(&self, at: u32, others: impl FnOnce() -> Vec<PathBuf>, read: Read) -> Vec<Uses> {
        let Some((name, role)) = self.defined(at) else { return vec![] };
        let home = &self.sources.file(name.file).name;
        let mut paths = vec![self.path().to_owned(), home.into()];
        if !matches!(role, Role::Variable | Role::Dimension | Role::DType) {
            let imports =
                |path: &PathBuf| read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains("import"));
            paths.extend(others().into_iter().filter(imports));
        }
        paths.sort();
        paths.dedup();
        let analyses = paths.iter().filter_map(|path| Analysis::new(path, read).ok());
        let uses = analyses.map(|analysis| Uses { spans: analysis.uses(home, name), analysis });
        uses.filter(|uses| !uses.spans.is_empty()).collect()
    }

    /// The name at a byte, if it can be renamed.
    pub fn renameable(&self, at: u32) -> Result<Span, String> {
        let mention = self.mention(at).ok_or("there is no name here")?;
        let reason = match mention.meaning {
            Meaning::Defined(_, Role::Field) | Meaning::Member => "it is an attribute",
            Meaning::Defined(..) => return Ok(mention.span),
            Meaning::File(_) => "it names a file",
            Meaning::Library(_) | Meaning::DTypes => "it is built in",
            Meaning::Unknown => "its definition is not known",
        };
        Err(format!("`{}` cannot be renamed, because {reason}", self.sources.text(mention.span)))
    }

    /// The places that get the new name. It is refused if any name in those files would then mean something else.
    pub fn rename(
        &self,
        at: u32,
        new: &str,
        others: impl FnOnce() -> Vec<PathBuf>,
        read: Read,
    ) -> Result<Vec<Uses>, String> {
        let old = self.sources.text(self.renameable(at)?);
        let first = syntax::tokens(self.program.root(), new)[0];
        if first.kind != Kind::Name || first.text != new {
            return Err(format!("`{new}` is not a name"));
        }
        let mut all = self.references(at, others, read);
        // What an import calls by another name keeps that.
        let spelling = syntax::normalised(old);
        all.iter_mut().for_each(|Uses { analysis, spans }| {
            spans.retain(|&it| syntax::normalised(analysis.sources.text(it)) == spelling)
        });
        let edited = |path: &Path| match all.iter().find(|uses| uses.analysis.path() == path) {
            Some(uses) => Ok(uses.replaced(new).into_bytes()),
            None => read(path),
        };
        for Uses { analysis, .. } in &all {
            let after = Analysis::new(analysis.path(), &edited)?;
            if after.errors.len() > analysis.errors.len() || after.bindings() != analysis.bindings() {
                return Err(format!("`{new}` already has a meaning in {}", analysis.path().display()));
            }
        }
        all.retain(|uses| !uses.spans.is_empty());
        Ok(all)
    }

    fn defined(&self, at: u32) -> Option<(Span, Role)> {
        if let Meaning::Defined(name, role) = self.mention(at)?.meaning { Some((name, role)) } else { None }
    }

    /// Each analysis numbers its files in its own way, so the definition's file is given by name.
    fn uses(&self, file: &str, definition: Span) -> Vec<Span> {
        let definition = self.sources.find(file).map(|file| Span { file, ..definition });
        let all = self.names.within(self.span(0, u32::MAX)).iter();
        all.filter(|it| matches!(it.meaning, Meaning::Defined(name, _) if Some(name) == definition))
            .map(|it| it.span)
            .collect()
    }

    /// For each mention, which mention defines it.
    fn bindings(&self) -> Vec<Option<usize>> {
        let mentions = &self.names.mentions;
        let definition = |meaning: &Meaning| match meaning {
            Meaning::Defined(name, _) => mentions.binary_search_by_key(name, |mention| mention.span).ok(),
            _ => None,
        };
        mentions.iter().map(|mention| definition(&mention.meaning)).collect()
    }
}

impl Uses {
    fn replaced(&self, new: &str) -> String {
        let mut text = self.analysis.text().to_string();
        self.spans.iter().rev().for_each(|span| text.replace_range(span.start as usize..span.end as usize, new));
        text
    }
}
