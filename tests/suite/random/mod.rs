//! Random well-typed programs, on which every back end must agree with the interpreter.
//!
//! They leave out what the language lets differ: maths functions, `dot` on floats, and the sign of a NaN.

mod array;
mod derivatives;
mod expression;
mod gathers;
mod nests;
mod shrink;
mod statement;

use std::env;
use std::ops::Range;
use std::path::Path;

use fastrand::Rng;
use kernelrt::DType::{self, *};
use libtest_mimic::Trial;

use crate::backend::{browser, gpu, numpy};
use crate::isolate;

pub type Check<'a> = &'a dyn Fn(&Path, &str) -> Result<(), String>;

/// The name of each, and whether its programs have arrays.
const FAMILIES: [(&str, bool); 2] = [("scalars", false), ("arrays", true)];

pub fn trials() -> impl Iterator<Item = Trial> {
    // GPUs round in their own ways, and a branch can make anything of that, so they get no floats.
    let exact =
        |seed, arrays, check: fn(&Path, &str) -> _| move || test(Generator::new(seed, arrays, &DTYPES[..9]), &check);
    let on_cpus = cases(45).map(|(name, seed, arrays)| {
        Trial::test(name, move || Ok(test(Generator::new(seed, arrays, &DTYPES), &isolate::check)?))
    });
    let against_numpy = FAMILIES.map(|(family, arrays)| {
        numpy::trial(&format!("random/{family}"), move |check| {
            seeds(20).try_for_each(|seed| {
                let generator = Generator { rounds_as_numpy: true, ..Generator::new(seed, arrays, &DTYPES) };
                test(generator, check).map_err(|failure| format!("with the seed {seed}: {failure}"))
            })
        })
    });
    let nests = seeds(21).map(|seed| {
        Trial::test(format!("random/nests/{seed}"), move || Ok(test_text(nests::program(seed), &isolate::check)?))
    });
    let functions = seeds(2).map(|seed| (format!("random/derivatives/{seed}"), derivatives::program(seed)));
    let gathers = seeds(3).map(|seed| (format!("random/gathers/{seed}"), gathers::program(seed)));
    let derivatives =
        functions.chain(gathers).map(|(name, text)| Trial::test(name, move || Ok(test_text(text, &isolate::check)?)));
    on_cpus
        .chain(nests)
        .chain(derivatives)
        .chain(against_numpy)
        .chain(cases(4).map(move |(name, seed, arrays)| gpu::trial(&name, exact(seed, arrays, gpu::check))))
        .chain(cases(3).map(move |(name, seed, arrays)| browser::trial(&name, exact(seed, arrays, browser::check))))
}

/// The text of some programs, each with its name.
pub fn programs(count: u64) -> impl Iterator<Item = (String, String)> {
    cases(count).map(|(name, seed, arrays)| (name, Generator::new(seed, arrays, &DTYPES).program()))
}

/// A name, a seed, and whether the program has arrays.
fn cases(count: u64) -> impl Iterator<Item = (String, u64, bool)> {
    seeds(count).flat_map(|seed| FAMILIES.map(|(family, arrays)| (format!("random/{family}/{seed}"), seed, arrays)))
}

fn seeds(count: u64) -> Range<u64> {
    let first = setting("RANDOM_SEED", 0);
    first..first + setting("RANDOM_COUNT", count)
}

fn test(generator: Generator, check: Check) -> Result<(), String> {
    test_text(generator.program(), check)
}

fn test_text(text: String, check: Check) -> Result<(), String> {
    // The checks of a derivative are not shrunk, since a broken check fails too.
    let (checks, own) =
        text.strip_prefix(derivatives::CHECKS).map_or(("", &text[..]), |own| (derivatives::CHECKS, own));
    let check = |own: &str| check(Path::new("random.k"), &format!("{checks}{own}"));
    let Err(failure) = check(own) else { return Ok(()) };
    // Each attempt on a program that ran out of time could take as long again.
    let attempts = if failure.contains(isolate::TOO_SLOW) { 0 } else { setting("RANDOM_SHRINK", 400) };
    let (own, failure) = shrink::shrink(own.into(), failure, attempts, check);
    Err(format!("{failure}\n\n{checks}{own}"))
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// The dtypes that values are computed in. The floats are last.
const DTYPES: [DType; 11] = [Bool, Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Float32, Float64];

/// Each dimension as the source spells it.
type Shape = Vec<&'static str>;

#[derive(Clone, PartialEq)]
struct Type {
    dtype: DType,
    shape: Shape,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    /// For a scalar, whether it may be assigned. For an array, whether its elements may.
    writable: bool,
}

#[derive(Clone)]
struct Helper {
    name: String,
    parameters: Vec<Type>,
    results: Vec<Type>,
}

/// What the code being written can see.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    /// Loop variables, each with the dimension that it is a valid index of.
    indices: Vec<(String, &'static str)>,
    dimensions: Shape,
    results: Vec<Type>,
    in_loop: bool,
    /// How many loops over named dimensions enclose it.
    passes: u32,
}

struct Generator {
    rng: Rng,
    arrays: bool,
    dtypes: &'static [DType],
    /// Whether to leave out what rounds in another way than NumPy: sums of floats, `fma`, powers and halves.
    rounds_as_numpy: bool,
    /// The few dtypes that this program mostly uses.
    palette: Vec<DType>,
    /// Whether it may have an assertion or an index that fails.
    risky: bool,
    /// From 1 to 3. Some of the compiler's paths are only for light loops, and others only for heavy ones.
    size: usize,
    helpers: Vec<Helper>,
    scope: Scope,
    names: u32,
    /// The deepest nest of loops over named dimensions, which decides how large they may be.
    deepest: u32,
    text: String,
}

impl Type {
    fn scalar(dtype: DType) -> Type {
        Type { dtype, shape: vec![] }
    }

    fn with(&self, dtype: DType) -> Type {
        Type { dtype, shape: self.shape.clone() }
    }
}

impl Generator {
    fn new(seed: u64, arrays: bool, dtypes: &'static [DType]) -> Generator {
        let mut rng = Rng::with_seed(seed * 2 + u64::from(arrays));
        let palette = (0..rng.usize(1..=4)).map(|_| dtypes[rng.usize(1..dtypes.len())]).collect();
        let (risky, scope, text) = (rng.u8(..5) == 0, Scope::default(), String::new());
        let size = rng.usize(1..=3);
        Generator {
            rng,
            arrays,
            dtypes,
            rounds_as_numpy: false,
            palette,
            risky,
            size,
            helpers: vec![],
            scope,
            names: 0,
            deepest: 0,
            text,
        }
    }

    fn program(mut self) -> String {
        for _ in 0..self.rng.usize(..self.size) {
            self.helper();
        }
        self.kernel();
        for seed in 0..4 {
            let (outer, n) = match (self.arrays, seed) {
                (false, 0) => (self.rng.usize(..9), 0),
                (false, _) => (self.rng.usize(9..300), 0),
                (true, 0) => (self.rng.usize(1..70), self.rng.usize(..4)),
                (true, 1) if self.deepest <= 1 => (self.rng.usize(1..3), self.rng.usize(100..3000)),
                (true, 2) => (self.rng.usize(1..4), self.rng.usize(17..70)),
                (true, _) => (self.rng.usize(1..20), self.rng.usize(1..17)),
            };
            let sizes = if self.arrays { format!(" N={n} K={}", self.rng.usize(1..12)) } else { String::new() };
            self.text += &format!("# f agrees: outer={outer}{sizes} seed={}\n", self.rng.u32(..));
        }
        // A cast is written with its dtype's name, and `bool` alone is Python's.
        self.text.replace("bool(", "bool_(")
    }

    fn helper(&mut self) {
        let name = self.fresh("h");
        let mut parameters: Vec<_> = (0..self.rng.usize(1..4)).map(|_| Type::scalar(self.dtype())).collect();
        self.scope = Scope::default();
        if self.arrays && self.chance(2) {
            parameters[0].shape = vec!["N"];
            self.scope.dimensions = vec!["N"];
        }
        let names: Vec<_> = parameters.iter().map(|ty| self.declare("p", ty.clone(), ty.shape.is_empty())).collect();
        self.line(0, &format!("def {name}({}):", names.join(", ")));
        if !self.scope.dimensions.is_empty() {
            self.line(1, &format!("N = len({})", names[0]));
        }
        let results: Vec<_> = (0..self.rng.usize(1..3)).map(|_| self.any_type()).collect();
        self.scope.results = results.clone();
        // It may be called inside a loop.
        self.scope.passes = 1;
        self.body(2);
        self.helpers.push(Helper { name, parameters, results });
    }

    fn kernel(&mut self) {
        self.scope = Scope::default();
        let all: &[Shape] = &[vec!["N"], vec!["N"], vec!["N"], vec!["K"], vec!["3"], vec!["K", "N"], vec![], vec![]];
        let mut parameters = vec![];
        for position in 0..self.rng.usize(2..5) {
            let shape =
                if self.arrays { all[self.rng.usize(..if position == 0 { 6 } else { 8 })].clone() } else { vec![] };
            let ty = Type { dtype: self.dtype(), shape };
            self.scope.dimensions.extend(&ty.shape);
            let inout = self.arrays && !ty.shape.is_empty() && self.chance(5);
            let prefix = match position {
                _ if inout => "inout ... * ",
                1.. if self.chance(6) => "",
                _ => "... * ",
            };
            let datashape = self.datashape(&ty);
            let writable = inout || ty.shape.is_empty();
            parameters.push(format!("{}: {prefix}{datashape}", self.declare("x", ty, writable)));
        }
        let results: Vec<_> = (0..self.rng.usize(1..=self.size)).map(|_| self.any_type()).collect();
        let written: Vec<_> = results.iter().map(|ty| format!("... * {}", self.datashape(ty))).collect();
        self.line(0, &format!("kernel f({}) -> ({}):", parameters.join(", "), written.join(", ")));
        self.scope.results = results;
        self.body(if self.arrays { [1, 2, 4] } else { [1, 3, 7] }[self.size - 1]);
    }

    /// Now and then, a float32 is stored as a half.
    fn datashape(&mut self, ty: &Type) -> String {
        let dtype = if ty.dtype == Float32 && !self.rounds_as_numpy && self.chance(6) {
            self.pick(&[Float16, BFloat16])
        } else {
            ty.dtype
        };
        ty.shape.iter().map(|size| format!("{size} * ")).collect::<String>() + dtype.name()
    }

    fn dtype(&mut self) -> DType {
        match self.rng.u8(..12) {
            0 => Bool,
            1 => self.pick(self.dtypes),
            _ => self.pick(&self.palette.clone()),
        }
    }

    fn any_type(&mut self) -> Type {
        let shape = if self.chance(2) { self.array_shape() } else { None };
        Type { dtype: self.dtype(), shape: shape.unwrap_or_default() }
    }

    fn declare(&mut self, prefix: &str, ty: Type, writable: bool) -> String {
        let name = self.fresh(prefix);
        self.scope.variables.push(Variable { name: name.clone(), ty, writable });
        name
    }

    /// A visible variable, more likely a recent one, so that few values go unused.
    fn variable(&mut self, wanted: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let found: Vec<_> = self.scope.variables.iter().filter(|variable| wanted(variable)).collect();
        let choices = ..found.len().max(1);
        found.get(self.rng.usize(choices).max(self.rng.usize(choices))).copied().cloned()
    }

    /// Forgets whatever `write` declares.
    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outside = self.scope.clone();
        let written = write(self);
        self.scope = outside;
        written
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, indent: usize, text: &str) {
        self.text += &format!("{}{text}\n", "    ".repeat(indent));
    }

    /// True once in `times`.
    fn chance(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }
}
