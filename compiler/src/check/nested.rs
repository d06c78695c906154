//! A kernel that another calls. It is inlined as a helper is, with the dtypes and sizes of its signature.

use kernelrt::DType;
use kernelrt::spec::{FaultKind, Role, Signature, Size, SizeOp};

use super::flow::Binding;
use super::helper::Callee;
use super::kernel::Outputs;
use super::number::Number;
use super::term::{Operand, Origin, Term};
use super::tree::{Expr, StmtKind};
use super::{Checked, Checker, Failure, scan};
use crate::ir::Binary;
use crate::signature::{self, Instance};
use crate::source::FileId;
use crate::syntax::ast::{BinaryOp, CompareOp, Name, Parameter, Passing};

impl<'a> Checker<'a> {
    pub(super) fn call_kernel(
        &mut self,
        file: FileId,
        name: &str,
        args: &[Term],
        keywords: &[(&Name, Term)],
    ) -> Checked<Term> {
        let exports =
            signature::resolve_these(self.program, self.program.overloads(file, name), &mut self.body.diagnostics);
        let [export] = &exports[..] else { return Err(Failure::Reported) };
        let (signature, first) = (&export.signature, export.instances[0].kernel);
        let parameters =
            Vec::from_iter(first.parameters.iter().map(|it| (&it.name, Passing::Either, it.default.is_some())));
        let given = self.assign_arguments(&first.name, &parameters, args, keywords)?;
        let argument = |(given, parameter): (Option<Term>, &'a Parameter)| {
            let arg =
                given.map_or_else(|| self.value(parameter.default.as_ref().expect("no argument is missing")), Ok)?;
            self.present(arg).and_then(|it| self.as_one_array(&it)).and_then(|it| self.as_element(&it))
        };
        let args = given.into_iter().zip(&first.parameters).map(argument).collect::<Checked<Vec<_>>>()?;
        let instance = self.overload_for(signature, &export.instances, &args)?;

        let (mut operands, mut outer_ranks) = (Vec::new(), Vec::new());
        for (n, ((arg, argument), &dtype)) in args.iter().zip(&signature.arguments).zip(&instance.dtypes).enumerate() {
            let (parameter, core) = (&argument.name, argument.core.len());
            if arg.rank() < core || arg.rank() > core && !argument.outer {
                self.refuse_number_for_array(&format!("`{name}`"), arg)?;
                let message = format!("`{name}` takes {core} dimensions for `{parameter}`, but is given {arg}");
                return Err(self.error(message).label(first.parameters[n].shape.span, "its type").into());
            }
            let overlaps = args.iter().enumerate().any(|(k, other)| k != n && other.views(&arg.origins()));
            if argument.role == Role::InOut && overlaps {
                return self.refuse(
                    format!("`{parameter}` is `inout`, and may overlap another argument"),
                    "pass a `copy` for that one",
                );
            }
            operands.push(Operand { list: None, ..self.convert(arg, dtype.into())? });
            outer_ranks.push(arg.rank() - core);
        }
        let is_whole = outer_ranks.iter().all(|&rank| rank == 0);
        if signature.arguments.iter().any(|it| it.role == Role::InOut && (it.core.is_empty() || !is_whole)) {
            let help = "give an `inout` core dimensions, and call the kernel on each row in a `for` loop";
            return self.refuse(
                format!("a body cannot call `{name}` with an `inout` for each position or of one number"),
                help,
            );
        }
        if is_whole {
            return self.inline(Callee::Kernel(signature, instance), operands.into_iter().map(Term::from).collect());
        }
        let results = &signature.arguments[args.len()..];
        let mut arrays = Vec::new();
        for n in 0..results.len() {
            arrays.push(self.at_each_position(&operands, &outer_ranks, &|this, cores| {
                let all = this.inline(Callee::Kernel(signature, instance), cores.to_vec())?;
                Ok(all.parts().map_or(all.clone(), |all| all[n].clone()))
            })?);
        }
        Ok(if arrays.len() == 1 { arrays.remove(0) } else { Term::Tuple(arrays) })
    }

    /// The loop that a call from outside would take.
    fn overload_for<'i>(
        &self,
        signature: &Signature,
        all: &'i [Instance<'a>],
        args: &[Term],
    ) -> Checked<&'i Instance<'a>> {
        let numbers = args.iter().map(|arg| self.number(arg)).collect::<Checked<Vec<_>>>()?;
        // How far a loop is from the dtypes of NumPy's values, and from the usual ones for Python's.
        let distance = |dtypes: &[DType]| {
            let (mut arrays, mut literals) = (0, 0);
            for (((number, arg), argument), &dtype) in numbers.iter().zip(args).zip(&signature.arguments).zip(dtypes) {
                let is_held = !matches!(arg, Term::Const(constant) if !constant.fits(dtype.into()));
                match number.dtype.casts_safely_to(dtype) {
                    _ if number.dtype == dtype => {}
                    _ if argument.role == Role::InOut => return None,
                    is_safe if number.weak && is_held && number.category() <= Number::from(dtype).category() => {
                        literals = literals.max(2 - u8::from(is_safe));
                    }
                    true => arrays = 1,
                    false => return None,
                }
            }
            Some((arrays, literals))
        };
        let is_rival =
            |a: &[DType], b: &[DType]| numbers.iter().zip(a).zip(b).all(|((number, a), b)| a == b || number.weak);
        let fitting = all.iter().filter_map(|instance| Some((instance, distance(&instance.dtypes)?)));
        let best = fitting.reduce(|(best, old), (next, new)| {
            match new.0 < old.0 || new.1 < old.1 && is_rival(&best.dtypes, &next.dtypes) {
                true => (next, new),
                false => (best, old),
            }
        });
        let (name, given) = (&all[0].kernel.name, Vec::from_iter(numbers.iter().map(Number::to_string)).join(", "));
        let error = self.error(format!("`{}` has no loop for ({given})", name.text)).label(name.span, "defined here");
        Ok(best.ok_or(error.help("cast the arguments to the dtypes of its signature"))?.0)
    }

    /// The array of what `result` gives for the cores at each outer position.
    fn at_each_position(
        &mut self,
        arrays: &[Operand],
        outer_ranks: &[usize],
        result: &dyn Fn(&mut Self, &[Term]) -> Checked<Term>,
    ) -> Checked<Term> {
        let terms = Vec::from_iter(arrays.iter().cloned().map(Term::from));
        let rank = outer_ranks.iter().copied().max().unwrap_or(0);
        if rank == 0 {
            return result(self, &terms);
        }
        if arrays.iter().zip(outer_ranks).all(|(array, &outer)| array.rank == outer)
            && self.probe(|this| {
                let elements = Vec::from_iter(arrays.iter().map(|array| this.fresh(array.number, 0).into()));
                result(this, &elements).map(|element| element.rank() == 0)
            })?
        {
            return self.elementwise(&terms, result);
        }
        let leading = arrays.iter().zip(outer_ranks).filter(|(_, outer)| **outer == rank);
        let sizes = Vec::from_iter(leading.map(|(array, _)| self.size(array, 0)));
        sizes[1..].iter().for_each(|size| self.push(StmtKind::SameSize(sizes[0].local, size.local)));
        self.generate(&sizes[..1], false, |this, at| {
            let row =
                |(array, &outer): (&Operand, _)| if outer == rank { this.element(array, at) } else { array.clone() };
            let rows = Vec::from_iter(arrays.iter().zip(outer_ranks).map(row));
            this.at_each_position(&rows, &Vec::from_iter(outer_ranks.iter().map(|&outer| outer.min(rank - 1))), result)
        })
    }

    /// Declares the parameters, dimensions and results of a kernel that is inlined.
    pub(super) fn enter_kernel(
        &mut self,
        signature: &Signature,
        instance: &Instance<'a>,
        params: &[Term],
    ) -> Checked<()> {
        let (kernel, mut outputs) = (instance.kernel, Outputs { is_inlined: true, ..Outputs::default() });
        let mut sizes: Vec<Option<Term>> = vec![None; signature.dimensions.len()];
        for (n, (param, argument)) in params.iter().zip(&signature.arguments).enumerate() {
            let (name, mut param) = (&kernel.parameters[n].name.text, self.operand(param)?);
            for (axis, &dimension) in argument.core.iter().enumerate() {
                let own = self.size(&param, axis);
                let fixed = signature.dimensions[dimension].size.as_ref().map(|size| self.compute(size, &[], &[]));
                let known = sizes[dimension].get_or_insert(fixed.transpose()?.unwrap_or(own.clone().into()));
                let known = self.operand(known)?;
                self.push(StmtKind::SameSize(known.local, own.local));
            }
            match argument.role {
                Role::InOut => outputs.inouts.push(name.clone()),
                _ => param.origins = param.origins.iter().map(|_| Origin::Input(n)).collect(),
            }
            let kept = self.keep(&param.into(), Some(name));
            self.body.names.insert(name, Binding::new(kept));
        }
        for (argument, &dtype) in signature.arguments.iter().zip(&instance.dtypes).skip(params.len()) {
            let mut shape = Vec::new();
            for &dimension in &argument.core {
                let size = self.compute(
                    signature.dimensions[dimension].size.as_ref().unwrap_or(&Size::Dimension(dimension)),
                    &sizes,
                    params,
                )?;
                let ok = self.compare(CompareOp::GreaterEqual, &size, &Term::int(0))?;
                self.require(&ok, FaultKind::Size, "the size {0} is negative", &[&size])?;
                shape.push(self.as_size(&size)?.local);
            }
            let zero = self.convert(&Term::int(0), dtype.into())?;
            let is_number = shape.is_empty();
            outputs.results.push(if is_number {
                zero
            } else {
                self.emit(dtype, shape.len(), Expr::Fill { shape, value: zero.local, is_unread: false })
            });
        }
        let mentioned = scan::names(&kernel.body);
        let dimensions = instance.dimensions.iter().filter_map(|(name, n)| Some((name, sizes[*n].clone()?)));
        for (name, term) in dimensions.chain(instance.variables.iter().map(|(name, dtype)| (name, Term::DType(*dtype))))
        {
            if let Some(name) = mentioned.iter().find(|it| **it == name) {
                let term = self.operand(&term).map_or(term, Term::from);
                self.body.names.insert(name, Binding::new(term));
            }
        }
        self.body.kernel = Some(outputs);
        Ok(())
    }

    fn compute(&mut self, size: &Size, dimensions: &[Option<Term>], params: &[Term]) -> Checked<Term> {
        match size {
            Size::Constant(size) => Ok(Term::int(*size)),
            Size::Parameter(n) => self.integer("a size", &params[*n]),
            Size::Dimension(n) => dimensions[*n].clone().map_or_else(
                || {
                    self.refuse(
                        "a body cannot call a kernel that takes a size from its output",
                        "compute the size from a parameter",
                    )
                },
                Ok,
            ),
            Size::Binary(op, a, b) => {
                let (a, b) = (self.compute(a, dimensions, params)?, self.compute(b, dimensions, params)?);
                match op {
                    SizeOp::Add => self.binary(BinaryOp::Add, &a, &b),
                    SizeOp::Subtract => self.binary(BinaryOp::Subtract, &a, &b),
                    SizeOp::Multiply => self.binary(BinaryOp::Multiply, &a, &b),
                    SizeOp::Divide => self.binary(BinaryOp::FloorDivide, &a, &b),
                    SizeOp::Min => self.python_extreme(Binary::Min, &a, &b),
                    SizeOp::Max => self.python_extreme(Binary::Max, &a, &b),
                }
            }
        }
    }

    /// A new array of a value, stretched to the shape of an inlined kernel's result.
    pub(super) fn inlined_result(&mut self, value: Operand, result: &Operand) -> Checked<Term> {
        let array = self.elementwise(&[value.into(), result.clone().into()], |_, both| Ok(both[0].clone()))?;
        let array = self.operand(&array)?;
        for (wanted, given) in self.shape(result).into_iter().zip(self.shape(&array)) {
            self.push(StmtKind::SameSize(wanted.local, given.local));
        }
        Ok(array.into())
    }
}
