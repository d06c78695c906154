//! Expressions that make, index and reduce arrays.

use kernelrt::DType::{self, *};
use kernelrt::Kind;

use super::expression::cast;
use super::{Generator, Shape, Type, Variable};

/// Deeper nests would take the interpreter too long.
pub const MOST_PASSES: u32 = 2;

impl Generator {
    /// A shape that a loop may run over from here.
    pub fn array_shape(&mut self) -> Option<Shape> {
        let room = MOST_PASSES.checked_sub(self.scope.passes)? as usize;
        let mut shape = self.variable(|variable| !variable.ty.shape.is_empty())?.ty.shape;
        if self.chance(4) {
            shape.reverse();
        }
        shape.truncate(if self.chance(2) { room } else { room.min(1) });
        (!shape.is_empty()).then_some(shape)
    }

    /// Notes that what follows runs once for each element of `shape`.
    pub fn enter(&mut self, shape: &[&'static str]) {
        self.scope.passes += shape.iter().filter(|size| **size != "3").count() as u32;
        self.deepest = self.deepest.max(self.scope.passes);
    }

    /// Whether many numbers of a dtype may be added up.
    pub fn may_add(&self, dtype: DType) -> bool {
        !self.rounds_as_numpy || dtype.kind() != Kind::Float
    }

    /// Declares a loop variable.
    pub fn index_over(&mut self, size: &'static str) -> String {
        let name = self.fresh("i");
        self.scope.indices.push((name.clone(), size));
        name
    }

    pub fn array_operation(&mut self, ty: &Type, depth: u32) -> Option<String> {
        if ty.shape.is_empty() {
            return if self.chance(2) { self.reduction(ty.dtype, depth) } else { self.element(ty.dtype, depth) };
        }
        Some(match (self.rng.u8(..12), &ty.shape[..]) {
            (0 | 1, _) => format!("{}[::-1]", self.value(ty, depth)),
            (2, [size]) => format!("full({size}, {}, {})", self.value(&Type::scalar(ty.dtype), depth), ty.dtype),
            (3, [size]) => format!("{}(arange({size}))", ty.dtype),
            (4, [_]) => format!("{}({}({}))", ty.dtype, self.pick(&["sort", "cumsum"]), self.value(ty, depth)),
            (5, [size]) => {
                let table = self.variable(|variable| variable.ty.shape.len() == 1 && variable.ty.shape != ty.shape)?;
                let indices = self.value(&Type { dtype: Int64, shape: vec![size] }, depth.min(1));
                cast(format!("{}[{indices} % {}]", table.name, table.ty.shape[0]), table.ty.dtype, ty.dtype)
            }
            (6 | 7, [size]) => {
                let matrix =
                    self.variable(|variable| variable.ty.shape.len() == 2 && variable.ty.shape.contains(size))?;
                let axis = usize::from(matrix.ty.shape[0] == *size);
                let sum = if self.may_add(matrix.ty.dtype) { "sum" } else { "min" };
                let line = match self.chance(2) {
                    true => format!("{}({}, axis={axis})", self.pick(&[sum, "max", "argmin", "any"]), matrix.name),
                    false if axis == 0 => format!("{}[{}]", matrix.name, self.index(matrix.ty.shape[0], 0)),
                    false => format!("{}[:, {}]", matrix.name, self.index(matrix.ty.shape[1], 0)),
                };
                format!("{}({line})", ty.dtype)
            }
            (8, [size]) if ty.dtype.is_integer() => {
                let matrix =
                    self.variable(|variable| variable.ty.shape.len() == 2 && variable.ty.shape.contains(size))?;
                let is_left = matrix.ty.shape[0] == *size;
                let vector = self.leaf(&Type { dtype: ty.dtype, shape: vec![matrix.ty.shape[usize::from(is_left)]] });
                let matrix = cast(matrix.name, matrix.ty.dtype, ty.dtype);
                if is_left { format!("({matrix} @ {vector})") } else { format!("({vector} @ {matrix})") }
            }
            (7, [rows, columns]) if ty.dtype.is_integer() => {
                let [a, b] = [[*rows, "K"], ["K", *columns]].map(|shape| Type { dtype: ty.dtype, shape: shape.into() });
                format!("({} @ {})", self.leaf(&a), self.leaf(&b))
            }
            (2..=4, [rows, columns]) => {
                format!("{}.T", self.value(&Type { dtype: ty.dtype, shape: vec![columns, rows] }, depth))
            }
            (5 | 6, [rows, _]) => {
                let column = self.value(&Type { dtype: ty.dtype, shape: vec![rows] }, depth);
                format!("({} {} {column}[:, None])", self.value(ty, depth), self.operator(ty.dtype))
            }
            _ => self.comprehension(ty, depth),
        })
    }

    /// The caller has entered the shape.
    pub fn comprehension(&mut self, ty: &Type, depth: u32) -> String {
        self.scoped(|this| {
            let indices: Vec<_> = ty.shape.iter().map(|size| this.index_over(size)).collect();
            let item = this.value(&Type::scalar(ty.dtype), depth);
            let wrap = |item, (index, size)| format!("[{item} for {index} in range({size})]");
            // The cast keeps `+` and `*` from meaning what they do for a list.
            format!("{}({})", ty.dtype, indices.iter().zip(&ty.shape).rfold(item, wrap))
        })
    }

    pub fn element(&mut self, dtype: DType, depth: u32) -> Option<String> {
        let array = self.variable(|variable| !variable.ty.shape.is_empty())?;
        let element = match (&array.ty.shape[..], self.chance(3)) {
            // Whatever the index, the lanes that would be out of bounds are switched off.
            ([size], true) => {
                let index = match self.scope.indices.last().cloned() {
                    Some((index, _)) if self.chance(2) => {
                        format!("{index} {}", self.pick(&["- 1", "+ 1", "* 2", "+ 5"]))
                    }
                    _ => self.wild_index(depth),
                };
                let otherwise = format!("{}({})", array.ty.dtype, self.literal(array.ty.dtype));
                format!("({}[{index}] if 0 <= {index} < {size} else {otherwise})", array.name)
            }
            _ => self.subscript(&array, depth),
        };
        Some(cast(element, array.ty.dtype, dtype))
    }

    pub fn subscript(&mut self, array: &Variable, depth: u32) -> String {
        let indices: Vec<_> = array.ty.shape.iter().map(|size| self.index(size, depth)).collect();
        format!("{}[{}]", array.name, indices.join(", "))
    }

    /// In bounds, unless the dimension is empty or the program is risky.
    fn index(&mut self, size: &'static str, depth: u32) -> String {
        let running = self.scope.indices.iter().rfind(|(_, bound)| *bound == size).map(|(name, _)| name.clone());
        match (self.rng.u8(..12), running) {
            // The compiler would refuse an index that is past a constant size.
            (0, Some(index)) if self.risky && size != "3" => format!("{index} + 1"),
            (1 | 2, Some(index)) => format!("{size} - 1 - {index}"),
            (3, Some(index)) => format!("{index} // 2"),
            (4..=10, Some(index)) => index,
            (0..=5, _) => self.pick(&["0", "-1", &format!("{size} // 2")]).to_string(),
            _ => format!("{} % {size}", self.wild_index(depth)),
        }
    }

    fn wild_index(&mut self, depth: u32) -> String {
        let ty = Type::scalar(self.dtype());
        match self.variable(|variable| variable.ty.shape.is_empty()) {
            _ if depth > 0 => format!("int64({})", self.value(&ty, 1)),
            Some(variable) => format!("int64({})", variable.name),
            None => self.rng.u8(..9).to_string(),
        }
    }

    fn reduction(&mut self, dtype: DType, depth: u32) -> Option<String> {
        let ty = Type { shape: self.array_shape()?, dtype: if self.chance(2) { dtype } else { self.dtype() } };
        let total = match self.may_add(ty.dtype) {
            true => self.pick(&["sum", "sum", "sum", "prod", "any", "all"]),
            false => self.pick(&["prod", "any", "all"]),
        };
        // A mean adds in float64, which rounds integers of 64 bits.
        let may_round = !self.rounds_as_numpy && self.dtypes.contains(&DType::Float64);
        let mean = if may_round || (self.may_add(ty.dtype) && ty.dtype.size() < 8) { "mean" } else { "max" };
        let reduced = self.scoped(|this| {
            this.enter(&ty.shape);
            match (this.rng.u8(..10), &ty.shape[..]) {
                (0 | 1, [size]) => {
                    let index = this.index_over(size);
                    let item = this.value(&Type::scalar(ty.dtype), depth);
                    let filter = if this.chance(2) { format!(" if {}", this.condition(1)) } else { String::new() };
                    format!("{total}({item} for {index} in range({size}){filter})")
                }
                (2, _) => {
                    let (a, op, b) = (this.value(&ty, depth), this.operator(ty.dtype), this.value(&ty, 0));
                    format!("{total}({a}[1:] {op} {b}[:-1])")
                }
                (3, _) => {
                    let from = this.scope.indices.last().map_or("2".to_string(), |(index, _)| index.clone());
                    let slices = ["::2", "1::3", "::-2", "-3:", &format!(":{from}"), &format!("{from}:{from} + 4")];
                    format!("{total}({}[{}])", this.value(&ty, depth), this.pick(&slices))
                }
                (4, [_]) if matches!(ty.dtype.kind(), Kind::Signed | Kind::Unsigned) => {
                    format!("dot({}, {})", this.value(&ty, depth), this.value(&ty, 0))
                }
                (4..=7, _) => {
                    format!("{}({})", this.pick(&["min", "max", "argmin", "argmax", mean]), this.value(&ty, depth))
                }
                _ => format!("{total}({})", this.value(&ty, depth)),
            }
        });
        Some(format!("{dtype}({reduced})"))
    }
}
