//! How a row writes its parameters: as Python does, with brackets around a name to say what it takes.
//!
//! | Form | Takes |
//! |---|---|
//! | `x` | Anything. The prelude's helpers get a tuple as an array. |
//! | `[a]` | The same, but no number alone. |
//! | `(shape)` | Anything, and a list literal as a tuple, whose items stay constants and may differ in shape. |
//! | `{index}` | Anything, as it is. |
//! | `*rest` | The remaining positional arguments, as a tuple. What follows it, or a bare `*`, needs its keyword. |
//! | `mode='a'\|'b'` | One of these constants, of which the first is the default. |

use kernelrt::DType;

use crate::check::constant::Const;
use crate::check::term::Term;

#[derive(Clone, Copy)]
pub(in crate::check) struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub is_positional: bool,
    /// The default, and any other choices.
    values: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::check) enum Kind {
    Any,
    Array,
    Tuple,
    AsWritten,
    Rest,
}

impl Parameter {
    pub fn default(&self) -> Option<Term> {
        if self.kind == Kind::Rest { Some(Term::Tuple(vec![])) } else { self.values?.split('|').next().map(literal) }
    }

    /// Its choices, if it has some and this is none of them.
    pub fn choices_without(&self, term: &Term) -> Option<String> {
        let choices = Vec::from_iter(self.values?.split('|'));
        (choices.len() > 1 && choices.iter().all(|choice| literal(choice) != *term)).then(|| choices.join(", "))
    }
}

fn literal(text: &str) -> Term {
    match text {
        "None" => Term::None,
        "True" | "False" => Const::Bool(text == "True").into(),
        _ if text.starts_with('\'') => Term::Text(text.trim_matches('\'').into()),
        _ if let Ok(integer) = text.parse() => Term::int(integer),
        _ if let Ok(float) = text.parse::<f64>() => Const::from(float).into(),
        _ => Term::DType(DType::from_name(text).expect("a default is a literal or a dtype")),
    }
}

const BRACKETS: [char; 6] = ['[', ']', '(', ')', '{', '}'];

fn items(header: &'static str) -> impl Iterator<Item = &'static str> {
    let list = header.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
    list.unwrap_or_default().split(", ").filter(|item| !item.is_empty())
}

pub(super) fn parameters(header: &'static str) -> Vec<Parameter> {
    let (mut parameters, mut is_positional) = (Vec::new(), true);
    for item in items(header) {
        let (form, values) = item.split_once('=').map_or((item, None), |(form, values)| (form, Some(values)));
        let kind = match &form[..1] {
            "[" => Kind::Array,
            "(" => Kind::Tuple,
            "{" => Kind::AsWritten,
            "*" => Kind::Rest,
            _ => Kind::Any,
        };
        let name = form.trim_matches(BRACKETS).trim_start_matches('*');
        parameters.extend((!name.is_empty()).then_some(Parameter { name, kind, is_positional, values }));
        is_positional &= kind != Kind::Rest;
    }
    parameters
}

/// The parameters without their brackets.
pub(super) fn shown(header: &'static str) -> String {
    Vec::from_iter(items(header)).join(", ").replace(BRACKETS, "")
}
