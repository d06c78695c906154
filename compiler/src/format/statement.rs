//! A file as a list of statements and comments, one to a line.

use super::leaf::{self, Leaf};
use super::literal;
use crate::syntax::{Kind, Token};

pub struct Line {
    /// How many blocks lie around it.
    pub depth: usize,
    /// The blank lines above it.
    pub blanks: usize,
    pub content: Content,
    /// Its source, if a comment asks that it stay as it is.
    pub verbatim: Option<String>,
    /// So do the blank lines above it.
    pub is_off: bool,
}

pub enum Content {
    Comment(String),
    /// A simple statement, or a header up to its colon.
    Code(Vec<Leaf>),
}

impl Line {
    pub fn leaves(&self) -> &[Leaf] {
        if let Content::Code(leaves) = &self.content { leaves } else { &[] }
    }

    pub fn starts_with(&self, word: &str) -> bool {
        self.leaves().first().is_some_and(|first| first.is(word))
    }

    pub fn is_import(&self) -> bool {
        self.starts_with("from") || self.starts_with("import")
    }

    pub fn is_definition(&self) -> bool {
        leaf::is_function(self.leaves()) || self.starts_with("class")
    }
}

/// The text has no syntax error, and its lines end with LF.
pub fn lines(text: &str, tokens: &[Token]) -> Vec<Line> {
    let mut reader = Reader { text, at: 0, margins: vec![0], depth: 0, off: None, lines: Vec::new() };
    for line in tokens.split_inclusive(|token| token.kind == Kind::Newline) {
        let (marks, line) =
            line.split_at(line.iter().take_while(|it| matches!(it.kind, Kind::Indent | Kind::Dedent)).count());
        let dedents = marks.iter().filter(|mark| mark.kind == Kind::Dedent).count();
        reader.depth = reader.depth + marks.len() - 2 * dedents;
        reader.logical_line(line);
    }
    reader.lines
}

struct Reader<'a> {
    text: &'a str,
    /// The end of what has been read.
    at: usize,
    /// How far the source indents each block that is still open to comments.
    margins: Vec<usize>,
    depth: usize,
    /// The depth of a `# fmt: off`, until a `# fmt: on` or the end of its block.
    off: Option<usize>,
    lines: Vec<Line>,
}

impl<'a> Reader<'a> {
    /// What lies between the last token and this one, cut at the ends of lines.
    fn gap(&mut self, token: &Token) -> Vec<&'a str> {
        let gap = &self.text[self.at..token.span.start as usize];
        self.at = token.span.end as usize;
        gap.split('\n').collect()
    }

    /// `tokens` end with `Newline`, or are `End` alone.
    fn logical_line(&mut self, tokens: &[Token]) {
        let is_first = self.at == 0;
        let gap = self.gap(&tokens[0]);
        let mut blanks = 0;
        for row in gap.iter().skip(usize::from(!is_first)) {
            match comment(row) {
                Some(comment) => self.own_line(comment, row, std::mem::take(&mut blanks)),
                None => blanks += 1,
            }
        }
        if tokens[0].kind == Kind::End {
            return;
        }
        self.margins.truncate(self.depth);
        self.margins.push(margin(gap[gap.len() - 1]));
        let mut leaves = vec![Leaf::new(&tokens[0])];
        for token in &tokens[1..] {
            let gap = self.gap(token);
            let (after, above) = gap.split_at(if token.kind == Kind::Newline { gap.len() } else { 1 });
            leaves.last_mut().expect("a line has a token").after.extend(after.iter().copied().filter_map(comment));
            if token.kind != Kind::Newline {
                leaves.push(Leaf { above: above.iter().copied().filter_map(comment).collect(), ..Leaf::new(token) });
            }
        }
        // The last row of the gap is this line's own.
        let (depth, blanks, is_off) = (self.depth, blanks.saturating_sub(1), self.is_off(self.depth));
        let mut comments = leaves.iter().flat_map(|leaf| leaf.above.iter().chain(&leaf.after));
        if !is_off && !comments.any(|comment| matches!(directive(comment), Some("skip" | "off"))) {
            return self.statements(leaves, blanks);
        }
        let verbatim = Some(self.text[tokens[0].span.start as usize..self.at].trim_end().into());
        self.lines.push(Line { depth, blanks, content: Content::Code(leaves), verbatim, is_off });
    }

    /// Whether formatting is off for the next line, which lies at this depth.
    fn is_off(&mut self, depth: usize) -> bool {
        self.off = self.off.filter(|&off| off <= depth);
        self.off.is_some()
    }

    /// A comment below a block belongs to that block if it is indented as far.
    fn own_line(&mut self, comment: String, row: &str, blanks: usize) {
        while self.margins.len() > self.depth + 1 && self.margins.pop_if(|block| *block > margin(row)).is_some() {}
        let depth = self.depth.max(self.margins.len() - 1);
        let is_off = self.is_off(depth);
        match directive(&comment) {
            Some("off") if !is_off => self.off = Some(depth),
            Some("on") => self.off = None,
            _ => {}
        }
        let verbatim = row.find('#').filter(|_| is_off).map(|start| row[start..].trim_end().into());
        self.lines.push(Line { depth, blanks, content: Content::Comment(comment), verbatim, is_off });
    }

    /// Gives each statement of a logical line a line of its own.
    fn statements(&mut self, mut leaves: Vec<Leaf>, mut blanks: usize) {
        leaf::nest(&mut leaves);
        let mut is_header =
            leaf::is_function(&leaves) || leaves[0].is_any(&["class", "if", "elif", "else", "for", "while"]);
        let (mut depth, mut statement) = (self.depth, Vec::<Leaf>::new());
        let mut leaves = leaves.into_iter().peekable();
        while let Some(leaf) = leaves.next() {
            let (ends_header, is_separator) = (is_header && leaf.depth == 0 && leaf.is(":"), leaf.is(";"));
            match statement.last_mut() {
                Some(last) if is_separator => last.after.extend(leaf.after),
                _ => statement.push(leaf),
            }
            if ends_header || is_separator || leaves.peek().is_none() {
                self.push(std::mem::take(&mut statement), depth, std::mem::take(&mut blanks));
                depth += usize::from(ends_header);
                is_header = false;
            }
        }
    }

    fn push(&mut self, mut leaves: Vec<Leaf>, depth: usize, blanks: usize) {
        if let [only] = &mut leaves[..]
            && only.kind == Kind::String
        {
            only.text = literal::docstring(&only.text, depth);
        }
        self.lines.push(Line { depth, blanks, content: Content::Code(leaves), verbatim: None, is_off: false });
    }
}

fn margin(row: &str) -> usize {
    row.trim_start_matches('\x0c').chars().take_while(|c| matches!(c, ' ' | '\t')).count()
}

/// The comment in a part of a line that has no token.
fn comment(row: &str) -> Option<String> {
    let text = row.split_once('#')?.1.trim_end();
    let space = if text.starts_with(|c: char| !c.is_whitespace() && !"!:#'".contains(c)) { " " } else { "" };
    Some(format!("#{space}{text}"))
}

/// The word after `fmt:` in a comment, or in one of several on a line.
fn directive(comment: &str) -> Option<&str> {
    comment.split('#').find_map(|part| Some(part.trim().strip_prefix("fmt:")?.trim_start()))
}
