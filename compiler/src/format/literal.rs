//! The spelling of numbers and strings.

use super::INDENT;

/// Letters are small, but for hexadecimal digits, and a point has a digit on each side.
pub fn number(text: &str) -> String {
    let text = text.to_ascii_lowercase().replace("e+", "e");
    if let Some(digits) = text.strip_prefix("0x") {
        return format!("0x{}", digits.to_ascii_uppercase());
    }
    let Some((whole, rest)) = text.split_once('.') else { return text };
    let zero = |digits: &str| if digits.starts_with(|c: char| c.is_ascii_digit()) { "" } else { "0" };
    format!("{}{whole}.{}{rest}", zero(whole), zero(rest))
}

/// Quotes are double, unless the string has one inside.
pub fn string(text: &str) -> String {
    let (prefix, quotes, body) = parts(text);
    let quotes = if body.contains('"') { quotes.into() } else { quotes.replace('\'', "\"") };
    format!("{}{quotes}{body}{quotes}", prefix.trim_start_matches(['u', 'U']))
}

/// A string that is a statement moves with its block, and loses the spaces that are no part of its documentation.
pub fn docstring(text: &str, depth: usize) -> String {
    let (prefix, quotes, body) = parts(text);
    // An escape may stand for a space or the end of a line, or hide one.
    if body.contains('\\') {
        return text.into();
    }
    let indent = INDENT.repeat(depth);
    let lines = Vec::from_iter(body.split('\n').map(str::trim_end));
    let indentation = |line: &&str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = lines[1..].iter().filter(|line| !line.is_empty()).map(indentation).min().unwrap_or(0);
    let mut body = lines[0].trim_start().to_string();
    for (line, number) in lines[1..].iter().zip(2..) {
        let is_blank = line.is_empty() && number < lines.len();
        body += &format!("\n{}{}", if is_blank { "" } else { &indent }, line.get(margin..).unwrap_or(""));
    }
    let pad = |touches: bool| if touches { " " } else { "" };
    let quote = &quotes[..1];
    format!("{prefix}{quotes}{}{body}{}{quotes}", pad(body.starts_with(quote)), pad(body.ends_with(quote)))
}

/// A string's prefix, its quotes, and what is between them.
fn parts(text: &str) -> (&str, &str, &str) {
    let (prefix, quoted) = text.split_at(text.find(['"', '\'']).expect("a string has quotes"));
    let length = if quoted.starts_with("\"\"\"") || quoted.starts_with("'''") { 3 } else { 1 };
    (prefix, &quoted[..length], &quoted[length..quoted.len() - length])
}
