//! The strided ABI: the checks of sizes, and the loop over outer positions.

use kernelrt::DType;
use kernelrt::spec::{FaultKind, Role, Signature, Size, SizeOp};

use super::usage::Usage;
use super::view::{Root, Storage};
use super::{Dimension, Frame, Lowerer, Val};
use crate::check::tree;
use crate::diagnostic::Diagnostic;
use crate::differentiate::differentiate;
use crate::ir::{Binary, Build, Compare, Construct, Function, Length, LoopKind, Op, Scalar, Unary, Value, Values};
use crate::limits::{INLINED_NESTING, OPERATIONS, SIZE_LIMIT};
use crate::optimise::{cut_chains, remove_dead_code};
use crate::signature::Instance;
use crate::syntax::ast::Decorator;

pub(crate) fn build(
    signature: &Signature,
    instance: &Instance<'_>,
    kernel: &tree::Kernel,
) -> Result<Function, Vec<Diagnostic>> {
    let span = instance.kernel.name.span;
    let lowerer = super::small::settle(|crossings| {
        let mut lowerer = Lowerer {
            crossings,
            ..Lowerer::new(kernel, Usage::of(kernel), instance.kernel.has(Decorator::Contract), span)
        };
        lowerer.entry(signature, &instance.dtypes);
        lowerer
    });
    if lowerer.is_exhausted() {
        let message = format!("with its helpers inlined, this kernel is past the limit of {OPERATIONS} operations");
        return Err(vec![Diagnostic::error(span, message)]);
    }
    if !lowerer.errors.is_empty() {
        return Err(lowerer.errors);
    }
    let mut function = cut_chains(differentiate(remove_dead_code(lowerer.b.finish()))?);
    function.allow_working_memory();
    function.reassociates = instance.kernel.has(Decorator::Reassociate);
    if function.body.nesting() > INLINED_NESTING {
        let message = format!("with its helpers inlined, this kernel nests past the limit of {INLINED_NESTING}");
        return Err(vec![Diagnostic::error(span, message)]);
    }
    Ok(function)
}

/// An argument at every outer position.
struct Argument {
    dtype: DType,
    base: Value,
    step: Value,
    strides: Values,
    is_written: bool,
}

impl<'a> Lowerer<'a> {
    fn entry(&mut self, signature: &Signature, dtypes: &[DType]) {
        let count = self.b.op(Scalar::I64, Op::Dimension(0), &[]);
        for (n, dimension) in signature.dimensions.iter().enumerate() {
            let size = self.b.op(Scalar::I64, Op::Dimension(n as u16 + 1), &[]);
            let owner = signature.arguments.iter().find(|it| it.role != Role::Result && it.core.contains(&n));
            let parameter = owner.map(|it| it.name.clone());
            self.dimensions.push(Dimension { size, name: dimension.text.clone(), parameter });
            if !matches!(dimension.size, Some(Size::Constant(_))) {
                let ok = self.b.compare_to(Compare::Within, size, SIZE_LIMIT);
                self.check(ok, FaultKind::Size, &format!("{} cannot be {{0}}", dimension.text), &[size]);
            }
        }
        let arguments = self.arguments(signature, dtypes);
        let sizes = self.sizes(signature, &[]);
        if signature.has_sums() {
            let (zero, limit) = (self.b.int(0), self.b.compare_to(Compare::Within, count, SIZE_LIMIT));
            self.check(limit, FaultKind::Size, "there cannot be {0} outer positions", &[count]);
            let runs = self.b.compare(Compare::Lt, zero, count);
            return self.only_if(runs, |this| this.all_positions(signature, &arguments, &sizes, count));
        }
        let guard = signature.dimensions.is_empty().then(|| self.are_independent(&arguments, count));
        let kind = LoopKind { is_outer: true, ..LoopKind::new(Construct::Map { guard }, self.span) };
        let zero = self.b.int(0);
        self.for_each((zero, count, 1), kind, &[], |this, position, _| {
            this.outer_position(signature, &arguments, &sizes, position);
            Values::new()
        });
    }

    fn arguments(&mut self, signature: &Signature, dtypes: &[DType]) -> Vec<Argument> {
        let mut slots = signature.arguments.len() as u16;
        let mut arguments = Vec::new();
        for ((argument, &dtype), n) in signature.arguments.iter().zip(dtypes).zip(0..) {
            let (mut dense, mut strides) = (Some(dtype.size() as i64), Values::new());
            for (axis, &dimension) in argument.core.iter().enumerate().rev() {
                let size = match signature.dimensions[dimension].size {
                    Some(Size::Constant(size)) => Some(size),
                    _ => None,
                };
                let length = size
                    .and_then(|it| it.try_into().ok())
                    .map_or(Length::Dimension(dimension as u16 + 1), Length::Short);
                let step = Op::Step { slot: slots + axis as u16, dense, length: Some(length) };
                strides.insert(0, self.b.op(Scalar::I64, step, &[]));
                dense = dense.zip(size).and_then(|(dense, size)| dense.checked_mul(size)).filter(|&dense| dense > 0);
            }
            slots += argument.core.len() as u16;
            let step = Op::Step { slot: n.into(), dense: if argument.outer { dense } else { Some(0) }, length: None };
            let (base, step) = (self.b.op(Scalar::I64, Op::Argument(n), &[]), self.b.op(Scalar::I64, step, &[]));
            arguments.push(Argument { dtype, base, step, strides, is_written: argument.role != Role::Input });
        }
        arguments
    }

    /// The size of each core dimension. Constant and computed ones are checked, if `parameters` has what they need.
    fn sizes(&mut self, signature: &Signature, parameters: &[Val<'a>]) -> Values {
        let mut sizes = Values::new();
        for (n, dimension) in signature.dimensions.iter().enumerate() {
            let given = self.dimensions[n].size;
            if let Some([parameter]) = dimension.size.as_ref().and_then(added_parameters).as_deref()
                && let Some(value) = self.compute(&Size::Parameter(*parameter), parameters)
            {
                // The size implies this, but only this tells range analysis that sums with the parameter cannot wrap.
                let shifted = self.b.with_constant(Binary::Add, value, SIZE_LIMIT << 8);
                let ok = self.b.compare_to(Compare::Within, shifted, SIZE_LIMIT << 9);
                self.check(ok, FaultKind::Size, &format!("the dimension {} is out of range", dimension.text), &[]);
            }
            let wanted = dimension.size.as_ref().and_then(|size| self.compute(size, parameters));
            if let Some(wanted) = wanted {
                let ok = self.b.compare(Compare::Eq, given, wanted);
                let message = format!("the dimension {} must be {{1}}, but is {{0}}", dimension.text);
                self.check(ok, FaultKind::Size, &message, &[given, wanted]);
            }
            sizes.push(wanted.unwrap_or(given));
        }
        sizes
    }

    fn compute(&mut self, size: &Size, parameters: &[Val<'a>]) -> Option<Value> {
        Some(match size {
            Size::Constant(size) => self.b.int(*size),
            Size::Dimension(n) => self.dimensions[*n].size,
            Size::Parameter(n) => self.b.convert(parameters.get(*n)?.clone().parts()[0], Scalar::I64),
            Size::Binary(op, a, b) => {
                let op = match op {
                    SizeOp::Add => Binary::Add,
                    SizeOp::Subtract => Binary::Sub,
                    SizeOp::Multiply => Binary::Mul,
                    SizeOp::Divide => Binary::Div,
                    SizeOp::Min => Binary::Min,
                    SizeOp::Max => Binary::Max,
                };
                let (a, b) = (self.compute(a, parameters)?, self.compute(b, parameters)?);
                self.b.binary(op, a, b)
            }
        })
    }

    /// Whether no outer position of an elementwise call writes what another reads or writes.
    fn are_independent(&mut self, arguments: &[Argument], count: Value) -> Value {
        let b = &mut self.b;
        let last = b.with_constant(Binary::Sub, count, 1);
        let extent = |argument: &Argument| {
            let reach = b.mul(last, argument.step);
            let [before, after] = [Binary::Min, Binary::Max].map(|op| b.with_constant(op, reach, 0));
            let (start, end) = (b.add(argument.base, before), b.add(argument.base, after));
            (start, b.with_constant(Binary::Add, end, argument.dtype.size() as i64))
        };
        let extents: Vec<(Value, Value)> = arguments.iter().map(extent).collect();
        let mut independent = b.bool(true);
        for (n, output) in arguments.iter().enumerate().filter(|(_, argument)| argument.is_written) {
            let distance = b.unary(Unary::Abs, output.step);
            let mut is_spread = |size: usize| {
                let size = b.int(size as i64);
                b.compare(Compare::Le, size, distance)
            };
            let spreads: Values = arguments.iter().map(|argument| is_spread(argument.dtype.size())).collect();
            independent = b.and(independent, spreads[n]);
            for (k, other) in arguments.iter().enumerate().filter(|&(k, other)| k < n || (k > n && !other.is_written)) {
                let (below, above) = (
                    b.compare(Compare::Le, extents[n].1, extents[k].0),
                    b.compare(Compare::Le, extents[k].1, extents[n].0),
                );
                let (same_base, same_step) =
                    (b.compare(Compare::Eq, output.base, other.base), b.compare(Compare::Eq, output.step, other.step));
                let (apart, same) = (b.or(below, above), b.and(same_base, same_step));
                let in_place = b.and(same, spreads[k]);
                let harmless = b.or(apart, in_place);
                independent = b.and(independent, harmless);
            }
        }
        independent
    }

    /// Runs a lambda that takes the outer positions as a first axis, as `check/derived.rs` describes.
    fn all_positions(&mut self, signature: &Signature, arguments: &[Argument], sizes: &[Value], count: Value) {
        let mut values = Vec::new();
        for (argument, &Argument { dtype, base: address, step, ref strides, is_written }) in
            signature.arguments.iter().zip(arguments)
        {
            let (mut shape, mut strides) =
                (Values::from_iter(argument.core.iter().map(|&it| sizes[it])), strides.clone());
            if argument.outer || is_written && shape.is_empty() {
                shape.insert(0, if argument.outer { count } else { self.b.int(1) });
                strides.insert(0, step);
            }
            let root = Root::Strided { address, offset: self.b.int(0), shape: shape.clone(), strides };
            let array = self.in_memory(dtype, shape, root, if is_written { Storage::Mutable } else { Storage::Frozen });
            values.push(if array.shape.is_empty() {
                Val::Number(self.element(&array, &[]))
            } else {
                Val::Array(array)
            });
        }
        self.sizes(signature, &values);
        values.extend(arguments.iter().filter(|it| it.is_written).map(|it| Val::scalar(it.step)));
        let (lambda, mut frame) = (&self.kernel.lambda, Frame::default());
        frame.locals.extend(lambda.params.iter().copied().zip(sizes.iter().copied().map(Val::scalar).chain(values)));
        self.run(lambda, frame);
    }

    fn outer_position(&mut self, signature: &Signature, arguments: &[Argument], sizes: &[Value], position: Value) {
        self.unconditional_depth = self.b.depth();
        let (mut values, mut scalar_results) = (Vec::new(), Vec::new());
        let lambda = &self.kernel.lambda;
        for (n, argument) in signature.arguments.iter().enumerate() {
            let Argument { dtype, base: address, step, ref strides, is_written } = arguments[n];
            let shape: Values = argument.core.iter().map(|&dimension| sizes[dimension]).collect();
            let offset = self.b.mul(position, step);
            let root = Root::Strided { address, offset, shape: shape.clone(), strides: strides.clone() };
            let array = self.in_memory(dtype, shape, root, if is_written { Storage::Mutable } else { Storage::Frozen });
            match (argument.role, argument.core.is_empty()) {
                (Role::Input, true) => values.push(Val::Number(self.element(&array, &[]))),
                (Role::InOut, true) => {
                    let one = self.b.int(1);
                    values.push(Val::Array(self.stretch(&array, &[one])));
                }
                (Role::Result, true) => scalar_results.push(array),
                (role, false) => {
                    self.results.extend((role == Role::Result).then(|| lambda.params[sizes.len() + values.len()]));
                    values.push(Val::Array(array));
                }
            }
        }
        self.sizes(signature, &values);
        let mut frame = Frame::default();
        frame.locals.extend(lambda.params.iter().copied().zip(sizes.iter().copied().map(Val::scalar).chain(values)));
        for (place, value) in scalar_results.iter().zip(self.run(lambda, frame)) {
            self.store(place, &value);
        }
    }
}

/// The parameters in a size, if it only adds and subtracts them and other small numbers.
fn added_parameters(size: &Size) -> Option<Vec<usize>> {
    match size {
        Size::Parameter(n) => Some(vec![*n]),
        Size::Dimension(_) | Size::Constant(0..SIZE_LIMIT) => Some(vec![]),
        Size::Binary(SizeOp::Add | SizeOp::Subtract, a, b) => {
            Some([added_parameters(a)?, added_parameters(b)?].concat())
        }
        _ => None,
    }
}
