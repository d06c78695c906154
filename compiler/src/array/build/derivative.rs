//! Marks, and the regions that are differentiated.

use smallvec::smallvec;

use super::array::{Array, Source};
use super::view::{Storage, View};
use super::{Frame, Lowerer, Val};
use crate::check::tree::{Lambda, Local};
use crate::ir::{Build, Mark, Op, Scalar, Value, Values};

/// The prelude's helpers that hold all that a derivative goes through.
const FORWARD: &str = "forward_region";
const REVERSE: &str = "reverse_region";

pub(super) fn is_region(lambda: &Lambda) -> bool {
    [FORWARD, REVERSE].contains(&lambda.name.as_str()) && lambda.body.iter().all(|stmt| stmt.span.file.is_prelude())
}

impl<'a> Lowerer<'a> {
    pub(super) fn marked(&mut self, mark: Mark, operands: &[Local]) -> Val<'a> {
        let mut arrays = Vec::from_iter(operands.iter().filter_map(|&operand| self.get(operand).array().cloned()));
        if arrays.is_empty() {
            return Val::Number(
                self.mark_parts(mark, operands.iter().map(|&operand| self.get(operand).parts()).collect()),
            );
        }
        // A gradient is never read through its mark, which only says where it is.
        if let (Mark::Tracked(_), Some(view)) = (mark, arrays.last().and_then(Array::view)) {
            let frozen = Source::Memory(View { storage: Storage::Frozen, ..view.clone() });
            arrays[1] = Array::new(arrays[1].dtype, arrays[1].shape.clone(), frozen);
        }
        Val::Array(Array::new(arrays[0].dtype, arrays[0].shape.clone(), Source::Marked(mark, arrays)))
    }

    pub(super) fn mark_parts(&mut self, mark: Mark, operands: Vec<Values>) -> Values {
        let part = |n: usize| {
            let args = Values::from_iter(operands.iter().map(|parts| parts[n]));
            self.b.op(self.b.ty(args[0]), Op::Mark(mark), &args)
        };
        (0..operands[0].len()).map(part).collect()
    }

    pub(super) fn region(&mut self, lambda: &'a Lambda, args: &[Local]) -> Vec<Val<'a>> {
        let mut frame = Frame::default();
        frame.locals.extend(lambda.params.iter().zip(args).map(|(&param, &arg)| (param, self.get(arg))));
        let outer = (self.region_start.replace(self.b.value_count()), std::mem::take(&mut self.carried_memory));
        let mut run = |this: &mut Self| this.run(lambda, std::mem::take(&mut frame));
        let results = if lambda.name == FORWARD {
            run(self)
                .iter()
                .map(|value| value.array().map_or(value.clone(), |it| Val::Array(self.temporary(it))))
                .collect()
        } else {
            let (level, scalar) = (lambda.nesting.depth - 1, Scalar::of(self.kernel.local(lambda.results[0]).dtype));
            let (always, zero) =
                (self.b.op(Scalar::Bool, Op::Mark(Mark::Region(level)), &[]), self.b.constant(scalar, 0));
            let unconditional = self.unconditional_depth;
            let value = self.when(always, &[zero], |this| {
                this.unconditional_depth += 1;
                let value: Value = run(this).remove(0).parts()[0];
                let (ok, fault) =
                    (this.b.op(Scalar::Bool, Op::Mark(Mark::Objective(level)), &[value]), this.b.working_memory());
                this.b.check(ok, fault, &[]);
                smallvec![this.b.op(scalar, Op::Mark(Mark::Stop(1 << level)), &[value])]
            });
            self.unconditional_depth = unconditional;
            vec![Val::Number(value)]
        };
        (self.region_start, self.carried_memory) = outer;
        results
    }

    /// Whether a view cannot cross a meeting of paths in a region. Memory from outside has no place for derivatives, and
    /// the repeats of a broadcast would pass for different elements.
    pub(super) fn must_copy_in_region(&self, view: &View, shape: &[Value]) -> bool {
        let moves = |axis: usize| view.axes.iter().any(|it| it.along.is_some_and(|(from, _)| from == axis));
        let repeats = (0..shape.len()).any(|axis| !moves(axis) && self.b.bits(shape[axis]) != Some(1));
        self.region_start
            .is_some_and(|start| repeats || view.storage == Storage::Frozen || view.address().index() < start)
    }
}
