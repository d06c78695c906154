//! Arrays as tests write, compare and print them.

use kernelrt::{Array, BF16, DType, F16, Kind};
use serde_json::{Value, json};

use crate::script::split;

/// Elements in C order.
#[derive(Clone, Debug)]
pub struct Tensor {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
    /// Whether it was written without a dtype, and is passed as Python's numbers are.
    pub literal: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Integer(i128),
    /// The real and imaginary parts.
    Float(f64, f64),
}

/// How far a float may be from the expected one. All NaNs are equal.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// Whether a CPU must give the same bits.
    pub exact: bool,
    pub on_gpu: bool,
}

impl Tolerance {
    pub const NONE: Tolerance = Tolerance { exact: true, on_gpu: false };

    /// Whether other bits will do, that are `error` away from a float of this `size`.
    fn allows(self, dtype: DType, error: f64, size: f64) -> bool {
        let on_cpu = if self.exact { 0.0 } else { 4.0 };
        let (epsilon, least_normal, on_gpu) = match dtype {
            DType::Float16 => (2f64.powi(-10), 2f64.powi(-14), 1.0),
            DType::BFloat16 => (2f64.powi(-7), f32::MIN_POSITIVE.into(), 1.0),
            DType::Float32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into(), on_cpu + 16.0),
            _ => (f64::EPSILON, f64::MIN_POSITIVE, on_cpu + 16.0),
        };
        size.is_finite()
            && match self.on_gpu {
                // Denormals may be flushed, and zeros have any sign.
                true if size < least_normal => error <= least_normal,
                true => error <= on_gpu * epsilon * size,
                false => !self.exact && dtype.size() > 2 && error <= on_cpu * epsilon * size,
            }
    }
}

impl From<&Array> for Tensor {
    fn from(array: &Array) -> Tensor {
        Tensor { dtype: array.dtype(), shape: array.shape().to_vec(), bytes: array.as_bytes().to_vec(), literal: false }
    }
}

impl Tensor {
    pub fn new(dtype: DType, shape: Vec<usize>, numbers: impl IntoIterator<Item = Number>) -> Tensor {
        let bytes = numbers.into_iter().flat_map(|number| encode(dtype, number)).collect();
        Tensor { dtype, shape, bytes, literal: false }
    }

    /// Reads `int8[[1, 2], [3, 4]]`, `float32(1.5)`, or a bare `2.5` or `[1, 2]`.
    pub fn parse(text: &str) -> Result<Tensor, String> {
        let (name, rest) = text.split_at(text.find(['[', '(']).unwrap_or(0));
        let mut leaves = vec![];
        let shape = nest(rest.trim_matches(['(', ')']), &mut leaves)?;
        let numbers: Vec<_> =
            leaves.iter().map(|leaf| number(leaf).ok_or(format!("`{leaf}`"))).collect::<Result<_, _>>()?;
        let is_integer = numbers.iter().all(|number| matches!(number, Number::Integer(_)));
        let dtype = match name {
            "" if rest.contains('j') => DType::Complex128,
            "" if rest.contains("True") || rest.contains("False") => DType::Bool,
            "" if is_integer => DType::Int64,
            "" => DType::Float64,
            _ => DType::from_name(name).ok_or(format!("`{name}` is not a dtype"))?,
        };
        if let Some((least, greatest)) = dtype.integer_range()
            && !numbers.iter().all(|number| matches!(number, Number::Integer(n) if (least..=greatest).contains(n)))
        {
            return Err(format!("{rest} does not fit {dtype}"));
        }
        Ok(Tensor { literal: name.is_empty(), ..Tensor::new(dtype, shape, numbers) })
    }

    pub fn to_json(&self) -> Value {
        json!({"dtype": self.dtype.name(), "shape": self.shape, "bytes": self.bytes, "literal": self.literal})
    }

    pub fn from_json(array: &Value) -> Tensor {
        let dtype = array["dtype"].as_str().and_then(DType::from_name).expect("it has a dtype");
        let shape = serde_json::from_value(array["shape"].clone()).expect("it has a shape");
        let bytes = serde_json::from_value(array["bytes"].clone()).expect("it has bytes");
        Tensor { dtype, shape, bytes, literal: false }
    }

    /// The first way in which this differs from `expected`.
    pub fn difference(&self, expected: &Tensor, tolerance: Tolerance) -> Option<String> {
        if (self.dtype, &self.shape) != (expected.dtype, &expected.shape) {
            let (got, wanted) = ((self.dtype, &self.shape), (expected.dtype, &expected.shape));
            return Some(format!("it is {got:?}, and should be {wanted:?}"));
        }
        let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
        let matches = |(_, pair): &(usize, (Number, Number))| match *pair {
            (Number::Float(a, b), Number::Float(c, d)) => {
                same(a, c) && same(b, d) || tolerance.allows(part(self.dtype), (a - c).hypot(b - d), c.hypot(d))
            }
            (Number::Integer(a), Number::Integer(b)) => a == b,
            _ => false,
        };
        let (index, (got, wanted)) = self.numbers().zip(expected.numbers()).enumerate().find(|pair| !matches(pair))?;
        Some(format!("element {index} of {:?} is {}, and should be {}", self.shape, self.show(got), self.show(wanted)))
    }

    /// Broadcasts the dimensions before the last `core` to `outer`, then repeats them to one dimension of `length`.
    pub fn tiled(&self, outer: &[usize], core: usize, length: usize) -> Tensor {
        let (own, core) = self.shape.split_at(self.shape.len() - core);
        let row = core.iter().product::<usize>() * self.dtype.size();
        let mut bytes = vec![];
        for mut position in 0..length {
            let (mut offset, mut stride) = (0, row);
            for (size, own) in outer.iter().rev().zip(own.iter().rev()) {
                offset += position % size % own * stride;
                (position, stride) = (position / size, stride * own);
            }
            bytes.extend_from_slice(&self.bytes[offset..offset + row]);
        }
        Tensor { shape: [&[length], core].concat(), bytes, ..*self }
    }

    fn numbers(&self) -> impl Iterator<Item = Number> {
        self.bytes.chunks(self.dtype.size()).map(|bytes| decode(self.dtype, bytes))
    }

    fn show(&self, number: Number) -> String {
        match number {
            Number::Integer(value) => value.to_string(),
            Number::Float(re, im) if self.dtype.kind() == Kind::Complex => format!("{re:?}{im:+?}j"),
            Number::Float(value, _) => format!("{value:?}"),
        }
    }
}

/// Collects the numbers of a nested list, and gives its shape.
fn nest<'a>(text: &'a str, leaves: &mut Vec<&'a str>) -> Result<Vec<usize>, String> {
    let Some(inside) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
        leaves.push(text);
        return Ok(vec![]);
    };
    let shapes: Vec<_> = split(inside).into_iter().map(|item| nest(item, leaves)).collect::<Result<_, _>>()?;
    if shapes.iter().any(|shape| *shape != shapes[0]) {
        return Err(format!("{text} is ragged"));
    }
    Ok([shapes.len()].into_iter().chain(shapes.into_iter().next().unwrap_or_default()).collect())
}

fn number(text: &str) -> Option<Number> {
    if let Some(parts) = text.strip_suffix('j') {
        let sign = parts.rmatch_indices(['+', '-']).map(|(at, _)| at).find(|&at| !parts[..at].ends_with('e'));
        let (re, im) = parts.split_at(sign.unwrap_or(0));
        return Some(Number::Float(if re.is_empty() { 0.0 } else { re.parse().ok()? }, im.parse().ok()?));
    }
    match text {
        "True" | "False" => Some(Number::Integer((text == "True").into())),
        _ => text.parse().map(Number::Integer).or(text.parse().map(|value| Number::Float(value, 0.0))).ok(),
    }
}

/// The dtype of a complex dtype's parts.
fn part(dtype: DType) -> DType {
    match dtype {
        DType::Complex64 => DType::Float32,
        DType::Complex128 => DType::Float64,
        real => real,
    }
}

fn encode(dtype: DType, number: Number) -> Vec<u8> {
    let float = |value: f64| match part(dtype) {
        DType::Float16 => F16::from_f64(value).0.to_le_bytes().to_vec(),
        DType::BFloat16 => BF16::from_f64(value).0.to_le_bytes().to_vec(),
        DType::Float32 => (value as f32).to_le_bytes().to_vec(),
        _ => value.to_le_bytes().to_vec(),
    };
    match (dtype.kind(), number) {
        (Kind::Float | Kind::Complex, Number::Integer(value)) => encode(dtype, Number::Float(value as f64, 0.0)),
        (Kind::Complex, Number::Float(re, im)) => [float(re), float(im)].concat(),
        (_, Number::Float(value, _)) => float(value),
        (_, Number::Integer(value)) => value.to_le_bytes()[..dtype.size()].to_vec(),
    }
}

fn decode(dtype: DType, bytes: &[u8]) -> Number {
    let bits = |bytes: &[u8]| bytes.iter().rfold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
    let float = |bytes: &[u8]| match part(dtype) {
        DType::Float16 => F16(bits(bytes) as u16).to_f32().into(),
        DType::BFloat16 => BF16(bits(bytes) as u16).to_f32().into(),
        DType::Float32 => f32::from_bits(bits(bytes) as u32).into(),
        _ => f64::from_bits(bits(bytes)),
    };
    match dtype.kind() {
        Kind::Bool | Kind::Unsigned => Number::Integer(bits(bytes).into()),
        Kind::Signed => {
            let unused = 128 - 8 * bytes.len();
            Number::Integer(i128::from(bits(bytes)) << unused >> unused)
        }
        Kind::Float => Number::Float(float(bytes), 0.0),
        Kind::Complex => Number::Float(float(&bytes[..bytes.len() / 2]), float(&bytes[bytes.len() / 2..])),
    }
}
