//! Readies scalar code for lanes: settles what depends on FMA, takes integer division apart, and makes checks of indices
//! narrow and early.

use rustc_hash::FxHashSet;

use super::divide;
use crate::ir::*;
use crate::target::Target;

pub(super) fn specialise(function: &Function, target: Target) -> Function {
    Specialise { r: Rewriter::new(function), target }.run()
}

struct Specialise<'a> {
    r: Rewriter<'a>,
    target: Target,
}

builds!(Specialise<'_>);

impl<'a> Rewrite<'a> for Specialise<'a> {
    /// A load waits for the checks that do not need it. Neighbours in a table can then be gathered together.
    fn region(&mut self, region: &'a Region, params: &[Value]) -> Values {
        self.r.set_all(&region.params, params);
        let function = self.r.old;
        for stmts in region.stmts.chunk_by(|a, b| a.is_stateless() && b.is_stateless()) {
            let is_check = |stmt: &Stmt| matches!(stmt, Stmt::Check(_));
            let first = stmts.iter().position(is_check).unwrap_or(0);
            let checked = stmts.iter().rposition(is_check).map_or(0, |last| last + 1);
            let (mut waiting, mut late) = (Vec::<&Stmt>::new(), FxHashSet::default());
            self.statements(&stmts[..first]);
            for stmt in &stmts[first..checked] {
                let needs = stmt.operands(function).iter().any(|operand| late.contains(operand));
                if !is_check(stmt) && (needs || matches!(stmt, Stmt::Load(..))) {
                    late.extend(stmt.results().iter().copied());
                    waiting.push(stmt);
                    continue;
                }
                if needs {
                    waiting.drain(..).for_each(|stmt| self.statements(std::slice::from_ref(stmt)));
                    late.clear();
                }
                self.statements(std::slice::from_ref(stmt));
            }
            waiting.into_iter().for_each(|stmt| self.statements(std::slice::from_ref(stmt)));
            self.statements(&stmts[checked..]);
        }
        self.r.get_all(&region.yields)
    }

    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        let b = &mut self.r.b;
        match (op, args) {
            (Op::HasFma, _) => b.bool(self.target.has_fma()),
            (Op::MulAdd, _) if self.target.has_fma() => b.op(ty, Op::Fma, args),
            (Op::MulAdd, &[x, y, z]) => {
                let product = b.mul(x, y);
                b.add(product, z)
            }
            (Op::Binary(Binary::Div), &[x, y]) if ty.scalar.is_integer() => divide::floor_divide(b, x, y),
            (Op::Binary(Binary::Mod), &[x, y]) => divide::wrap_around(b, x, y),
            (Op::Compare(Compare::Within), &[index, size]) if let Some(ok) = narrowly_within(b, index, size) => ok,
            _ => b.op(ty, op.clone(), args),
        }
    }
}

/// Compares an index in a signed type that holds it. As unsigned, the negative ones are past any size up to that type's.
fn narrowly_within(b: &mut Builder, index: Value, size: Value) -> Option<Value> {
    let (Op::Convert, &[index]) = b.def(index) else { return None };
    let own = b.ty(index).scalar;
    let held =
        [Scalar::I16, Scalar::I32].into_iter().find(|held| own.is_integer() && own.range().1 <= held.range().1)?;
    let size = b.with_constant(Binary::Min, size, held.sign_bit());
    let [index, size] = [index, size].map(|value| b.convert(value, held.unsigned()));
    Some(b.compare(Compare::Lt, index, size))
}
