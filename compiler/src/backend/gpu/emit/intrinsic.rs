//! What involves other invocations: barriers, atomics and subgroup operations.

use naga::{AtomicFunction, Barrier, CollectiveOperation, Expression, Statement, SubgroupOperation};

use super::code::Expr;
use super::statement::Body;
use crate::ir::*;

impl Body<'_, '_> {
    pub fn call(&mut self, result: Value, intrinsic: Intrinsic, args: &[Value]) {
        let statement = match intrinsic {
            Intrinsic::Barrier => Statement::ControlBarrier(Barrier::WORK_GROUP),
            Intrinsic::StorageBarrier => Statement::ControlBarrier(Barrier::WORK_GROUP | Barrier::STORAGE),
            Intrinsic::Broadcast => {
                let (pointer, ty) = (self.place(args[0], args[1]), self.emitter.ty(Scalar::U32.into()));
                let loaded = self.code.result(Expression::WorkGroupUniformLoadResult { ty });
                self.values[result.index()] = Some((loaded, 0));
                Statement::WorkGroupUniformLoad { pointer, result: loaded }
            }
            Intrinsic::Atomic(op) => {
                let (pointer, value) = (self.place(args[0], args[1]), self.low_word(args[2]));
                let fun = match op {
                    Binary::Add => AtomicFunction::Add,
                    Binary::And => AtomicFunction::And,
                    Binary::Or => AtomicFunction::InclusiveOr,
                    Binary::Xor => AtomicFunction::ExclusiveOr,
                    Binary::Min => AtomicFunction::Min,
                    Binary::Max => AtomicFunction::Max,
                    _ => unreachable!("no GPU has {op:?} as an atomic"),
                };
                let ty = self.emitter.ty(Scalar::U32.into());
                let old = (self.uses[result.index()] > 0)
                    .then(|| self.code.result(Expression::AtomicResult { ty, comparison: false }));
                self.values[result.index()] = old.map(|old| (old, 0));
                Statement::Atomic { pointer, fun, value, result: old }
            }
            Intrinsic::HasSubgroups => return self.subgroup_tests.push(result),
            Intrinsic::Subgroup(op, scalar) => return self.across_subgroup(result, op, scalar, args[0]),
        };
        self.code.push(statement);
    }

    fn across_subgroup(&mut self, result: Value, op: Binary, scalar: Scalar, word: Value) {
        let op = match op {
            Binary::Add => SubgroupOperation::Add,
            Binary::Mul => SubgroupOperation::Mul,
            Binary::Min => SubgroupOperation::Min,
            Binary::Max => SubgroupOperation::Max,
            Binary::And => SubgroupOperation::And,
            Binary::Or => SubgroupOperation::Or,
            Binary::Xor => SubgroupOperation::Xor,
            _ => unreachable!("no total is combined by {op:?}"),
        };
        let (word, ty) = (self.low_word(word), self.emitter.ty(scalar.into()));
        let argument = self.reinterpreted(word, Scalar::U32, scalar);
        let (total, collective_op) =
            (self.code.result(Expression::SubgroupOperationResult { ty }), CollectiveOperation::Reduce);
        self.code.push(Statement::SubgroupCollectiveOperation { op, collective_op, argument, result: total });
        self.values[result.index()] = Some((self.reinterpreted(total, scalar, Scalar::U32), 0));
    }

    fn reinterpreted(&mut self, expr: Expr, from: Scalar, to: Scalar) -> Expr {
        let ty = self.emitter.ty(to.into());
        if from == to { expr } else { self.code.expression(Expression::Bitcast { expr, ty }) }
    }
}
