//! Expressions of a given type. Each is a name, a call, a subscript or in parentheses, so it can stand anywhere.

use kernelrt::DType::{self, *};
use kernelrt::Kind;

use super::{DTYPES, Generator, Helper, Type};

impl Generator {
    /// Its dtype is exactly the one asked for, and never a Python number's.
    pub fn value(&mut self, ty: &Type, depth: u32) -> String {
        let Some(depth) = depth.min(self.size as u32).checked_sub(1) else { return self.leaf(ty) };
        let special = match self.rng.u8(..16) {
            0 => Some(self.leaf(ty)),
            1 | 2 => {
                let from = ty.with(self.dtype());
                Some(format!("{}({})", ty.dtype, self.value(&from, depth)))
            }
            3 | 4 => Some(self.choice(ty, depth)),
            5 => self.helper_value(ty, depth),
            6..=11 if self.arrays => self.array_operation(ty, depth),
            _ => None,
        };
        special.unwrap_or_else(|| match ty.dtype.kind() {
            Kind::Bool => self.truth(ty, depth),
            Kind::Float => self.float(ty, depth),
            _ => self.integer(ty, depth),
        })
    }

    pub fn condition(&mut self, depth: u32) -> String {
        self.truth(&Type::scalar(Bool), depth)
    }

    pub fn leaf(&mut self, ty: &Type) -> String {
        if ty.shape.is_empty() && !self.scope.indices.is_empty() && self.chance(6) {
            return format!("{}(int64({}))", ty.dtype, self.pick(&self.scope.indices.clone()).0);
        }
        if ty.shape.is_empty()
            && self.chance(2)
            && let Some(element) = self.element(ty.dtype, 0)
        {
            return element;
        }
        let exact = if self.chance(4) { None } else { self.variable(|variable| variable.ty == *ty) };
        match exact.or_else(|| self.variable(|variable| variable.ty.shape == ty.shape)) {
            Some(variable) => cast(variable.name, variable.ty.dtype, ty.dtype),
            None if ty.shape.is_empty() => {
                self.element(ty.dtype, 0).unwrap_or_else(|| format!("{}({})", ty.dtype, self.literal(ty.dtype)))
            }
            None => self.comprehension(ty, 0),
        }
    }

    /// Something that leaves the type as it is when it meets a value of type `ty`.
    pub fn operand(&mut self, ty: &Type, depth: u32) -> String {
        match self.rng.u8(..8) {
            0 | 1 => self.literal(ty.dtype),
            2 => {
                let narrower: Vec<_> = DTYPES.into_iter().filter(|dtype| dtype.casts_safely_to(ty.dtype)).collect();
                let narrower = ty.with(self.pick(&narrower));
                self.value(&narrower, depth)
            }
            3 => self.value(&Type { dtype: ty.dtype, shape: ty.shape.iter().skip(1).copied().collect() }, depth),
            _ => self.value(ty, depth),
        }
    }

    pub fn literal(&mut self, dtype: DType) -> String {
        let text = match dtype.integer_range() {
            Some((least, greatest)) => match self.rng.u8(..8) {
                0 => self.pick(&[least, greatest, greatest / 2 + 1]),
                1 => self.rng.i128(least..=greatest),
                2 => 1 << self.rng.usize(..8 * dtype.size() - 1),
                _ => self.rng.i128(least.max(-4)..12),
            }
            .to_string(),
            None if dtype == Bool => self.pick(&["True", "False"]).to_string(),
            None => {
                self.pick(&["0.0", "-0.0", "1.0", "-1", "2", "0.5", "0.1", "-3.75", "1e10", "7", "inf"]).to_string()
            }
        };
        if text.starts_with('-') { format!("({text})") } else { text }
    }

    /// The operators that give their left operand's dtype.
    pub fn operator(&mut self, dtype: DType) -> &'static str {
        self.pick(match dtype.kind() {
            Kind::Bool => &["&", "|", "^"][..],
            Kind::Float => &["+", "+", "+", "-", "-", "*", "*", "*", "/", "/", "//", "%"],
            _ => &["+", "+", "+", "-", "-", "*", "*", "//", "%", "&", "|", "^", "<<", ">>"],
        })
    }

    pub fn binary(&mut self, ty: &Type, depth: u32) -> String {
        let (a, b) = self.pair(ty, depth);
        format!("({a} {} {b})", self.operator(ty.dtype))
    }

    fn pair(&mut self, ty: &Type, depth: u32) -> (String, String) {
        let (a, b) = (self.value(ty, depth), self.operand(ty, depth));
        if self.chance(4) { (b, a) } else { (a, b) }
    }

    fn choice(&mut self, ty: &Type, depth: u32) -> String {
        if ty.shape.is_empty() != self.chance(3) {
            let (a, b) =
                if ty.shape.is_empty() { self.pair(ty, depth) } else { (self.value(ty, depth), self.leaf(ty)) };
            // Python would keep the type of the side that it takes.
            return format!("{}({a} if {} else {b})", ty.dtype, self.condition(depth.min(1)));
        }
        let (a, b) = self.pair(ty, depth);
        format!("where({}, {a}, {b})", self.truth(&ty.with(Bool), depth.min(1)))
    }

    fn truth(&mut self, ty: &Type, depth: u32) -> String {
        let (compared, less) = (ty.with(self.dtype()), depth.saturating_sub(1));
        let op = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        match (self.rng.u8(..12), ty.shape.is_empty()) {
            (0 | 1, true) if depth > 0 => {
                format!("({} {} {})", self.truth(ty, less), self.pick(&["and", "or"]), self.value(ty, depth))
            }
            (2, true) => format!("(not {})", self.value(&compared, depth)),
            (3, true) => {
                let (a, b) = self.pair(&compared, less);
                format!("({a} {op} {b} <= {})", self.value(&compared, less))
            }
            (2, false) => format!("(~{})", self.value(ty, depth)),
            (4, _) => self.binary(ty, depth),
            (5, _) if compared.dtype.kind() == Kind::Float => {
                format!("{}({})", self.pick(&["isnan", "isinf", "isfinite"]), self.value(&compared, depth))
            }
            (6 | 7, _) => {
                let other = ty.with(self.dtype());
                format!("({} {op} {})", self.value(&compared, depth), self.value(&other, less))
            }
            _ => {
                let (a, b) = self.pair(&compared, depth);
                format!("({a} {op} {b})")
            }
        }
    }

    fn integer(&mut self, ty: &Type, depth: u32) -> String {
        match self.rng.u8(..16) {
            0 => format!("({}{})", self.pick(&["-", "~"]), self.value(ty, depth)),
            1 => format!("{}({})", self.pick(&["abs", "sign"]), self.value(ty, depth)),
            2 => format!("{}(popcount({}))", ty.dtype, self.value(ty, depth)),
            3 => format!("({} {} {})", self.value(ty, depth), self.pick(&["<<", ">>", "**"]), self.rng.u8(..9)),
            4 => format!("({} ** ({} & 7))", self.value(ty, depth), self.value(ty, 0)),
            5 if ty.dtype.size() >= 4 && self.dtypes.contains(&Float32) => {
                let float = ty.with(if ty.dtype.size() == 4 { Float32 } else { Float64 });
                format!("bitcast({}, {})", self.not_nan(&float), ty.dtype)
            }
            6 | 7 => self.extremum(ty, depth),
            _ => self.binary(ty, depth),
        }
    }

    fn float(&mut self, ty: &Type, depth: u32) -> String {
        match self.rng.u8(..20) {
            4 | 6 | 8 if self.rounds_as_numpy => self.binary(ty, depth),
            0 => format!("(-{})", self.value(ty, depth)),
            1..=3 => {
                let function = self.pick(&["abs", "sqrt", "floor", "ceil", "trunc", "round", "sign"]);
                format!("{function}({})", self.value(ty, depth))
            }
            4 => format!("({} ** {})", self.value(ty, depth), self.rng.u8(..5)),
            5 => format!("copysign({}, {})", self.value(ty, depth), self.not_nan(ty)),
            6 => format!("fma({}, {}, {})", self.value(ty, depth), self.value(ty, 0), self.value(ty, 0)),
            7 => {
                let function = self.pick(&["fmin", "fmax", "fmod"]);
                format!("{function}({}, {})", self.value(ty, depth), self.value(ty, depth))
            }
            8 => format!("{}({}({}))", ty.dtype, self.pick(&[Float16, BFloat16]), self.value(ty, depth)),
            9 => {
                let bits = ty.with(if ty.dtype == Float32 { UInt32 } else { Int64 });
                format!("bitcast({}, {})", self.value(&bits, depth), ty.dtype)
            }
            10 | 11 => self.extremum(ty, depth),
            _ => self.binary(ty, depth),
        }
    }

    fn extremum(&mut self, ty: &Type, depth: u32) -> String {
        let (a, b) = self.pair(ty, depth);
        match self.pick(&["minimum", "maximum", "min", "max", "clip"]) {
            "clip" => format!("clip({}, {a}, {b})", self.value(ty, 0)),
            function => format!("{function}({a}, {b})"),
        }
    }

    /// A float whose bits may be looked at.
    fn not_nan(&mut self, ty: &Type) -> String {
        let value = self.leaf(ty);
        format!("where(isnan({value}), 1.0, {value})")
    }

    fn helper_value(&mut self, ty: &Type, depth: u32) -> Option<String> {
        let helper = self.callable(|helper| helper.results.len() == 1 && helper.results[0].shape == ty.shape)?;
        Some(cast(self.call(&helper, depth), helper.results[0].dtype, ty.dtype))
    }

    pub fn callable(&mut self, wanted: impl Fn(&Helper) -> bool) -> Option<Helper> {
        let has_room = self.scope.passes <= 1 && self.scope.dimensions.contains(&"N");
        let fits = |helper: &&Helper| wanted(helper) && (helper.parameters[0].shape.is_empty() || has_room);
        let helpers: Vec<_> = self.helpers.iter().filter(fits).cloned().collect();
        (!helpers.is_empty()).then(|| self.pick(&helpers))
    }

    pub fn call(&mut self, helper: &Helper, depth: u32) -> String {
        let argument = |ty: &Type| {
            self.scoped(|this| {
                this.enter(&ty.shape);
                this.value(ty, depth.min(1))
            })
        };
        let arguments: Vec<_> = helper.parameters.iter().map(argument).collect();
        format!("{}({})", helper.name, arguments.join(", "))
    }
}

pub fn cast(value: String, from: DType, to: DType) -> String {
    if from == to { value } else { format!("{to}({value})") }
}
