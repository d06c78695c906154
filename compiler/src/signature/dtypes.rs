//! The dtypes of a kernel's arguments, and its type variables.

use kernelrt::{DType, Kind};

use super::shapes;
use crate::diagnostic::Diagnostic;
use crate::limits::LOOPS;
use crate::syntax::ast::{Kernel, Name, TypeVariable};

/// What each argument's dtype may be.
pub struct Choices {
    /// Each variable's dtypes are in NumPy's order.
    variables: Vec<(String, Vec<DType>)>,
    arguments: Vec<Element>,
}

enum Element {
    Fixed(DType),
    Variable(usize),
}

pub fn resolve(kernel: &Kernel, errors: &mut Vec<Diagnostic>) -> Option<Choices> {
    let before = errors.len();
    let variables = kernel.variables.iter().map(|v| (v.name.text.clone(), members(v, errors))).collect();
    let arguments = shapes(kernel).filter_map(|shape| element(kernel, &shape.dtype, errors)).collect();
    // A misspelt dtype would also make its variable look unused.
    if errors.len() == before {
        errors.extend((0..kernel.variables.len()).filter_map(|index| misuse(kernel, index)));
    }
    let choices = Choices { variables, arguments };
    if choices.count() > LOOPS {
        let span = kernel.variables[0].name.span.to(kernel.variables[kernel.variables.len() - 1].name.span);
        let error = Diagnostic::error(span, format!("these type variables are past the limit of {LOOPS} loops"))
            .note("each combination of their dtypes is compiled as one loop");
        errors.push(error.help("let parameters share a variable: a call casts its inputs where that is safe"));
    }
    (errors.len() == before).then_some(choices)
}

impl Choices {
    /// The dtypes that an argument has in some loop.
    pub fn of_argument(&self, index: usize) -> &[DType] {
        match &self.arguments[index] {
            Element::Fixed(dtype) => std::slice::from_ref(dtype),
            Element::Variable(variable) => &self.variables[*variable].1,
        }
    }

    fn count(&self) -> usize {
        self.variables.iter().fold(1, |count, (_, dtypes)| dtypes.len().saturating_mul(count))
    }

    /// The variables' values and the arguments' dtypes in each loop. The last variable changes fastest.
    pub fn combinations(&self) -> impl Iterator<Item = (Vec<(String, DType)>, Vec<DType>)> {
        (0..self.count()).map(|number| {
            let mut period = self.count();
            let choose = |(name, dtypes): &(String, Vec<DType>)| {
                period /= dtypes.len();
                (name.clone(), dtypes[number / period % dtypes.len()])
            };
            let values: Vec<_> = self.variables.iter().map(choose).collect();
            let dtype = |element: &Element| match *element {
                Element::Fixed(dtype) => dtype,
                Element::Variable(variable) => values[variable].1,
            };
            let dtypes = self.arguments.iter().map(dtype).collect();
            (values, dtypes)
        })
    }
}

pub const SETS: [&str; 8] = ["signed", "unsigned", "int", "float", "half", "complex", "real", "number"];

/// Whether `name` is this dtype, or a set that has it.
fn includes(name: &str, dtype: DType) -> bool {
    match name {
        "signed" => dtype.kind() == Kind::Signed,
        "unsigned" => dtype.kind() == Kind::Unsigned,
        "int" => dtype.is_integer(),
        "float" => matches!(dtype, DType::Float32 | DType::Float64),
        "half" => matches!(dtype, DType::Float16 | DType::BFloat16),
        "complex" => dtype.kind() == Kind::Complex,
        "real" => includes("int", dtype) || includes("float", dtype),
        "number" => includes("real", dtype) || includes("complex", dtype),
        _ => dtype.name() == name,
    }
}

pub fn dtypes_named(name: &str) -> impl Iterator<Item = DType> {
    DType::ALL.into_iter().filter(move |&dtype| includes(name, dtype))
}

/// Whether `name` is a dtype or a set of them.
pub fn names_dtypes(name: &str) -> bool {
    dtypes_named(name).next().is_some()
}

fn members(variable: &TypeVariable, errors: &mut Vec<Diagnostic>) -> Vec<DType> {
    errors.extend(
        variable
            .choices
            .iter()
            .filter(|name| !names_dtypes(&name.text))
            .map(|name| unknown(name, "dtype or set", SETS).note(format!("the sets are {}", SETS.join(", ")))),
    );
    DType::ALL.into_iter().filter(|&dtype| variable.choices.iter().any(|name| includes(&name.text, dtype))).collect()
}

fn element(kernel: &Kernel, name: &Name, errors: &mut Vec<Diagnostic>) -> Option<Element> {
    let variables = || kernel.variables.iter().map(|variable| variable.name.text.as_str());
    if let Some(index) = variables().position(|variable| variable == name.text) {
        return Some(Element::Variable(index));
    }
    if let Some(dtype) = DType::from_name(&name.text) {
        return Some(Element::Fixed(dtype));
    }
    let (text, kernel_name) = (&name.text, &kernel.name.text);
    errors.push(if SETS.contains(&text.as_str()) {
        let members: Vec<_> = DType::ALL.into_iter().filter(|&dtype| includes(text, dtype)).map(DType::name).collect();
        Diagnostic::error(name.span, format!("`{text}` is a set of dtypes, not a dtype")).help(format!(
            "choose one of {}, or compile for each with a type variable: `kernel {kernel_name}[T: {text}]`",
            members.join(", ")
        ))
    } else if text.len() == 1 && text.starts_with(char::is_uppercase) {
        Diagnostic::error(name.span, format!("unknown dtype `{text}`")).help(format!(
            "a type ends with its dtype; if this is a type variable, declare it: `kernel {kernel_name}[{text}: float]`"
        ))
    } else {
        unknown(name, "dtype", variables())
    });
    None
}

fn unknown<'a>(name: &Name, what: &str, others: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    let error = Diagnostic::error(name.span, format!("unknown {what} `{}`", name.text));
    let dtypes = DType::ALL.map(DType::name);
    match spelt_elsewhere(&name.text) {
        Some(ours) => error.help(format!("write `{ours}`")).fix(ours),
        None => error
            .help(format!("the dtypes are {}", dtypes.join(", ")))
            .suggest(&name.text, dtypes.into_iter().chain(others)),
    }
}

/// Our name for a type of C, Rust or NumPy.
fn spelt_elsewhere(name: &str) -> Option<&'static str> {
    let abbreviated = |(short, long): (&str, &str)| DType::from_name(&format!("{long}{}", name.strip_prefix(short)?));
    let prefixes = [("i", "int"), ("u", "uint"), ("f", "float"), ("fp", "float"), ("bf", "bfloat"), ("c", "complex")];
    match name {
        "double" => Some("float64"),
        "single" => Some("float32"),
        "short" => Some("int16"),
        "long" | "intp" | "isize" | "ssize_t" => Some("int64"),
        "usize" | "size_t" => Some("uint64"),
        "boolean" | "bool_" => Some("bool"),
        "integer" => Some("int"),
        "floating" => Some("float"),
        _ => name
            .strip_suffix("_t")
            .and_then(DType::from_name)
            .or(prefixes.into_iter().find_map(abbreviated))
            .map(DType::name),
    }
}

/// What is wrong with a type variable's name or uses.
fn misuse(kernel: &Kernel, index: usize) -> Option<Diagnostic> {
    let Name { text, span } = &kernel.variables[index].name;
    let error = |problem: &str| Diagnostic::error(*span, format!("the type variable `{text}` {problem}"));
    if names_dtypes(text) {
        Some(error("has the name of a dtype or a set").help("call it `T`, for example"))
    } else if let Some(first) = kernel.variables[..index].iter().find(|other| other.name.text == *text) {
        Some(error("is declared twice").label(first.name.span, "first declared here"))
    } else if let Some(parameter) = kernel.parameters.iter().find(|parameter| parameter.name.text == *text) {
        Some(error("has the name of a parameter").label(parameter.name.span, "the parameter"))
    } else if kernel.parameters.iter().any(|parameter| parameter.shape.dtype.text == *text) {
        None
    } else if kernel.results.iter().any(|shape| shape.dtype.text == *text) {
        Some(error("appears only in results").note("a call chooses a loop by the dtypes of its inputs alone"))
    } else {
        Some(error("is the dtype of no parameter").help("remove it, or use it in a parameter's type"))
    }
}
