//! The core dimensions of a kernel: named, constant and computed.

use kernelrt::spec::{Dimension, Size, SizeOp};
use num_traits::ToPrimitive;

use super::dtypes::{Choices, names_dtypes};
use super::shapes;
use crate::diagnostic::Diagnostic;
use crate::program::{Item, Program};
use crate::source::Span;
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Kernel, UnaryOp};

#[derive(Default)]
pub struct Cores {
    /// In order of first appearance. Sizes that are spelt alike are one dimension.
    pub dimensions: Vec<Dimension>,
    /// For each argument, indices into `dimensions`.
    pub of_argument: Vec<Vec<usize>>,
    /// The dimensions that the body can name.
    pub visible: Vec<(String, usize)>,
}

pub fn resolve(program: &Program, kernel: &Kernel, choices: &Choices, errors: &mut Vec<Diagnostic>) -> Cores {
    let mut header = Header { program, kernel, choices, names: vec![] };
    // Names come first, because a computed size may use one that appears after it.
    for size in shapes(kernel).flat_map(|shape| &shape.core) {
        if let Some(name) = header.dimension_name(size).filter(|name| !header.names.contains(name)) {
            errors.extend(header.clash(name, size.span));
            header.names.push(name);
        }
    }
    let mut cores = Cores::default();
    for (argument, shape) in shapes(kernel).enumerate() {
        let is_result = argument >= kernel.parameters.len();
        let dimensions = shape
            .core
            .iter()
            .filter_map(|size| header.dimension(size, is_result).map_err(|error| errors.push(*error)).ok());
        let core = dimensions.map(|dimension| intern(&mut cores.dimensions, dimension)).collect();
        cores.of_argument.push(core);
    }
    let slots: Vec<_> = (0..cores.dimensions.len()).filter(|&slot| cores.dimensions[slot].size.is_none()).collect();
    for size in cores.dimensions.iter_mut().filter_map(|dimension| dimension.size.as_mut()) {
        renumber(size, &slots);
    }
    let named = header.names.iter().zip(slots).filter(|(name, _)| **name != ANONYMOUS);
    cores.visible = named.map(|(name, slot)| (name.to_string(), slot)).collect();
    cores
}

/// ndtypes' spelling of a dimension that has no name in the body.
const ANONYMOUS: &str = "var";

type Checked<T> = Result<T, Box<Diagnostic>>;

struct Header<'a> {
    program: &'a Program,
    kernel: &'a Kernel,
    choices: &'a Choices,
    /// The named dimensions. Until [`renumber`], a [`Size::Dimension`] is an index into these.
    names: Vec<&'a str>,
}

impl<'a> Header<'a> {
    fn parameter(&self, name: &str) -> Option<usize> {
        self.kernel.parameters.iter().position(|parameter| parameter.name.text == name)
    }

    /// The value of a top-level constant, unless it is plainly no size, so that a dimension may hide it.
    fn constant(&self, name: &str) -> Option<&'a Expr> {
        let Item::Constant(constant) = self.program.lookup(self.kernel.name.span.file, name)? else { return None };
        let hidden =
            matches!(constant.value.kind, ExprKind::Float(_) | ExprKind::List(_) | ExprKind::Comprehension(..));
        (!hidden).then_some(&constant.value)
    }

    fn dimension_name(&self, size: &'a Expr) -> Option<&'a str> {
        let ExprKind::Name(name) = &size.kind else { return None };
        (name == ANONYMOUS || self.parameter(name).is_none() && self.constant(name).is_none()).then_some(name)
    }

    fn clash(&self, name: &str, span: Span) -> Option<Diagnostic> {
        let is_variable = self.kernel.variables.iter().any(|variable| variable.name.text == name);
        let error = || Diagnostic::error(span, format!("`{name}` is a type, so it cannot be a dimension"));
        (is_variable || names_dtypes(name)).then(|| error().help("the dtype comes last: `... * N * float32`"))
    }

    fn dimension(&self, expr: &'a Expr, is_result: bool) -> Checked<Dimension> {
        if let Some(name) = self.dimension_name(expr) {
            return Ok(Dimension { text: name.to_string(), size: None });
        }
        let error = |message: &str| Diagnostic::error(expr.span, message);
        if !is_result && matches!(&expr.kind, ExprKind::Name(name) if self.parameter(name).is_some()) {
            let help = "give the dimension a name of its own; the body can use it as an integer";
            return Err(error("this dimension has the name of a parameter").help(help).into());
        }
        let size = self.size(expr)?;
        let text = match size {
            Size::Constant(size) if size < 0 => return Err(error(&format!("this size is negative: {size}")).into()),
            Size::Constant(size) => size.to_string(),
            _ if is_result => format!("({})", self.spell(&size, 0)),
            _ => {
                let help = "give this dimension a name, and check it in the body: `assert M == N + 1`";
                return Err(error("only a result can have a computed size").help(help).into());
            }
        };
        Ok(Dimension { text, size: Some(size) })
    }

    fn size(&self, expr: &Expr) -> Checked<Size> {
        let refuse = || {
            let error = Diagnostic::error(expr.span, "this cannot be part of a size");
            Box::new(error.help("a size is computed from integers with `+`, `-`, `*`, `//`, `min` and `max`"))
        };
        match &expr.kind {
            ExprKind::Int(value) => value.to_i64().map(Size::Constant).ok_or_else(|| too_large(expr.span)),
            ExprKind::Name(name) => self.named_size(name, expr.span),
            ExprKind::Unary(UnaryOp::Plus, value) => self.size(value),
            ExprKind::Unary(UnaryOp::Minus, value) => {
                combine(SizeOp::Subtract, Size::Constant(0), self.size(value)?, expr.span)
            }
            ExprKind::Binary(op, a, b) => {
                let op = match op {
                    BinaryOp::Add => SizeOp::Add,
                    BinaryOp::Subtract => SizeOp::Subtract,
                    BinaryOp::Multiply => SizeOp::Multiply,
                    BinaryOp::FloorDivide => SizeOp::Divide,
                    _ => return Err(refuse()),
                };
                combine(op, self.size(a)?, self.size(b)?, expr.span)
            }
            ExprKind::Call { callee, arguments, keywords } if arguments.len() >= 2 && keywords.is_empty() => {
                let op = match &callee.kind {
                    ExprKind::Name(name) if name == "min" => SizeOp::Min,
                    ExprKind::Name(name) if name == "max" => SizeOp::Max,
                    _ => return Err(refuse()),
                };
                let first = self.size(&arguments[0])?;
                arguments[1..].iter().try_fold(first, |all, next| combine(op, all, self.size(next)?, expr.span))
            }
            _ => Err(refuse()),
        }
    }

    fn named_size(&self, name: &str, span: Span) -> Checked<Size> {
        if let Some(index) = self.names.iter().position(|dimension| *dimension == name) {
            return Ok(Size::Dimension(index));
        }
        let error = |problem: &str| Diagnostic::error(span, format!("`{name}` {problem}"));
        if let Some(index) = self.parameter(name) {
            let parameter = &self.kernel.parameters[index];
            let problem = if parameter.shape.ellipsis.is_some() || !parameter.shape.core.is_empty() {
                "has dimensions"
            } else if !self.choices.of_argument(index).iter().all(|dtype| dtype.is_integer()) {
                "is not an integer"
            } else if parameter.inout {
                "is `inout`"
            } else {
                return Ok(Size::Parameter(index));
            };
            let error = error(&format!("{problem}, so it cannot give a size")).label(parameter.shape.span, "its type");
            return Err(error.help(format!("declare it as `{name}: int64`")).into());
        }
        match self.constant(name) {
            Some(value @ Expr { kind: ExprKind::Int(_), .. }) => self.size(value),
            Some(value) => Err(error("is a constant, but not an integer literal, so it cannot be a size")
                .label(value.span, "its value")
                .help("write its value as one number, or give the dimension another name")
                .into()),
            None => {
                let parameters = self.kernel.parameters.iter().map(|parameter| parameter.name.text.as_str());
                Err(error("is not a dimension of this kernel, an integer parameter or an integer constant")
                    .suggest(name, self.names.iter().copied().chain(parameters))
                    .into())
            }
        }
    }

    /// A size with standard spacing, in parentheses if it binds less tightly than `context`.
    fn spell(&self, size: &Size, context: u8) -> String {
        let (symbol, binding, a, b) = match size {
            Size::Constant(value) => return value.to_string(),
            Size::Dimension(index) => return self.names[*index].to_string(),
            Size::Parameter(index) => return self.kernel.parameters[*index].name.text.clone(),
            Size::Binary(op, a, b) => match op {
                SizeOp::Min => return format!("min({}, {})", self.spell(a, 0), self.spell(b, 0)),
                SizeOp::Max => return format!("max({}, {})", self.spell(a, 0), self.spell(b, 0)),
                SizeOp::Add => ("+", 1, a, b),
                SizeOp::Subtract => ("-", 1, a, b),
                SizeOp::Multiply => ("*", 2, a, b),
                SizeOp::Divide => ("//", 2, a, b),
            },
        };
        let text = format!("{} {symbol} {}", self.spell(a, binding), self.spell(b, binding + 1));
        if binding < context { format!("({text})") } else { text }
    }
}

fn combine(op: SizeOp, a: Size, b: Size, span: Span) -> Checked<Size> {
    if op == SizeOp::Divide && b == Size::Constant(0) {
        return Err(Diagnostic::error(span, "this size is divided by zero").into());
    }
    let (&Size::Constant(x), &Size::Constant(y)) = (&a, &b) else {
        return Ok(Size::Binary(op, Box::new(a), Box::new(b)));
    };
    let (x, y) = (i128::from(x), i128::from(y));
    let exact = match op {
        SizeOp::Add => x + y,
        SizeOp::Subtract => x - y,
        SizeOp::Multiply => x * y,
        SizeOp::Divide => num_integer::div_floor(x, y),
        SizeOp::Min => x.min(y),
        SizeOp::Max => x.max(y),
    };
    exact.try_into().map(Size::Constant).map_err(|_| too_large(span))
}

fn too_large(span: Span) -> Box<Diagnostic> {
    Diagnostic::error(span, "this size does not fit int64").into()
}

fn intern(dimensions: &mut Vec<Dimension>, dimension: Dimension) -> usize {
    dimensions.iter().position(|known| *known == dimension).unwrap_or_else(|| {
        dimensions.push(dimension);
        dimensions.len() - 1
    })
}

/// Turns indices among the named dimensions into indices among all dimensions.
fn renumber(size: &mut Size, slots: &[usize]) {
    match size {
        Size::Dimension(index) => *index = slots[*index],
        Size::Binary(_, a, b) => [a, b].into_iter().for_each(|operand| renumber(operand, slots)),
        Size::Constant(_) | Size::Parameter(_) => {}
    }
}
