//! The call that an explanation has in mind, and the values that follow from its sizes.

use kernelrt::spec::{Signature, Size, SizeOp};
use rustc_hash::FxHashMap;

use crate::ir::{Builder, For, Function, Op, Value};

const CORE_SIZE: usize = 256;
/// For a size that another is shortened by, as the `K` of `N - K + 1` is.
const WINDOW_SIZE: usize = 8;
const OUTER_POSITIONS: usize = 256;

/// Data in C order, of these sizes.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// None if the kernel has no outer dimensions.
    pub outer: Option<usize>,
    /// Each named dimension.
    pub sizes: Vec<(String, usize)>,
}

impl Call {
    pub(super) fn new(signature: &Signature, given: &[(String, usize)], outer: Option<usize>) -> Call {
        let sizes = || signature.dimensions.iter().filter_map(|dimension| dimension.size.as_ref());
        let size = |n: usize, name: &str| match given.iter().rfind(|given| given.0 == name) {
            Some(&(_, size)) => size,
            None if sizes().any(|size| subtracts(size, n)) => WINDOW_SIZE,
            None => CORE_SIZE,
        };
        let named = signature.dimensions.iter().enumerate().filter(|(_, dimension)| dimension.size.is_none());
        Call {
            outer: signature.arguments.iter().any(|argument| argument.outer).then(|| outer.unwrap_or(OUTER_POSITIONS)),
            sizes: named.map(|(n, dimension)| (dimension.text.clone(), size(n, &dimension.text))).collect(),
        }
    }
}

fn subtracts(size: &Size, dimension: usize) -> bool {
    let Size::Binary(op, a, b) = size else { return false };
    (*op == SizeOp::Subtract && **b == Size::Dimension(dimension)) || subtracts(a, dimension) || subtracts(b, dimension)
}

/// The scalars of a function that do not depend on the data, with each loop at its middle iteration.
pub(super) struct Known<'a> {
    function: &'a Function,
    dimensions: Vec<usize>,
    /// It folds the constants.
    b: Builder,
    values: FxHashMap<Value, Value>,
}

impl<'a> Known<'a> {
    pub fn new(function: &'a Function, signature: &Signature, call: &Call) -> Self {
        let size = |text: &str| call.sizes.iter().find(|size| size.0 == text).map_or(CORE_SIZE, |size| size.1);
        let cores = signature.dimensions.iter().map(|dimension| size(&dimension.text));
        let dimensions = [call.outer.unwrap_or(1)].into_iter().chain(cores).collect();
        Known { function, dimensions, b: Builder::new(), values: FxHashMap::default() }
    }

    fn get(&mut self, value: Value) -> Option<Value> {
        let constant = self.function.bits(value).map(|bits| self.b.constant(self.function.ty(value), bits));
        constant.or_else(|| self.values.get(&value).copied())
    }

    pub fn integer(&mut self, value: Value) -> Option<i128> {
        self.get(value).and_then(|known| self.b.integer(known))
    }

    pub fn truth(&mut self, value: Value) -> Option<bool> {
        self.get(value).and_then(|known| self.b.bits(known)).map(|bits| bits != 0)
    }

    pub fn compute(&mut self, value: Value) {
        let known = match self.function.def(value) {
            (&Op::Dimension(n), _) => Some(self.b.int(self.dimensions[usize::from(n)] as i64)),
            (&Op::Step { dense, .. }, _) => dense.map(|bytes| self.b.int(bytes)),
            (op, args) => {
                let args: Option<Vec<Value>> = args.iter().map(|&arg| self.get(arg)).collect();
                args.filter(|_| op.is_lanewise()).map(|args| self.b.op(self.function.ty(value), op.clone(), &args))
            }
        };
        self.values.extend(known.map(|known| (value, known)));
    }

    pub fn assign(&mut self, targets: &[Value], sources: &[Value]) {
        for (&target, &source) in targets.iter().zip(sources) {
            let known = self.get(source);
            self.values.extend(known.map(|known| (target, known)));
        }
    }

    /// Goes to a loop's middle iteration, and says how many it has.
    pub fn enter(&mut self, it: &For) -> Option<f64> {
        let (start, step) = (self.integer(it.start)?, i128::from(it.step));
        let turns = ((self.integer(it.end)? - start).max(1) - 1) / step + 1;
        let middle = self.b.int((start + (turns - 1) / 2 * step) as i64);
        self.values.insert(it.index(), middle);
        Some(turns as f64)
    }
}
