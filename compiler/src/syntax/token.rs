//! What the lexer gives the parser.

use crate::source::Span;

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// This includes `kernel`, `inout` and `var`, which are special only where they stand.
    Name,
    Keyword,
    Symbol,
    Number,
    String,
    /// The end of a logical line.
    Newline,
    Indent,
    Dedent,
    /// Marks a logical line whose error the lexer has reported.
    Invalid,
    End,
}

/// Python's reserved words, including those that kernels have no use for.
pub const KEYWORDS: [&str; 35] = [
    "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del",
    "elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda", "nonlocal",
    "not", "or", "pass", "raise", "return", "try", "while", "with", "yield",
];

/// Longest first. Some are here only so that the parser can say what to write instead.
pub const SYMBOLS: [&str; 52] = [
    "...", "**=", "//=", "<<=", ">>=", "->", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+=", "-=", "*=", "/=",
    "%=", "@=", "&=", "|=", "^=", ":=", "&&", "||", "<>", "(", ")", "[", "]", "{", "}", ",", ":", ";", ".", "=", "+",
    "-", "*", "/", "%", "@", "&", "|", "^", "~", "<", ">", "?", "!",
];

impl Token<'_> {
    /// Whether this is the given symbol or word.
    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    /// How an error message refers to it.
    pub fn describe(&self) -> String {
        match self.kind {
            Kind::Name | Kind::Symbol if self.text.len() <= 40 => format!("`{}`", self.text),
            Kind::Keyword => format!("the keyword `{}`", self.text),
            Kind::Name | Kind::Symbol => "a name".into(),
            Kind::Number => "a number".into(),
            Kind::String => "a string".into(),
            Kind::Newline | Kind::Invalid => "the end of the line".into(),
            Kind::Indent => "an indented line".into(),
            Kind::Dedent => "the end of the block".into(),
            Kind::End => "the end of the file".into(),
        }
    }
}
