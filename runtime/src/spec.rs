//! A library as the compiler describes it: everything in a dispatch table but the code.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

pub use crate::launch::{Formula, Launch, Rules};
use crate::{DType, ErrorKind};

/// The most parameters and results that one kernel has.
pub const MAX_ARGUMENTS: usize = 32;
/// The most dimensions that one array has.
pub const MAX_RANK: usize = 64;
/// Follows a kernel's name in that of its sizer, which finds the sizes that only its body knows. Sizers come last.
pub const SIZER: &str = ".sizes";

#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    pub name: String,
    pub doc: String,
    pub signature: Signature,
    /// In the order that dispatch tries them.
    pub loops: Vec<Loop>,
}

/// The dimensions, which all loops of a kernel share.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    /// The name of an ellipsis that does not broadcast, like `Dims...`.
    pub ellipsis_name: Option<String>,
    /// The parameters, then the results.
    pub arguments: Vec<Argument>,
    /// Each distinct core dimension, in order of first appearance: a loop's `dimensions[1..]`.
    pub dimensions: Vec<Dimension>,
}

impl Signature {
    /// Whether its results are gradients that are summed over outer positions. Each then has the name and the shape of
    /// a parameter, and a loop adds to it.
    pub fn has_sums(&self) -> bool {
        self.arguments.last().is_some_and(|last| last.role == Role::Result && !last.name.is_empty())
    }

    /// That of its shaders. With sums, those take a block of outer positions as a first core axis, as
    /// `docs/shaders.md` describes: the last dimensions are its length, a mask, and the rows of each gradient.
    pub fn of_shaders(&self) -> Signature {
        let mut new = self.clone();
        if !self.has_sums() {
            return new;
        }
        let mut dimension = |text: String| {
            new.dimensions.push(Dimension { text, size: None });
            new.dimensions.len() - 1
        };
        let [block, _] = ["block", "adds"].map(|text| dimension(text.into()));
        for argument in &mut new.arguments {
            if argument.role == Role::Result {
                argument.core.insert(0, dimension(format!("{}_rows", argument.name)));
                argument.name += "_gradient";
                (argument.role, argument.outer) = (Role::InOut, true);
            } else if argument.outer {
                argument.core.insert(0, block);
            }
        }
        new
    }

    /// The gumath signature of the loop with these dtypes, like `... * N * float32 -> ... * float32`.
    pub fn text(&self, dtypes: &[DType]) -> String {
        let (mut parameters, mut results) = (Vec::new(), Vec::new());
        for (argument, dtype) in self.arguments.iter().zip(dtypes) {
            let mut text = String::from(if argument.role == Role::InOut { "inout " } else { "" });
            if argument.outer {
                text += &format!("{}... * ", self.ellipsis_name.as_deref().unwrap_or(""));
            }
            for &dimension in &argument.core {
                text += &format!("{} * ", self.dimensions[dimension].text);
            }
            if argument.role == Role::Result { &mut results } else { &mut parameters }.push(text + dtype.name());
        }
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        match &results[..] {
            [] => format!("{parameters} -> void"),
            [result] => format!("{parameters} -> {result}"),
            _ => format!("{parameters} -> ({})", results.join(", ")),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// Empty for a result, unless the signature [has sums](Signature::has_sums).
    pub name: String,
    pub role: Role,
    /// Whether it has an ellipsis.
    pub outer: bool,
    /// Indices into [`Signature::dimensions`].
    pub core: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Role {
    Input,
    InOut,
    Result,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dimension {
    /// As the signature spells it: `N`, `3`, `var` or `(N - K + 1)`.
    pub text: String,
    /// None for a name, whose size comes from the arrays.
    pub size: Option<Size>,
}

/// A constant or computed size.
#[derive(Clone, Debug, PartialEq)]
pub enum Size {
    Constant(i64),
    /// A named dimension, by its index in [`Signature::dimensions`].
    Dimension(usize),
    /// The value of an integer parameter that has no dimensions, by its index in [`Signature::arguments`].
    Parameter(usize),
    Binary(SizeOp, Box<Size>, Box<Size>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum SizeOp {
    Add,
    Subtract,
    Multiply,
    /// Floors, and gives 0 for a divisor of 0.
    Divide,
    Min,
    Max,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    /// One for each argument.
    pub dtypes: Vec<DType>,
    /// Roughly the scalar operations for each outer position, and for each element of the largest core if it has one.
    /// It is 0 for a loop that prints, whose positions run in order on the caller's thread.
    pub cost: u32,
    /// Status `n` means `faults[n - 1]`.
    pub faults: Vec<Fault>,
    /// At most one for each language.
    pub shaders: Vec<Shader>,
    /// Where those hold Python's floats in float32, the SPIR-V that has them in float64.
    pub precise: Option<Shader>,
}

/// A loop as a compute shader. `docs/shaders.md` says how to run one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shader {
    pub language: Language,
    /// UTF-8, or SPIR-V's little-endian words.
    pub code: Vec<u8>,
    /// The device needs 64-bit floats.
    pub float64: bool,
    /// It may ask for a larger work buffer than its launch says.
    pub scratch: bool,
    /// A call takes the first that suits it. The last suits any.
    pub launches: Vec<Launch>,
    /// The words of one more read-only binding, after the arguments. Empty if there is none.
    pub constants: Arc<[u8]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Wgsl,
    Metal,
    Spirv,
}

impl Language {
    pub const ALL: [Language; 3] = [Language::Wgsl, Language::Metal, Language::Spirv];

    /// Also the extension of its files.
    pub fn name(self) -> &'static str {
        match self {
            Language::Wgsl => "wgsl",
            Language::Metal => "metal",
            Language::Spirv => "spv",
        }
    }
}

impl Shader {
    /// The outer axes in a parameter block.
    pub const OUTER_RANK: usize = 4;
    /// A call has at most this many positions, and a core dimension is below it.
    pub const SIZE_LIMIT: u32 = 1 << 30;
    /// The bytes of the work buffer that come before the scratch memory.
    pub const STATUS_BYTES: u32 = 32;
    pub const MAX_WORKGROUPS: u32 = 65535;
}

/// A way in which a loop can fail.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    pub kind: FaultKind,
    /// Except in an assertion's, which is the user's text, `{0}` and `{1}` stand for the context's `details`,
    /// and `{u}` for the first of those as an unsigned number.
    pub message: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum FaultKind {
    Assertion,
    Index,
    Size,
    /// An integer to a negative power, the least of nothing, a step of zero.
    Value,
    /// A Python integer that does not fit the dtype that it meets.
    Overflow,
    Memory,
}

impl From<FaultKind> for ErrorKind {
    fn from(kind: FaultKind) -> ErrorKind {
        match kind {
            FaultKind::Assertion => ErrorKind::Assertion,
            FaultKind::Index => ErrorKind::Index,
            FaultKind::Size => ErrorKind::Shape,
            FaultKind::Value => ErrorKind::Value,
            FaultKind::Overflow => ErrorKind::Overflow,
            FaultKind::Memory => ErrorKind::Memory,
        }
    }
}
