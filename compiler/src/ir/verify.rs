//! Checks that a function is well formed:
//!
//! - a value is defined once, before its uses, in a region that encloses them (constants are defined everywhere);
//! - an operation's operands have the types that it takes, and its result the type that it gives;
//! - conditions are bools, and addresses, loop bounds and a check's details are `I64`;
//! - bools are never in memory;
//! - what a region takes and yields matches its statement's initial values and results;
//! - a map carries nothing, and a reduction says how each carried value combines.
//!
//! `array/verify.rs` has the further rules of the array stage.

use super::*;

pub(crate) fn verify(function: &Function) -> Result<(), String> {
    let count = function.value_count();
    let mut verifier = Verifier { function, defined: vec![false; count], visible: vec![false; count], open: vec![] };
    verifier.region(&function.body, None)
}

struct Verifier<'a> {
    function: &'a Function,
    defined: Vec<bool>,
    visible: Vec<bool>,
    open: Vec<Value>,
}

impl Verifier<'_> {
    /// Checks a region, and another that sees its values.
    fn region(&mut self, region: &Region, nested: Option<&Region>) -> Result<(), String> {
        let outer = self.open.len();
        self.define(&region.params)?;
        for stmt in &region.stmts {
            self.require_visible(&stmt.operands(self.function))?;
            match stmt {
                Stmt::While(it) => self.region(&it.test, Some(&it.body))?,
                _ => stmt.regions().try_for_each(|inner| self.region(inner, None))?,
            }
            if !self.is_well_typed(stmt) {
                return Err(format!("ill-typed statement: {}", self.function.line(stmt)));
            }
            self.define(stmt.results())?;
        }
        self.require_visible(&region.yields)?;
        nested.into_iter().try_for_each(|nested| self.region(nested, None))?;
        self.open.drain(outer..).for_each(|value| self.visible[value.index()] = false);
        Ok(())
    }

    fn define(&mut self, values: &[Value]) -> Result<(), String> {
        for &value in values {
            if std::mem::replace(&mut self.defined[value.index()], true) {
                return Err(format!("%{} is defined twice", value.0));
            }
            self.visible[value.index()] = true;
            self.open.push(value);
        }
        Ok(())
    }

    fn require_visible(&self, values: &[Value]) -> Result<(), String> {
        match values.iter().find(|&&value| !self.visible[value.index()] && self.function.bits(value).is_none()) {
            Some(value) => Err(format!("%{} is used where it is not defined", value.0)),
            None => Ok(()),
        }
    }

    fn is_well_typed(&self, stmt: &Stmt) -> bool {
        let ty = |value: &Value| self.function.ty(*value);
        let all = |values: &[Value], scalar: Scalar| values.iter().all(|value| ty(value) == scalar.into());
        let like_results = |values: &[Value]| values.iter().map(ty).eq(stmt.results().iter().map(ty));
        match stmt {
            Stmt::Let(value) => {
                let (op, args) = self.function.def(*value);
                is_well_typed(op, &args.iter().map(ty).collect::<Vec<_>>(), ty(value))
            }
            Stmt::Load(value, at) | Stmt::Store(value, at) => {
                all(&[at.base, at.offset], Scalar::I64)
                    && ty(value).scalar != Scalar::Bool
                    && at.lanes <= ty(value).lanes
                    && at.mask.is_none_or(|mask| is_mask_for(ty(&mask), ty(value)))
            }
            Stmt::Prefetch(at) => all(&[at.base, at.offset], Scalar::I64),
            Stmt::Check(it) => all(&[it.ok], Scalar::Bool) && all(&it.details, Scalar::I64) && it.details.len() <= 2,
            Stmt::Scratch { result, bytes, .. } => all(&[*result, *bytes], Scalar::I64),
            Stmt::Local(array) => self.function.local(*array).is_some_and(|(_, shape)| all(shape, Scalar::I64)),
            Stmt::Sort(array, _) => all(&[*array], Scalar::I64),
            Stmt::Call { args, .. } => all(args, Scalar::I64),
            Stmt::Exit(status) => all(&[*status], Scalar::I32),
            Stmt::If(it) => {
                all(&[it.condition], Scalar::Bool)
                    && like_results(&it.then.yields)
                    && like_results(&it.otherwise.yields)
            }
            Stmt::For(it) => {
                all(&[it.start, it.end, it.index()], Scalar::I64)
                    && it.step > 0
                    && [&it.inits[..], it.carried(), &it.body.yields].into_iter().all(like_results)
                    && (!it.kind.is_free() || it.kind.combine().len() == it.inits.len())
            }
            Stmt::While(it) => {
                it.test.yields.len() == 1
                    && all(&it.test.yields, Scalar::Bool)
                    && [&it.inits[..], &it.test.params, &it.body.yields].into_iter().all(like_results)
            }
            Stmt::Parallel(it) => all(&[it.count, it.cost], Scalar::I64) && all(&it.body.params, Scalar::I64),
        }
    }
}

/// A mask is bools, or once it is in a register, signed integers as wide as the data.
fn is_mask_for(mask: Type, data: Type) -> bool {
    mask == data.with(Scalar::Bool) || (data.is_vector() && mask == data.with(data.scalar.signed()))
}

fn is_well_typed(op: &Op, args: &[Type], result: Type) -> bool {
    use {Binary::*, Unary::*};
    let scalar = result.scalar;
    let same = args.iter().all(|&arg| arg == result);
    match (op, args) {
        (Op::HasFma, []) => result == Scalar::Bool.into(),
        (Op::Opaque | Op::Const(_) | Op::Local(_), _) => false,
        (Op::View, [_, _, ..]) | (Op::Index, _) => same && result == Scalar::I64.into(),
        (Op::Stride(_), [_]) => same && scalar == Scalar::I64,
        (Op::Apply(_), [_, ..]) | (Op::Mark(_), _) => !result.is_vector(),
        (_, []) => result == Scalar::I64.into(),
        (Op::Unary(FromHalf), &[a]) => a == result.with(Scalar::U16) && scalar == Scalar::F32,
        (Op::Unary(ToHalf), &[a]) => a == result.with(Scalar::F32) && scalar == Scalar::U16,
        (Op::Unary(Neg | Abs), [_]) | (Op::Binary(Add | Sub | Mul | Div | Min | Max), [_, _]) => {
            same && scalar != Scalar::Bool
        }
        (Op::Unary(Not), [_]) | (Op::Binary(And | Or | Xor), [_, _]) => same && !scalar.is_float(),
        (Op::Unary(Popcount), [_]) | (Op::Binary(Mod | Shl | Shr), [_, _]) => same && scalar.is_integer(),
        (Op::Binary(Quotient | MulHigh), [_, _]) => same && scalar == scalar.unsigned(),
        (Op::Unary(_), [_]) | (Op::Fma | Op::MulAdd, [_, _, _]) => same && scalar.is_float(),
        (Op::Compare(_), &[a, b]) => a == b && is_mask_for(result, a),
        (Op::Fits(Add | Sub | Mul), &[a, b]) => a == b && a.size() == 8 && result == Scalar::Bool.into(),
        (Op::Select, &[mask, a, b]) => a == result && b == result && is_mask_for(mask, a),
        (Op::Convert, &[a]) => a.lanes == result.lanes && a.scalar != Scalar::Bool && scalar != Scalar::Bool,
        (Op::Truncate, &[a]) => a.lanes == result.lanes && a.scalar.is_float() && scalar.is_signed(),
        (Op::Bitcast, &[a]) => a.size() == result.size() && a.scalar != Scalar::Bool && scalar != Scalar::Bool,
        (Op::Splat, &[a]) => a == scalar.into(),
        (Op::Build, _) => args.len() <= result.lanes.into() && args.iter().all(|&arg| arg == scalar.into()),
        (Op::Extract(lane), &[a]) => result == a.scalar.into() && *lane < a.lanes,
        (Op::Shuffle(lanes), &[a, ..]) => {
            args.iter().all(|&arg| arg == a)
                && result == a.scalar.by(lanes.len() as u16)
                && lanes.iter().all(|&lane| lane == ANY_LANE || lane < a.lanes * args.len() as u16)
        }
        (Op::Pick, &[table, indices]) => table.scalar == scalar && indices.size() == result.size(),
        (Op::DotHalves, [_, _]) => same && matches!(scalar, Scalar::I32 | Scalar::U32),
        (Op::DotPairs, &[a, b]) => a == b && a == Scalar::I16.by(2 * result.lanes) && scalar == Scalar::I32,
        (Op::Any, &[a]) => is_mask_for(a, a) && result == Scalar::Bool.into(),
        (Op::Bits, &[a]) => is_mask_for(a, a) && a.lanes <= 64 && result == Scalar::U64.into(),
        (Op::Widen { .. } | Op::WidenHalf { .. }, &[a]) => {
            a.lanes == 2 * result.lanes && (a.size() == result.size() || scalar == Scalar::Bool)
        }
        (Op::Narrow { .. } | Op::NarrowHalf, &[a, b]) => {
            a == b && 2 * a.lanes == result.lanes && (a.size() == result.size() || scalar == Scalar::Bool)
        }
        _ => false,
    }
}
