//! Tells the values that are a kernel's data from those that only count and find addresses.

use super::*;

impl Function {
    /// For each value, whether it is a float or comes from memory.
    pub(crate) fn data_values(&self) -> Vec<bool> {
        let mut is_data = Vec::from_iter(self.values.iter().map(|data| data.op == Op::Opaque));
        self.body.walk(&mut |stmt| match *stmt {
            Stmt::For(ref it) => is_data[it.index().index()] = false,
            Stmt::Scratch { result, .. } => is_data[result.index()] = false,
            Stmt::Let(value) => {
                let is_derived = self.def(value).1.iter().any(|arg| is_data[arg.index()]);
                is_data[value.index()] = is_derived || self.ty(value).scalar.is_float();
            }
            _ => {}
        });
        is_data
    }

    /// The widest type among a value and its operands.
    pub(crate) fn widest_operand(&self, value: Value) -> Scalar {
        let types = self.def(value).1.iter().map(|&arg| self.ty(arg).scalar);
        types.fold(self.ty(value).scalar, |widest, scalar| if scalar.size() > widest.size() { scalar } else { widest })
    }
}
