//! How a row writes its parameters: as Python does, with brackets around a name to say what it takes.
//!
//! | Form | Takes |
//! |---|---|
//! | `x` | Anything. The library's helpers get a list or a tuple as an array. |
//! | `[a]` | The same, but no number alone. |
//! | `(shape)` | A tuple. A list literal is one too, and a number is a tuple of one. |
//! | `*rest` | The remaining positional arguments, as a tuple. What follows it, or a bare `*`, needs its keyword. |

use kernelrt::DType;

use crate::check::constant::Const;
use crate::check::term::Term;

#[derive(Clone, Copy)]
pub(in crate::check) struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub is_positional: bool,
    default: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::check) enum Kind {
    Any,
    Array,
    Tuple,
    Rest,
}

impl Parameter {
    pub fn default(&self) -> Option<Term> {
        if self.kind == Kind::Rest {
            return Some(Term::Tuple(vec![]));
        }
        Some(match self.default? {
            "None" => Term::None,
            truth @ ("True" | "False") => Const::Bool(truth == "True").into(),
            text if let Ok(integer) = text.parse() => Term::int(integer),
            text if let Ok(float) = text.parse::<f64>() => Const::from(float).into(),
            text => Term::DType(DType::from_name(text).expect("a default is a literal or a dtype")),
        })
    }
}

fn items(header: &'static str) -> impl Iterator<Item = &'static str> {
    let list = header.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
    list.unwrap_or_default().split(", ").filter(|item| !item.is_empty())
}

pub(super) fn parameters(header: &'static str) -> Vec<Parameter> {
    let (mut parameters, mut is_positional) = (Vec::new(), true);
    for item in items(header) {
        let (form, default) = item.split_once('=').map_or((item, None), |(form, default)| (form, Some(default)));
        let kind = match &form[..1] {
            "[" => Kind::Array,
            "(" => Kind::Tuple,
            "*" => Kind::Rest,
            _ => Kind::Any,
        };
        let name = form.trim_matches(['[', ']', '(', ')', '*']);
        parameters.extend((!name.is_empty()).then_some(Parameter { name, kind, is_positional, default }));
        is_positional &= kind != Kind::Rest;
    }
    parameters
}

/// The parameters in Python's own notation.
pub(super) fn shown(header: &'static str) -> String {
    Vec::from_iter(items(header)).join(", ").replace(['[', ']', '(', ')'], "")
}
