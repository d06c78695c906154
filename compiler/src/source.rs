//! Source files, and places in them.

/// Every file of one compilation.
#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<File>,
}

#[derive(Debug)]
pub struct File {
    /// The path as the user would write it.
    pub name: String,
    pub text: String,
    line_starts: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

/// A range of bytes in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

impl Sources {
    pub fn add(&mut self, name: String, text: String) -> FileId {
        let after_newlines = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let line_starts = [0].into_iter().chain(after_newlines).collect();
        self.files.push(File { name, text, line_starts });
        FileId(self.files.len() as u32 - 1)
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    pub fn text(&self, span: Span) -> &str {
        &self.file(span.file).text[span.start as usize..span.end as usize]
    }

    /// The text of a line of the file with this name, counting from 1.
    pub fn line(&self, name: &str, line: u32) -> Option<&str> {
        let file = self.files.iter().find(|file| file.name == name)?;
        file.text[*file.line_starts.get(line as usize - 1)? as usize..].lines().next()
    }

    /// The line and the column, in characters, where a span starts. Both count from 1.
    pub fn position(&self, span: Span) -> (u32, u32) {
        let file = self.file(span.file);
        let line = file.line_starts.partition_point(|&start| start <= span.start);
        let before = &file.text[file.line_starts[line - 1] as usize..span.start as usize];
        (line as u32, before.chars().count() as u32 + 1)
    }
}
