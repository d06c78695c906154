//! Text to tokens, with Python's rules for lines and indentation.

use unicode_ident::{is_xid_continue, is_xid_start};

use super::token::{KEYWORDS, Kind, SYMBOLS, Token};
use crate::diagnostic::{Diagnostic, MOST_ERRORS};
use crate::limits::NESTING;
use crate::source::{FileId, Span};

/// Every logical line ends with `Newline`, every `Indent` has its `Dedent`, and `End` comes last. A line that has an
/// error has `Invalid` before its `Newline`. In any other, brackets balance.
pub fn lex(file: FileId, text: &str) -> (Vec<Token<'_>>, Vec<Diagnostic>) {
    let mut lexer = Lexer { file, text, at: 0, tokens: vec![], indents: vec![], brackets: vec![], errors: vec![] };
    while let Some(indent) = lexer.next_line() {
        if lexer.errors.len() >= MOST_ERRORS || !lexer.indent(indent) {
            break;
        }
        lexer.logical_line();
    }
    for _ in 0..lexer.indents.len() {
        lexer.mark(Kind::Dedent);
    }
    lexer.mark(Kind::End);
    (lexer.tokens, lexer.errors)
}

/// Leaves only `Invalid` and `Newline` of each line that has an error.
pub fn without_invalid_lines(tokens: Vec<Token<'_>>) -> Vec<Token<'_>> {
    let mut kept: Vec<Token> = Vec::with_capacity(tokens.len());
    for token in tokens {
        while token.kind == Kind::Invalid && kept.pop_if(|last| !last.text.is_empty()).is_some() {}
        kept.push(token);
    }
    kept
}

struct Lexer<'a> {
    file: FileId,
    text: &'a str,
    at: usize,
    tokens: Vec<Token<'a>>,
    /// The indentation of each open block.
    indents: Vec<&'a str>,
    brackets: Vec<Token<'a>>,
    errors: Vec<Diagnostic>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn span_from(&self, start: usize) -> Span {
        Span { file: self.file, start: start as u32, end: self.at as u32 }
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn eat_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !wanted(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn eat_char(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|c| self.at += c.len_utf8())
    }

    fn eat_line_end(&mut self) -> bool {
        self.eat("\n") || self.eat("\r\n")
    }

    fn skip_blanks(&mut self) {
        self.eat_while(|c| matches!(c, ' ' | '\t' | '\x0c'));
        if self.eat("#") {
            self.eat_while(|c| !matches!(c, '\n' | '\r'));
        }
    }

    /// Adds a token that has no text.
    fn mark(&mut self, kind: Kind) {
        self.tokens.push(Token { kind, text: "", span: self.span_from(self.at) });
    }

    /// Moves to the first token of the next line that has one, and gives that line's indentation.
    fn next_line(&mut self) -> Option<&'a str> {
        loop {
            self.eat_while(|c| c == '\x0c');
            let indent = self.eat_while(|c| matches!(c, ' ' | '\t'));
            self.skip_blanks();
            if !self.eat_line_end() {
                return (!self.rest().is_empty()).then_some(indent);
            }
        }
    }

    /// Opens or closes blocks. Gives false past the limit on nesting.
    fn indent(&mut self, indent: &'a str) -> bool {
        let span = self.span_from(self.at - indent.len());
        let current = self.indents.last().copied().unwrap_or("");
        if indent.len() > current.len() && indent.starts_with(current) {
            // A function's body is not itself a nested block.
            if self.indents.len() > NESTING {
                let message = format!("blocks are nested past the limit of {NESTING}");
                self.errors.push(Diagnostic::error(self.span_from(self.at), message));
                self.mark(Kind::Invalid);
                self.mark(Kind::Newline);
                return false;
            }
            self.indents.push(indent);
            self.mark(Kind::Indent);
        } else if !current.starts_with(indent) {
            let error = Diagnostic::error(span, "tabs and spaces are mixed in this block's indentation");
            self.errors.push(error.help("indent every line of a block with the same characters"));
        } else if indent.is_empty() || self.indents.contains(&indent) {
            while self.indents.pop_if(|open| open.len() > indent.len()).is_some() {
                self.mark(Kind::Dedent);
            }
        } else {
            self.errors.push(Diagnostic::error(span, "this indentation matches no enclosing block"));
        }
        true
    }

    fn logical_line(&mut self) {
        let mut error = None;
        let end = loop {
            self.skip_blanks();
            let here = self.span_from(self.at);
            if self.rest().is_empty() {
                break here;
            } else if self.eat_line_end() {
                if self.brackets.is_empty() || starts_statement(self.rest()) {
                    break here;
                }
            } else if !(self.eat("\\\n") || self.eat("\\\r\n")) {
                error = error.or(self.token().err());
            }
        };
        if let Some(open) = self.brackets.last() {
            error
                .get_or_insert(Box::new(Diagnostic::error(open.span, format!("this `{}` is never closed", open.text))));
            self.brackets.clear();
        }
        if let Some(error) = error {
            self.tokens.push(Token { kind: Kind::Invalid, text: "", span: error.span });
            self.errors.push(*error);
        }
        self.tokens.push(Token { kind: Kind::Newline, text: "", span: end });
    }

    fn token(&mut self) -> Result<(), Box<Diagnostic>> {
        let (start, rest) = (self.at, self.rest());
        let kind = if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
            self.number()
        } else if rest.starts_with(|c| c == '_' || is_xid_start(c)) {
            let word = self.eat_while(is_xid_continue);
            if is_string_prefix(word) && self.rest().starts_with(['"', '\'']) {
                self.string(start)?
            } else if KEYWORDS.contains(&word) {
                Kind::Keyword
            } else {
                Kind::Name
            }
        } else if rest.starts_with(['"', '\'']) {
            self.string(start)?
        } else if SYMBOLS.iter().any(|symbol| symbol.as_bytes()[0] == rest.as_bytes()[0] && self.eat(symbol)) {
            Kind::Symbol
        } else {
            let stray = self.eat_char().expect("the line has not ended");
            return Err(Box::new(stray_character(stray, self.span_from(start))));
        };
        let token = Token { kind, text: &self.text[start..self.at], span: self.span_from(start) };
        self.tokens.push(token);
        self.match_bracket(token)
    }

    /// Takes everything that looks like part of the number, so that `1.0f` is one token with one error.
    fn number(&mut self) -> Kind {
        let whole = self.eat_while(is_xid_continue);
        if !whole.starts_with("0x") && !whole.starts_with("0X") {
            if !self.rest().starts_with("...") && self.eat(".") {
                self.eat_while(is_xid_continue);
            }
            if self.text[..self.at].ends_with(['e', 'E']) && (self.eat("+") || self.eat("-")) {
                self.eat_while(is_xid_continue);
            }
        }
        Kind::Number
    }

    fn string(&mut self, start: usize) -> Result<Kind, Box<Diagnostic>> {
        let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| self.eat(quote)).expect("at a quote");
        let opening = self.span_from(start);
        while !self.eat(quote) {
            if self.rest().is_empty() || quote.len() == 1 && self.rest().starts_with(['\n', '\r']) {
                return Err(Box::new(Diagnostic::error(opening, "this string is never closed")));
            }
            if self.eat_char() == Some('\\') && !self.eat_line_end() {
                self.eat_char();
            }
        }
        Ok(Kind::String)
    }

    fn match_bracket(&mut self, token: Token<'a>) -> Result<(), Box<Diagnostic>> {
        let opener = match token.text {
            "(" | "[" | "{" => {
                self.brackets.push(token);
                return Ok(());
            }
            ")" => "(",
            "]" => "[",
            "}" => "{",
            _ => return Ok(()),
        };
        Err(Box::new(match self.brackets.pop() {
            Some(open) if open.is(opener) => return Ok(()),
            Some(open) => Diagnostic::error(token.span, format!("`{}` cannot close `{}`", token.text, open.text))
                .label(open.span, "opened here"),
            None => Diagnostic::error(token.span, format!("this `{}` closes nothing", token.text)),
        }))
    }
}

fn is_string_prefix(word: &str) -> bool {
    ["r", "u", "b", "f", "t", "br", "rb", "fr", "rf", "tr", "rt"].iter().any(|prefix| word.eq_ignore_ascii_case(prefix))
}

/// Whether a line cannot continue an expression, so that a bracket left open does not swallow the rest of the file.
fn starts_statement(line: &str) -> bool {
    fn word(text: &str) -> (&str, &str) {
        let text = text.trim_start_matches([' ', '\t']);
        text.split_at(text.find(|c| !is_xid_continue(c)).unwrap_or(text.len()))
    }
    match word(line) {
        ("kernel", rest) => matches!(word(rest).0, name if !name.is_empty() && !KEYWORDS.contains(&name)),
        (first, _) => ["assert", "break", "continue", "def", "elif", "pass", "return", "while"].contains(&first),
    }
}

fn stray_character(stray: char, span: Span) -> Diagnostic {
    let shown = if stray.is_ascii_graphic() { format!("`{stray}`") } else { format!("U+{:04X}", stray as u32) };
    let error = Diagnostic::error(span, format!("unexpected character {shown}"));
    let write = |error: Diagnostic, text: &str| error.help(format!("write `{text}`")).fix(text);
    match stray {
        '\\' => error.help("a backslash continues a line only as its last character"),
        '\r' => error.help("end lines with LF or CRLF"),
        '\0' => error.help("save the file as UTF-8"),
        '−' | '–' | '—' => write(error, "-"),
        '×' | '∗' | '⋅' => write(error, "*"),
        '…' => write(error, "..."),
        '→' => write(error, "->"),
        '≤' => write(error, "<="),
        '≥' => write(error, ">="),
        '≠' => write(error, "!="),
        '“' | '”' | '‘' | '’' => write(error, "\""),
        _ if stray.is_whitespace() => error.help("write an ordinary space").fix(" "),
        _ => error,
    }
}
