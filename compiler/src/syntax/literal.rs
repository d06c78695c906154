//! The values of number and string tokens.

use std::str::Chars;

use nom::branch::alt;
use nom::bytes::complete::{tag_no_case, take_while1};
use nom::character::complete::{char, one_of};
use nom::combinator::{all_consuming, opt, recognize, value};
use nom::multi::separated_list1;
use nom::sequence::{preceded, terminated};
use nom::{IResult, Parser};
use num_bigint::BigInt;

use super::ast::ExprKind;
use super::token::Token;
use crate::diagnostic::Diagnostic;
use crate::limits::CONSTANT_BITS;

type Checked<T> = Result<T, Box<Diagnostic>>;

pub fn number(token: &Token) -> Checked<ExprKind> {
    let error = |message: &str| Diagnostic::error(token.span, message);
    if let Ok((_, (radix, digits))) = all_consuming(integer).parse(token.text) {
        let significant = digits.trim_start_matches(['0', '_']).replace('_', "");
        if radix == 10 && digits.starts_with('0') && !significant.is_empty() {
            return Err(error("an integer cannot start with 0").help("drop the zeros, or write `0o` for octal").into());
        }
        // Conversion is quadratic, so a huge literal is refused by its length alone.
        let plausible = significant.len() as u64 <= CONSTANT_BITS;
        let value = plausible.then(|| BigInt::parse_bytes(format!("0{significant}").as_bytes(), radix)).flatten();
        return match value {
            Some(value) if value.bits() <= CONSTANT_BITS => Ok(ExprKind::Int(value)),
            _ => Err(error(&format!("this integer is past the limit of {CONSTANT_BITS} bits")).into()),
        };
    }
    match all_consuming((float, opt(one_of("jJ")))).parse(token.text) {
        Ok((_, (text, imaginary))) => {
            let value = text.replace('_', "").parse().expect("Rust reads every float that Python does");
            Ok(if imaginary.is_some() { ExprKind::Imaginary(value) } else { ExprKind::Float(value) })
        }
        Err(_) if token.text.ends_with(['f', 'F', 'l', 'L', 'u', 'U']) => Err(error("numbers take no suffix")
            .help("a number takes the type of the value that it meets; to choose one, cast it: `float32(1.5)`")
            .fix(token.text.trim_end_matches(['f', 'F', 'l', 'L', 'u', 'U']))
            .into()),
        Err(_) => Err(error("this is not a number")
            .help("numbers look like `1_000`, `0xFF`, `0o17`, `0b101`, `2.5e-3` and `1j`")
            .into()),
    }
}

/// digits = digit (["_"] digit)*
fn digits<'a>(radix: u32) -> impl Parser<&'a str, Output = &'a str, Error = ()> {
    recognize(separated_list1(char('_'), take_while1(move |c: char| c.is_digit(radix))))
}

/// integer = [("0x" | "0o" | "0b") ["_"]] digits
fn integer(text: &str) -> IResult<&str, (u32, &str), ()> {
    let prefix = |prefix, radix| value(radix, terminated(tag_no_case(prefix), opt(char('_'))));
    let (text, radix) = opt(alt((prefix("0x", 16), prefix("0o", 8), prefix("0b", 2)))).parse(text)?;
    let radix = radix.unwrap_or(10);
    digits(radix).map(|digits| (radix, digits)).parse(text)
}

/// float = (digits ["." [digits]] | "." digits) ["e" ["+" | "-"] digits]
fn float(text: &str) -> IResult<&str, &str, ()> {
    let mantissa = alt((terminated(digits(10), opt((char('.'), opt(digits(10))))), preceded(char('.'), digits(10))));
    recognize((mantissa, opt((one_of("eE"), opt(one_of("+-")), digits(10))))).parse(text)
}

pub fn string(token: &Token) -> Checked<String> {
    let error = |message: &str| Diagnostic::error(token.span, message);
    let (prefix, quoted) = token.text.split_at(token.text.find(['"', '\'']).expect("a string has quotes"));
    let quotes = if quoted.starts_with("\"\"\"") || quoted.starts_with("'''") { 3 } else { 1 };
    let body = quoted[quotes..quoted.len() - quotes].replace("\r\n", "\n");
    match prefix {
        "r" | "R" => Ok(body),
        "" | "u" | "U" => {
            unescape(&body).map_err(|message| error(message).help("for a backslash, write `\\\\`").into())
        }
        _ if prefix.contains(['b', 'B']) => Err(error("kernels have no bytes literals").help("drop the `b`").into()),
        _ => Err(error("kernels have no f-strings")
            .help("write a plain string, and give `print` each value apart")
            .into()),
    }
}

fn unescape(body: &str) -> Result<String, &'static str> {
    let mut text = String::new();
    let mut rest = body.chars();
    while let Some(c) = rest.next() {
        if c != '\\' {
            text.push(c);
            continue;
        }
        let octal = rest.clone().take(3).take_while(|c| c.is_digit(8)).count();
        if octal > 0 {
            text.push(code_point(&mut rest, 8, octal)?);
            continue;
        }
        match rest.next().expect("the lexer pairs a backslash with what follows") {
            '\n' => {}
            'a' => text.push('\x07'),
            'b' => text.push('\x08'),
            'f' => text.push('\x0c'),
            'n' => text.push('\n'),
            'r' => text.push('\r'),
            't' => text.push('\t'),
            'v' => text.push('\x0b'),
            'x' => text.push(code_point(&mut rest, 16, 2)?),
            'u' => text.push(code_point(&mut rest, 16, 4)?),
            'U' => text.push(code_point(&mut rest, 16, 8)?),
            'N' => return Err("`\\N{...}` escapes are not supported, but the character itself is"),
            quoted @ ('\\' | '\'' | '"') => text.push(quoted),
            other => text.extend(['\\', other]),
        }
    }
    Ok(text)
}

fn code_point(rest: &mut Chars, radix: u32, digits: usize) -> Result<char, &'static str> {
    let code = (0..digits).try_fold(0, |code, _| Some(code * radix + rest.next()?.to_digit(radix)?));
    code.and_then(char::from_u32).ok_or("this string has an escape that is not a character")
}

/// Removes the indentation that a docstring has only because of where it stands, as `inspect.cleandoc` does.
pub fn clean_docstring(text: &str) -> String {
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let rest = rest.lines().map(str::trim_end);
    let margin = rest.clone().filter(|line| !line.is_empty()).map(indentation).min().unwrap_or(0);
    let lines: Vec<_> = [first.trim()].into_iter().chain(rest.map(|line| line.get(margin..).unwrap_or(""))).collect();
    lines.join("\n").trim_matches('\n').to_string()
}
