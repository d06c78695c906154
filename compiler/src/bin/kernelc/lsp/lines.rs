//! Bytes of a text, and the protocol's positions: lines end with LF, CRLF or CR, and columns count UTF-16 units.

use gen_lsp_types::{Position, Range};
use kernelc::{BYTE_ORDER_MARK, Span};

pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
    /// The bytes at the start that the compiler's spans do not count.
    mark: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Lines<'a> {
        let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).filter(|&at| !text[at..].starts_with("\r\n"));
        let mark = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        Lines { text, starts: [0].into_iter().chain(ends.map(|at| at + 1)).collect(), mark }
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub fn byte(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() };
        let line = self.text[start..].split(['\n', '\r']).next().unwrap_or_default();
        let mut units = 0;
        let past = line.char_indices().find(|(_, c)| {
            units += c.len_utf16();
            units > position.character as usize
        });
        start + past.map_or(line.len(), |(at, _)| at)
    }

    /// The same as the compiler counts it.
    pub fn offset(&self, position: Position) -> u32 {
        self.byte(position).saturating_sub(self.mark) as u32
    }

    pub fn position(&self, byte: usize) -> Position {
        let line = self.starts.partition_point(|&start| start <= byte) - 1;
        Position::new(line as u32, self.text[self.starts[line]..byte].encode_utf16().count() as u32)
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start as usize + self.mark), self.position(span.end as usize + self.mark))
    }
}
