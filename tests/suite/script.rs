//! What a program's comments expect of it.

use crate::tensor::Tensor;

/// A comment at the end of a line, about that line.
#[derive(Debug)]
pub struct Mark {
    pub line: u32,
    /// `error`, `warning`, `raises` or `plan`.
    pub kind: &'static str,
    pub text: String,
}

/// A comment that starts with a kernel's name.
pub struct Call {
    pub line: u32,
    pub kernel: String,
    /// Whether it needs what the language does not promise of a GPU.
    pub is_cpu_only: bool,
    pub expectation: Expectation,
}

pub enum Expectation {
    /// The results, then the `inout` arguments.
    Values {
        inputs: Vec<Tensor>,
        outputs: Vec<Tensor>,
        exact: bool,
    },
    Error {
        inputs: Vec<Tensor>,
        kind: String,
        text: String,
    },
    /// On random inputs of these sizes, all back ends do the same.
    Agreement(Vec<(String, usize)>),
}

pub fn marks(text: &str) -> Vec<Mark> {
    let mark = |(source, line): (&str, u32)| {
        ["error", "warning", "raises", "plan"].into_iter().find_map(|kind| {
            let rest = source.split_once(&format!("  # {kind}"))?.1;
            let text = if rest.is_empty() { rest } else { rest.strip_prefix(": ")? };
            Some(Mark { line, kind, text: text.to_string() })
        })
    };
    text.lines().zip(1..).filter_map(mark).collect()
}

pub fn calls(text: &str) -> Result<Vec<Call>, String> {
    let call = |(source, line): (&str, u32)| {
        let comment = source.strip_prefix("# ")?;
        let (comment, is_cpu_only) =
            comment.split_once("  # CPU only: ").map_or((comment, false), |(call, _)| (call, true));
        let (kernel, rest) = comment.split_at(comment.find(|c: char| !c.is_alphanumeric() && c != '_')?);
        let expectation = match rest.strip_prefix(" agrees: ") {
            Some(sizes) => agreement(sizes),
            None => {
                let (inputs, outcome) = rest.strip_prefix('(')?.split_once("> ")?;
                let (inputs, arrow) = inputs.rsplit_once(") ")?;
                expectation(inputs, arrow, outcome)
            }
        };
        let call = expectation.map(|expectation| Call { line, kernel: kernel.to_string(), is_cpu_only, expectation });
        Some(call.map_err(|problem| format!("cannot read the call on line {line}: {problem}")))
    };
    text.lines().zip(1..).filter_map(call).collect()
}

fn agreement(sizes: &str) -> Result<Expectation, String> {
    let size = |pair: &str| pair.split_once('=').and_then(|(name, size)| Some((name.to_string(), size.parse().ok()?)));
    let sizes = sizes.split(' ').map(size).collect::<Option<_>>();
    sizes.map(Expectation::Agreement).ok_or("expected NAME=NUMBER".into())
}

fn expectation(inputs: &str, arrow: &str, outcome: &str) -> Result<Expectation, String> {
    let tensors = |list| split(list).into_iter().map(Tensor::parse).collect::<Result<_, _>>();
    let inputs = tensors(inputs)?;
    if outcome.starts_with(char::is_uppercase) {
        let (kind, text) = outcome.split_once(": ").unwrap_or((outcome, ""));
        return Ok(Expectation::Error { inputs, kind: kind.into(), text: text.into() });
    }
    Ok(Expectation::Values { inputs, outputs: tensors(outcome)?, exact: arrow != "~" })
}

/// Splits at the commas that are outside brackets.
pub fn split(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let items = list.split(|c| {
        depth += i32::from(matches!(c, '[' | '(')) - i32::from(matches!(c, ']' | ')'));
        c == ',' && depth == 0
    });
    items.map(str::trim).filter(|item| !item.is_empty()).collect()
}
