//! Inputs written on the command line: `2.5`, `-3`, `true`, `2+3j`, `[1, 2, 3]`, `[[1], [2, null]]`.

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

/// Whether a word is meant as a literal, and not as a file.
pub fn is_literal(word: &str) -> bool {
    let word = word.trim();
    let list = word.starts_with('[') && (word.ends_with(']') || !word.contains(char::is_alphabetic));
    list || atom(word).is_some()
}

pub fn parse(text: &str) -> Result<Literal, String> {
    let mut rest = text;
    let literal = item(&mut rest, 0)?;
    if rest.trim().is_empty() { Ok(literal) } else { Err(expected("the end", rest)) }
}

/// item = atom | "[" (item ("," item)* ","?)? "]"
fn item(rest: &mut &str, depth: usize) -> Result<Literal, String> {
    if !take(rest, '[') {
        let (word, after) = rest.split_at(rest.find([',', '[', ']']).unwrap_or(rest.len()));
        let literal = atom(word.trim()).ok_or_else(|| expected("a number", rest))?;
        *rest = after;
        return Ok(literal);
    }
    if depth == MAX_RANK {
        return Err(format!("lists are nested more than {MAX_RANK} deep"));
    }
    let mut items = Vec::new();
    while !take(rest, ']') {
        items.push(item(rest, depth + 1)?);
        if !take(rest, ',') && !rest.trim_start().starts_with(']') {
            return Err(expected("`,` or `]`", rest));
        }
    }
    Ok(Literal::List(items))
}

fn atom(word: &str) -> Option<Literal> {
    Some(Literal::Number(match word {
        "null" | "None" => return Some(Literal::Missing),
        "true" | "True" => Number::Bool(true),
        "false" | "False" => Number::Bool(false),
        _ => {
            let word = word.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(word);
            integer(word).map(Number::Int).or_else(|| float(word).map(Number::Float)).or_else(|| complex(word))?
        }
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
        found => format!("expected {wanted} at `{found}`"),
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
    fn files_are_not_literals() {
        for word in ["1.npy", "[old].npy", "inf.npy", "x", "--3", "1__0", "j", ""] {
            assert!(!is_literal(word), "{word}");
        }
    }

    #[test]
    fn a_broken_list_says_where() {
        assert_eq!(parse("[1, 2"), Err("expected `,` or `]` at the end".into()));
        assert_eq!(parse("[1 2]"), Err("expected a number at `1 2]`".into()));
        assert_eq!(parse("[1]]"), Err("expected the end at `]`".into()));
        assert!(parse(&"[".repeat(100_000)).unwrap_err().contains("nested"));
    }
}
