//! Random arrays for the parameters that `bench` was not given.

use kernelrt::spec::{Argument, Kernel, Loop, Size};
use kernelrt::{Array, BF16, DType, F16, Kind};

use crate::console::{self, Failure, Result};
use crate::run::input::Input;

const CORE_SIZE: usize = 256;
/// A few arrays of this size stay in the second-level cache.
pub const ELEMENTS: usize = 16_384;

pub struct Recipe<'a> {
    pub kernel: &'a Kernel,
    pub sizes: &'a [(String, usize)],
    pub outer: Option<usize>,
    /// Of the largest array, if nothing gives the outer positions.
    pub elements: usize,
    pub dtype: Option<DType>,
}

impl Recipe<'_> {
    /// Fills each gap with an array that suits the inputs that were given.
    pub fn complete(&self, given: Vec<Option<Input>>) -> Result<Vec<Input>> {
        if given.iter().all(Option::is_some) && (self.outer.is_some() || self.dtype.is_some()) {
            return Err(Failure::Usage("--outer and --dtype describe random arrays, and no input is random".into()));
        }
        let sizes = self.core_sizes(&given)?;
        if given.iter().all(Option::is_some) {
            return Ok(given.into_iter().flatten().collect());
        }
        let parameters = &self.kernel.signature.arguments[..given.len()];
        let must_match = given.iter().zip(parameters).any(|(input, parameter)| input.is_none() && parameter.outer);
        if must_match && self.outer.is_none() && given.iter().flatten().any(|input| !input.is_dense()) {
            return Err(Failure::Usage("random arrays cannot match ragged or missing data; give every input".into()));
        }
        let cores = Vec::from_iter(parameters.iter().map(|one| Vec::from_iter(one.core.iter().map(|&n| sizes[n]))));
        let (outer, dtypes) = (self.outer_shape(&given, &cores)?, &self.choose_loop(&given)?.dtypes);
        let mut random = Random(0x9e37_79b9_7f4a_7c15);
        let fill = |(index, input): (usize, Option<Input>)| match input {
            Some(input) => Ok(input),
            None => {
                let shape = [if parameters[index].outer { &outer[..] } else { &[] }, &cores[index]].concat();
                Ok(Input::generated(random.array(dtypes[index], &shape)?, &parameters[index]))
            }
        };
        given.into_iter().enumerate().map(fill).collect()
    }

    /// One for each of the signature's dimensions. The call itself reports any that disagree.
    fn core_sizes(&self, given: &[Option<Input>]) -> Result<Vec<usize>> {
        let dimensions = &self.kernel.signature.dimensions;
        let mut sizes = Vec::from_iter(dimensions.iter().map(|dimension| match dimension.size {
            Some(Size::Constant(size)) => size as usize,
            _ => CORE_SIZE,
        }));
        for (parameter, shape) in self.dense_shapes(given) {
            parameter.core.iter().rev().zip(shape.iter().rev()).for_each(|(&slot, &size)| sizes[slot] = size);
        }
        for (name, size) in self.sizes {
            let slot = dimensions.iter().position(|dimension| dimension.size.is_none() && dimension.text == *name);
            let unknown = || Failure::Usage(format!("`{}` has no dimension named `{name}`", self.kernel.name));
            sizes[slot.ok_or_else(unknown)?] = *size;
        }
        Ok(sizes)
    }

    fn outer_shape(&self, given: &[Option<Input>], cores: &[Vec<usize>]) -> Result<Vec<usize>> {
        let broadcast = self.kernel.signature.arguments.iter().zip(cores).filter(|(parameter, _)| parameter.outer);
        let largest_core = broadcast.map(|(_, core)| core.iter().fold(1, |all: usize, &n| all.saturating_mul(n))).max();
        let outer_of = |(parameter, mut shape): (&Argument, Vec<usize>)| {
            shape.truncate(shape.len().saturating_sub(parameter.core.len()));
            Some(shape).filter(|outer| parameter.outer && !outer.is_empty())
        };
        match (self.outer, largest_core) {
            (Some(_), None) => {
                Err(Failure::Usage(format!("`{}` has no `...` for --outer; use --size", self.kernel.name)))
            }
            (Some(count), _) => Ok(vec![count]),
            (None, core) => {
                let of_an_input = self.dense_shapes(given).filter_map(outer_of).max_by_key(Vec::len);
                Ok(of_an_input.unwrap_or(vec![self.elements.div_ceil(core.unwrap_or(1).max(1))]))
            }
        }
    }

    /// The first that has the dtype asked for, preferring one that takes the given arrays without a cast.
    fn choose_loop(&self, given: &[Option<Input>]) -> Result<&Loop> {
        let has_dtype = |one: &&Loop| self.dtype.is_none_or(|dtype| one.dtypes[..given.len()].contains(&dtype));
        let casts = |one: &&Loop| {
            let arrays = given.iter().zip(&one.dtypes).filter_map(|(input, dtype)| Some((input.as_ref()?, *dtype)));
            arrays.filter(|(input, dtype)| !input.is_literal && input.rows(None).view().dtype() != *dtype).count()
        };
        self.kernel.loops.iter().filter(has_dtype).min_by_key(casts).ok_or_else(|| {
            let loops = self.kernel.loops.iter().map(|one| format!("\n  {}", self.kernel.signature.text(&one.dtypes)));
            let (name, loops) = (&self.kernel.name, String::from_iter(loops));
            console::error(format!("no loop of `{name}` has a parameter of that dtype; it has{loops}"))
        })
    }

    fn dense_shapes(&self, given: &[Option<Input>]) -> impl Iterator<Item = (&Argument, Vec<usize>)> {
        self.kernel.signature.arguments.iter().zip(given).filter_map(|(parameter, input)| {
            let dense = input.as_ref().filter(|input| input.is_dense())?;
            Some((parameter, dense.rows(None).view().shape().to_vec()))
        })
    }
}

/// Marsaglia's xorshift.
struct Random(u64);

impl Random {
    /// Floats are in (0, 1] and integers from 1 to 100, which most kernels can divide by, index with or take logs of.
    fn array(&mut self, dtype: DType, shape: &[usize]) -> Result<Array> {
        let mut array = Array::zeros(dtype, shape)?;
        let part = dtype.size() / if dtype.kind() == Kind::Complex { 2 } else { 1 };
        for bytes in array.as_mut_bytes().chunks_exact_mut(part) {
            let bits = self.next() >> 11;
            let fraction = (bits + 1) as f64 / (1u64 << 53) as f64;
            let value = match dtype {
                DType::Bool => bits & 1,
                DType::Float16 => F16::from_f64(fraction).0.into(),
                DType::BFloat16 => BF16::from_f64(fraction).0.into(),
                DType::Float32 | DType::Complex64 => (fraction as f32).to_bits().into(),
                DType::Float64 | DType::Complex128 => fraction.to_bits(),
                _ => 1 + bits % 100,
            };
            bytes.copy_from_slice(&value.to_le_bytes()[..part]);
        }
        Ok(array)
    }

    fn next(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }
}
