//! Inputs written on the command line: `2.5`, `-3`, `true`, `2+3j`, `[1, 2, 3]`, `[[1], [2, null]]`, `[1. 2.]`.

use std::path::Path;

use kernelrt::spec::MAX_RANK;

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Number(Number),
    Missing,
    List(Vec<Literal>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Bool(bool),
    Int(i128),
    Float(f64),
    Complex(f64, f64),
}

/// What ends a number.
fn is_punctuation(c: char) -> bool {
    c.is_whitespace() || ",;[](){}".contains(c)
}

/// Whether a word is meant as a literal, even a wrong one, and not as a file.
pub fn is_literal(word: &str) -> bool {
    let text = word.trim();
    let is_list = text.starts_with('[') && text.ends_with(']');
    text.is_empty()
        || is_list
        || parse(text).is_ok_and(|literal| !matches!(literal, Literal::List(_)))
        || resembles_one(text) && !Path::new(word).exists()
}

/// Numbers among punctuation, or a call like `array([1, 2])`.
fn resembles_one(text: &str) -> bool {
    let is_name = |word: &str| word.contains(|c: char| c.is_alphabetic() || "/:".contains(c)) && atom(word).is_none();
    let has_punctuation = text.contains(|c| is_punctuation(c) || c == MINUS_SIGN);
    has_punctuation && !text.split(is_punctuation).any(is_name) || called(text).is_some()
}

/// What typesetting makes of `-`.
const MINUS_SIGN: char = '\u{2212}';

/// The function's name, if the text is like `np.array(...)`.
fn called(text: &str) -> Option<&str> {
    let (function, _) = text.trim().strip_suffix(')')?.split_once('(')?;
    let is_name = function.chars().all(|c| c.is_ascii_alphanumeric() || "._".contains(c));
    (is_name && !function.is_empty()).then_some(function)
}

pub fn parse(text: &str) -> Result<Literal, String> {
    if let Some(function) = called(text) {
        return Err(format!("write only the numbers, without `{function}(...)`, like '[1, 2, 3]'"));
    }
    let mut rest = text;
    let literal = item(&mut rest, 0)?;
    match rest.trim() {
        "" => Ok(literal),
        // `1,500` may be one number or two, and lines may be rows.
        more if !more.starts_with([']', ')']) => Err(format!(
            "{}; a list needs brackets, like '[1, 2, 3]' or '[[1, 2], [3, 4]]', and a number is like 1500.25",
            expected("the end", more)
        )),
        more => Err(expected("the end", more)),
    }
}

/// item = atom | "[" items "]" | "(" items ")"
fn item(rest: &mut &str, depth: usize) -> Result<Literal, String> {
    let Some((_, close)) = [('[', ']'), ('(', ')')].into_iter().find(|&(open, _)| take(rest, open)) else {
        return number(rest);
    };
    if depth == MAX_RANK {
        return Err(format!("lists are nested more than {MAX_RANK} deep"));
    }
    // As Python prints them, items have commas between them. As NumPy does, they have spaces. One list has one way.
    let (mut items, mut has_commas) = (Vec::new(), None);
    while !take(rest, close) {
        items.push(item(rest, depth + 1)?);
        if rest.trim_start().starts_with(close) {
            continue;
        }
        refuse_thousands(rest)?;
        let (after_item, comma) = (*rest, take(rest, ','));
        let space = rest.starts_with(char::is_whitespace) && !rest.trim().is_empty();
        if !(comma || space) || *has_commas.get_or_insert(comma) != comma {
            let between = if has_commas == Some(false) { "a space" } else { "`,`" };
            return Err(expected(&format!("{between} or `{close}`"), after_item));
        }
    }
    let is_grouped = close == ')' && items.len() == 1 && has_commas.is_none();
    Ok(if is_grouped { items.remove(0) } else { Literal::List(items) })
}

/// The `,050` of `1,050` would be a second item, but no number is written so.
fn refuse_thousands(rest: &str) -> Result<(), String> {
    let digits = rest.strip_prefix(|c: char| c == ',' || c.is_whitespace()).and_then(|after| after.strip_prefix('0'));
    match digits.is_some_and(|after| after.starts_with(|c: char| c.is_ascii_digit())) {
        true => Err(format!("{}; a number is like 1050.25", expected("no separator inside a number", rest))),
        false => Ok(()),
    }
}

fn number(rest: &mut &str) -> Result<Literal, String> {
    let text = rest.trim_start();
    // A complex number may have spaces in it: `1 + 2j` in Python, and `1. +2.j` from NumPy.
    let word_end = |start: usize| {
        let word = text[start..].trim_start();
        text.len() - word.len() + word.find(is_punctuation).unwrap_or(word.len())
    };
    let first = word_end(0);
    let second = word_end(first);
    let longest =
        [word_end(second), second, first].into_iter().find_map(|end| Some((atom(text[..end].trim_end())?, end)));
    let Some((literal, end)) = longest else {
        return Err(match &text[..first] {
            "..." => "`...` stands for numbers that were not printed; save the array as a .npy file".into(),
            _ => format!("{}; write one like -2.5, or a list like '[1, 2, 3]'", expected("a number", text)),
        });
    };
    *rest = &text[text[..end].trim_end().len()..];
    Ok(literal)
}

fn atom(word: &str) -> Option<Literal> {
    Some(Literal::Number(match word {
        "null" | "None" => return Some(Literal::Missing),
        "true" | "True" => Number::Bool(true),
        "false" | "False" => Number::Bool(false),
        _ => integer(word).map(Number::Int).or_else(|| float(word).map(Number::Float)).or_else(|| complex(word))?,
    }))
}

fn integer(word: &str) -> Option<i128> {
    let unsigned = word.strip_prefix(['+', '-']).unwrap_or(word).to_ascii_lowercase();
    let prefixed = |(prefix, radix)| Some((unsigned.strip_prefix(prefix)?, radix));
    let (digits, radix) = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(prefixed).unwrap_or((&unsigned, 10));
    let magnitude = i128::from_str_radix(&without_underscores(digits, radix)?, radix).ok();
    let magnitude = magnitude.filter(|_| !digits.starts_with(['+', '-']))?;
    Some(if word.starts_with('-') { -magnitude } else { magnitude })
}

fn float(word: &str) -> Option<f64> {
    without_underscores(word, 10)?.parse().ok()
}

/// `3j`, `2+3j` or `1e-3 - 2e+4j`.
fn complex(word: &str) -> Option<Number> {
    let parts = word.strip_suffix(['j', 'J'])?;
    let split = |(at, sign): (usize, &str)| {
        Some(Number::Complex(float(parts[..at].trim())?, float(&format!("{sign}{}", parts[at + 1..].trim()))?))
    };
    float(parts)
        .map(|imaginary| Number::Complex(0.0, imaginary))
        .or_else(|| parts.match_indices(['+', '-']).find_map(split))
}

/// None unless each underscore is between two digits.
fn without_underscores(word: &str, radix: u32) -> Option<String> {
    let digit = |c: char| c.is_digit(radix);
    let between_digits = |(at, _)| word[..at].ends_with(digit) && word[at + 1..].starts_with(digit);
    word.match_indices('_').all(between_digits).then(|| word.replace('_', ""))
}

fn take(rest: &mut &str, token: char) -> bool {
    rest.trim_start().strip_prefix(token).map(|after| *rest = after).is_some()
}

fn expected(wanted: &str, rest: &str) -> String {
    match rest.trim().chars().take(20).collect::<String>() {
        found if found.is_empty() => format!("expected {wanted} at the end"),
        found => format!("expected {wanted} at `{}`", found.escape_debug()),
    }
}

#[cfg(test)]
mod tests {
    use super::Number::*;
    use super::*;

    #[test]
    fn numbers_are_spelled_as_in_python() {
        let cases = [
            ("True", Bool(true)),
            ("false", Bool(false)),
            ("-3", Int(-3)),
            ("1_000", Int(1000)),
            ("-0xFF", Int(-255)),
            ("18446744073709551615", Int(u64::MAX.into())),
            ("1e3", Float(1000.0)),
            ("-.5", Float(-0.5)),
            ("-inf", Float(f64::NEG_INFINITY)),
            ("3j", Complex(0.0, 3.0)),
            ("(2+3j)", Complex(2.0, 3.0)),
            ("-1e-3 - 2e+4j", Complex(-0.001, -20000.0)),
        ];
        for (text, number) in cases {
            assert!(is_literal(text), "{text}");
            assert_eq!(parse(text), Ok(Literal::Number(number)));
        }
    }

    #[test]
    fn lists_are_spelled_as_python_and_numpy_print_them() {
        let cases = [
            ("(1, 2)", "[1, 2]"),
            ("(1,)", "[1]"),
            ("((1))", "1"),
            ("()", "[]"),
            ("[(1, 2), (3, 4)]", "[[1, 2], [3, 4]]"),
            ("[1. 2. 3.]", "[1.0, 2.0, 3.0]"),
            ("[[ 1 -2]\n [ 3  4]]", "[[1, -2], [3, 4]]"),
            ("[[[1]]\r\n\r\n [[2]]]", "[[[1]], [[2]]]"),
            ("[ True False]", "[true, false]"),
            ("[1.e+00 2.e-05    inf   -inf\n 5.e+00]", "[1.0, 0.00002, inf, -inf, 5.0]"),
            ("[ 1.  +2.j  -3.5-14.5j  0.  -1.j ]", "[(1+2j), (-3.5-14.5j), (0-1j)]"),
            ("[1 + 2j, 3]", "[(1+2j), 3]"),
        ];
        for (text, same) in cases {
            assert!(is_literal(text), "{text}");
            assert_eq!(parse(text).unwrap(), parse(same).unwrap(), "{text}");
        }
    }

    #[test]
    fn what_may_mean_two_things_is_told_what_to_write() {
        let cases = [
            ("1,2,3", "a list needs brackets"),
            ("-1,5", "a number is like 1500.25"),
            ("1 2\n3 4", "a list needs brackets"),
            ("[1, 2], [3, 4]", "a list needs brackets"),
            ("[1,000, 2,050]", "a number is like 1050.25"),
            ("[1 000]", "a number is like 1050.25"),
            ("[1,5 2,5]", "expected `,` or `]`"),
            ("[1 - 2]", "expected a number"),
            ("[1 2; 3 4]", "expected a space or `]`"),
            ("", "expected a number"),
            ("{1, 2}", "like '[1, 2, 3]'"),
            ("\u{2212}1", "like -2.5"),
            ("[0 1 ... 8 9]", "were not printed"),
            ("array([1., 2.], dtype=float32)", "without `array(...)`"),
        ];
        for (text, advice) in cases {
            assert!(is_literal(text), "{text}");
            assert!(parse(text).unwrap_err().contains(advice), "{text}: {:?}", parse(text));
        }
    }

    #[test]
    fn files_are_not_literals() {
        for word in
            ["1.npy", "[old].npy", "inf.npy", "x", "--3", "1__0", "j", "x (1).npy", "1,2.npy", "run 1/2", "t.ipc:f(x)"]
        {
            assert!(!is_literal(word), "{word}");
        }
    }

    #[test]
    fn a_broken_list_says_where() {
        assert_eq!(parse("[1, 2"), Err("expected `,` or `]` at the end".into()));
        assert_eq!(parse("[1, 2 3]"), Err("expected `,` or `]` at `3]`".into()));
        assert_eq!(parse("[1 2, 3]"), Err("expected a space or `]` at `, 3]`".into()));
        assert_eq!(parse("(1, 2]"), Err("expected `,` or `)` at `]`".into()));
        assert_eq!(parse("[1]]"), Err("expected the end at `]`".into()));
        assert!(parse(&"[".repeat(100_000)).unwrap_err().contains("nested"));
    }
}
