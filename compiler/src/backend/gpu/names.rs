//! What a shader's text calls its values. The scheduler names those that it gives a role, and the rest are named for
//! the operation that makes them. naga numbers the names that repeat.

use rustc_hash::FxHashMap;

use crate::ir::*;

#[derive(Default)]
pub(super) struct Names(FxHashMap<Value, String>);

/// Hands the names of a function's values on to their copies.
pub(super) struct Succession<'a> {
    old: Names,
    pub new: &'a mut Names,
}

impl Names {
    /// A value keeps its first name. A long integer lends it to the words that it is made from.
    pub fn give(&mut self, function: &Function, value: Value, name: &str) {
        self.0.entry(value).or_insert_with(|| name.into());
        let is_long = |value| function.ty(value).scalar.is_integer() && function.ty(value).size() == 8;
        match function.def(value) {
            (Op::Convert | Op::Bitcast, &[source]) if is_long(value) => self.give(function, source, name),
            (Op::Build, &[low, high]) => {
                self.give(function, low, name);
                self.give(function, high, &format!("{name}_high"));
            }
            _ => {}
        }
    }

    pub fn get(&self, value: Value) -> Option<&str> {
        self.0.get(&value).map(String::as_str)
    }

    /// For a pass, after which these are the names of the function that it makes.
    pub fn succession(&mut self) -> Succession<'_> {
        Succession { old: std::mem::take(self), new: self }
    }
}

impl Succession<'_> {
    /// For a statement that has just been rewritten.
    pub fn follow(&mut self, r: &mut Rewriter<'_>, stmt: &Stmt) {
        for &value in stmt.results().iter().chain(stmt.regions().flat_map(|region| &region.params)) {
            if let Some(name) = self.old.get(value) {
                let copy = r.get(value);
                self.new.give(&r.b, copy, name);
            }
        }
    }
}

pub(super) fn result_of(op: &Op, scalar: Scalar) -> &'static str {
    match op {
        _ if scalar == Scalar::Bool => "holds",
        Op::Unary(Unary::Neg) => "negated",
        Op::Unary(Unary::Abs) => "magnitude",
        Op::Unary(Unary::Sqrt) => "root",
        Op::Unary(Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Round) => "whole",
        Op::Binary(Binary::Add) => "sum",
        Op::Binary(Binary::Sub) => "difference",
        Op::Binary(Binary::Mul) => "product",
        Op::Binary(Binary::Div | Binary::Quotient) => "quotient",
        Op::Binary(Binary::Min) => "least",
        Op::Binary(Binary::Max) => "greatest",
        Op::Select => "choice",
        Op::Convert => "converted",
        _ if scalar.is_float() => "number",
        _ => "bits",
    }
}
