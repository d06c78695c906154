//! Source files, and places in them.

use std::io;
use std::path::Path;
use std::sync::LazyLock;

use crate::diagnostic::Diagnostic;
use crate::limits::SOURCE_BYTES;
use crate::prelude;

/// The user's files of one compilation. All compilations share those of the prelude.
#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<File>,
    /// A file that was translated from others, with the start of each of its pieces and where that came from.
    translation: Option<(FileId, Vec<(u32, Span)>)>,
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

/// What a file may start with. It is no part of the file's text.
pub const BYTE_ORDER_MARK: &str = "\u{feff}";

static PRELUDE: LazyLock<Vec<File>> =
    LazyLock::new(|| prelude::FILES.iter().map(|&(name, text)| File::new(name.into(), text.into())).collect());

impl File {
    fn new(name: String, text: String) -> File {
        let after_newlines = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        File { line_starts: [0].into_iter().chain(after_newlines).collect(), name, text }
    }
}

impl FileId {
    const FIRST_OF_PRELUDE: u32 = 1 << 31;

    pub(crate) fn of_prelude() -> impl Iterator<Item = FileId> {
        (FileId::FIRST_OF_PRELUDE..).take(prelude::FILES.len()).map(FileId)
    }

    pub(crate) fn is_prelude(self) -> bool {
        self.0 >= FileId::FIRST_OF_PRELUDE
    }
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    pub fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }
}

impl Sources {
    pub fn add(&mut self, name: String, text: String) -> FileId {
        self.files.push(File::new(name, text));
        FileId(self.files.len() as u32 - 1)
    }

    /// Adds what was read from `path`, or says why that is no source file.
    pub fn decode(&mut self, path: &Path, bytes: io::Result<Vec<u8>>) -> Result<FileId, Box<Diagnostic>> {
        let name = path.display().to_string();
        let mut refuse = |message: String| {
            let file = self.add(name.clone(), String::new());
            Err(Diagnostic::error(Span { file, start: 0, end: 0 }, message).into())
        };
        let bytes = match &bytes {
            Ok(bytes) if bytes.len() <= SOURCE_BYTES => bytes.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(bytes),
            Ok(_) => return refuse(format!("this file is past the limit of {} MiB", SOURCE_BYTES >> 20)),
            Err(error) => return refuse(format!("cannot read `{name}`: {error}")),
        };
        let file = self.add(name, String::from_utf8_lossy(bytes).into_owned());
        let Err(error) = str::from_utf8(bytes) else { return Ok(file) };
        let start = error.valid_up_to();
        let span = Span { file, start: start as u32, end: (start + char::REPLACEMENT_CHARACTER.len_utf8()) as u32 };
        let message = format!("this file is not UTF-8: it has the byte 0x{:02X} here", bytes[start]);
        Err(Diagnostic::error(span, message).help("save it as UTF-8").into())
    }

    /// Says that the next file to be added is made of these pieces, and gives its text.
    pub fn translate<'a>(&mut self, pieces: impl IntoIterator<Item = (&'a str, Span)>) -> String {
        let (mut text, mut origins) = (String::new(), Vec::new());
        for (piece, origin) in pieces {
            origins.push((text.len() as u32, origin));
            text += piece;
        }
        self.translation = Some((FileId(self.files.len() as u32), origins));
        text
    }

    /// The place that the user wrote. It is `span` itself, except in a translation.
    pub fn original(&self, span: Span) -> Span {
        let Some((_, pieces)) = self.translation.as_ref().filter(|(file, _)| *file == span.file) else { return span };
        // Part of a piece that was copied is the same part of its origin. Part of any other is all of that.
        let locate = |at: u32, inside: u32| {
            let index = pieces.partition_point(|&(start, _)| start <= inside).checked_sub(1)?;
            let (start, origin) = pieces[index];
            let end = pieces.get(index + 1).map_or(self.file(span.file).text.len() as u32, |next| next.0);
            let same = origin.start + (at - start);
            let is_copy = self.text(Span { start, end, ..span }) == self.text(origin);
            Some(if is_copy { Span { start: same, end: same, ..origin } } else { origin })
        };
        match (locate(span.start, span.start), locate(span.end, span.end.saturating_sub(1).max(span.start))) {
            (Some(first), Some(last)) if first.file == last.file && first.start <= last.end => first.to(last),
            (first, _) => first.unwrap_or(span),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.files.iter()
    }

    /// One of the user's files.
    pub fn find(&self, name: &str) -> Option<FileId> {
        self.files.iter().position(|file| file.name == name).map(|index| FileId(index as u32))
    }

    pub fn file(&self, id: FileId) -> &File {
        match id.0.checked_sub(FileId::FIRST_OF_PRELUDE) {
            Some(index) => &PRELUDE[index as usize],
            None => &self.files[id.0 as usize],
        }
    }

    pub fn text(&self, span: Span) -> &str {
        &self.file(span.file).text[span.start as usize..span.end as usize]
    }

    /// The text of a line of the file with this name, counting from 1.
    pub fn line(&self, name: &str, line: u32) -> Option<&str> {
        // A translation has a file for each function, in which the other lines are empty.
        let files = self.files.iter().filter(|file| file.name == name);
        let lines =
            files.filter_map(|file| file.text[*file.line_starts.get(line as usize - 1)? as usize..].lines().next());
        lines.max_by_key(|text| text.len())
    }

    /// The line and the column, in characters, where a span starts. Both count from 1.
    pub fn position(&self, span: Span) -> (u32, u32) {
        let file = self.file(span.file);
        let line = file.line_starts.partition_point(|&start| start <= span.start);
        let before = &file.text[file.line_starts[line - 1] as usize..span.start as usize];
        (line as u32, before.chars().count() as u32 + 1)
    }
}
