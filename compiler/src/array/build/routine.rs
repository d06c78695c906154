//! Functions that are built apart from a kernel: those of the prelude that stay single nodes, and constants.

use std::sync::Arc;

use kernelrt::Kind;

use super::usage::Usage;
use super::view::Storage;
use super::{Frame, Lowerer, Val};
use crate::array::simplify;
use crate::check::tree::{self, Lambda, Local};
use crate::differentiate::has_marks;
use crate::ir::{self, Function, Op, Routine, Scalar, Stmt, Value};
use crate::source::Span;

/// The prelude's function that gives integers in ascending order.
const SORT: &str = "sorted_keys";
/// A row that is known to be no longer is better sorted by plain loops, which unroll and leave the lanes to many rows.
const SHORT_ROW: i128 = 16;
/// A function of fewer slots, like `abs`, is plain arithmetic that every pass should see.
const LEAST_COST: u32 = 8;

/// The one float64 that a program without parameters gives on a CPU with FMA, unless it fails.
pub(crate) fn evaluate(program: &tree::Kernel) -> Option<u64> {
    let mut lowerer = Lowerer { routines: None, ..Lowerer::new(program, Usage::of(program), false, Span::default()) };
    lowerer.scalar_function(&program.lambda);
    let mut bytes = [0; 8];
    // SAFETY: with no parameters, the function only writes one float64 to its first argument.
    unsafe { ir::evaluate_into(&lowerer.b.finish(), &mut bytes, u64::MAX) }.then(|| u64::from_le_bytes(bytes))
}

impl<'a> Lowerer<'a> {
    /// The result of a call, if it is of a maths function or of the sort.
    pub(super) fn as_one_node(&mut self, callee: &'a Lambda, args: &[Local]) -> Option<Val<'a>> {
        let routines =
            self.routines.as_ref().filter(|_| callee.body.last().is_some_and(|it| it.span.file.is_prelude()))?;
        if callee.name == SORT {
            let is_short = self.b.integer(self.array(args[0]).shape[0]).is_some_and(|length| length <= SHORT_ROW);
            return (!is_short).then(|| self.sort(callee, args[0]));
        }
        let is_real = |&local: &Local| {
            let info = self.kernel.local(local);
            info.rank == 0 && info.dtype.kind() == Kind::Float && Scalar::of(info.dtype).is_float()
        };
        let is_differentiated = callee.nesting.levels != 0 || callee.name.starts_with(tree::RULE);
        if is_differentiated
            || args.is_empty()
            || callee.results.len() != 1
            || !args.iter().chain(&callee.results).all(is_real)
        {
            return None;
        }
        let routine = routines.get(&std::ptr::from_ref(callee)).cloned().unwrap_or_else(|| self.maths(callee));
        self.routines.as_mut()?.insert(callee, routine.clone());
        let scalar = Scalar::of(self.kernel.local(callee.results[0]).dtype);
        let routine = routine?;
        // It will be inlined in the end, so it counts towards the limit now.
        self.operations += routine.cost as usize;
        Some(Val::scalar(self.b.op(scalar, Op::Apply(routine), &self.scalars(args))))
    }

    /// A function of floats, if it has some work to do and cannot fail.
    fn maths(&mut self, lambda: &'a Lambda) -> Option<Arc<Routine>> {
        let function = self.apart(|apart, _| apart.scalar_function(lambda));
        let has_effects =
            |stmt: &Stmt| matches!(stmt, Stmt::Local(_)) || stmt.has_effect() && !matches!(stmt, Stmt::Store(..));
        // Its own loads and its store go when it is inlined.
        let cost = (function.typical_work(&function.body) as u32).saturating_sub(2 * (lambda.params.len() as u32 + 1));
        let is_node = cost >= LEAST_COST && !function.body.contains(&has_effects) && !has_marks(&function);
        is_node.then(|| Arc::new(Routine { name: lambda.name.clone(), function, cost }))
    }

    fn sort(&mut self, lambda: &'a Lambda, keys: Local) -> Val<'a> {
        // The keys are a stage to their readers, so they need no spare memory in a loop. Nothing reads them unsorted.
        let keys = self.temporary(&self.array(keys));
        let function = self.apart(|apart, outer| {
            // The two share their faults, so that those keep their numbers when it is inlined.
            for fault in &outer.faults {
                apart.b.add_fault(fault.kind, fault.span, &fault.message);
            }
            let [address, length] = [Op::Argument(0), Op::Dimension(1)].map(|op| apart.b.op(Scalar::I64, op, &[]));
            let length = apart.b.with_constant(ir::Binary::And, length, crate::limits::SIZE_LIMIT - 1);
            let root = apart.dense(keys.dtype, &[length], address);
            let place = apart.in_memory(keys.dtype, [length][..].into(), root, Storage::Mutable);
            let mut frame = Frame::default();
            frame.locals.insert(lambda.params[0], Val::Array(place.clone()));
            let sorted = apart.run(lambda, frame).remove(0);
            apart.store(&place, &sorted);
        });
        for fault in &function.faults[self.b.faults.len()..] {
            self.b.add_fault(fault.kind, fault.span, &fault.message);
        }
        let cost = function.static_cost(&function.body);
        let array = keys.view().expect("it was copied to memory").address();
        self.b.sort(array, Arc::new(Routine { name: lambda.name.clone(), function, cost }));
        Val::Array(keys)
    }

    /// Builds and simplifies another function.
    fn apart(&mut self, build: impl FnOnce(&mut Lowerer<'a>, &Function)) -> Function {
        let mut apart =
            Lowerer { routines: None, ..Lowerer::new(self.kernel, std::mem::take(&mut self.usage), false, self.span) };
        build(&mut apart, &self.b);
        self.usage = apart.usage;
        let function = apart.b.finish();
        if has_marks(&function) { function } else { simplify(function) }
    }

    /// Reads each parameter from an argument, and writes the result to the next one.
    fn scalar_function(&mut self, lambda: &'a Lambda) {
        let argument = |this: &mut Self, n: usize| -> Value {
            let (address, zero) = (this.b.op(Scalar::I64, Op::Argument(n as u8), &[]), this.b.int(0));
            this.b.view(address, zero, &[], &[])
        };
        let mut frame = Frame::default();
        for (n, &param) in lambda.params.iter().enumerate() {
            let (array, scalar) = (argument(self, n), Scalar::of(self.kernel.local(param).dtype));
            frame.locals.insert(param, Val::scalar(self.b.read_frozen(scalar, array, &[])));
        }
        let (result, array) = (self.run(lambda, frame).remove(0).parts()[0], argument(self, lambda.params.len()));
        self.b.write(result, array, &[]);
    }
}
