//! The memory that a shader sees. In a scheduled function an access's base is a [`Memory`], and its offset counts
//! 32-bit words.

use std::sync::Arc;

use kernelrt::spec::{Role, Shader, Signature};
use kernelrt::{DType, Kind};

use crate::ir::*;
use crate::table::Bytes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Memory {
    /// A word for each [`Invocation`].
    Invocation,
    Parameters,
    Status,
    Scratch,
    /// The workgroup's: for the values that it exchanges, for local arrays, and for the bins of a histogram.
    Shared,
    Locals,
    Bins,
    /// The workgroup's too, for the operands of a tile. Its offsets count vectors of four words.
    Panels,
    /// Variables of the invocation's own, which start at 0 and have constant offsets.
    Private,
    Argument(usize),
    /// The buffer that has all tables. Drivers may copy one that is in the code for each look-up.
    Constants,
}

/// What tells one invocation from another.
#[derive(Clone, Copy)]
pub(super) enum Invocation {
    Lane,
    Lanes,
    Group,
    /// These are only for code that has subgroups.
    SubgroupLane,
    Subgroup,
    Subgroups,
}

/// The words at the end of the parameter block, which tell one dispatch of a launch from another.
#[derive(Clone, Copy)]
pub(super) enum Dispatch {
    Zero,
    Pass,
    FirstGroup,
    Groups,
    /// 0, or a core dimension counting from 1.
    Cut,
    Part,
    Parts,
    Start,
    End,
}

const DISPATCH_NAMES: [&str; 9] =
    ["zero", "pass_number", "first_group", "groups", "cut", "part", "parts", "part_start", "part_end"];

/// The words of the status.
#[derive(Clone, Copy)]
pub(super) enum Status {
    Fault = 0,
    WantedBytes = 1,
    Details = 2,
    /// Set by the first invocation to fail, which alone writes the rest.
    Claimed = 6,
}

/// WebGPU's 16 KiB.
pub(super) const WORKGROUP_WORDS: u32 = 4096;
pub(super) const BIN_WORDS: u32 = 1024;
/// The words of one of [`Memory::Panels`].
pub(super) const QUAD: u16 = 4;

const FIXED: [Memory; 10] = [
    Memory::Invocation,
    Memory::Parameters,
    Memory::Status,
    Memory::Scratch,
    Memory::Shared,
    Memory::Locals,
    Memory::Bins,
    Memory::Panels,
    Memory::Private,
    Memory::Constants,
];

impl Memory {
    pub fn base(self, b: &mut Builder) -> Value {
        let code = match self {
            Memory::Argument(n) => FIXED.len() + n,
            _ => FIXED.iter().position(|&fixed| fixed == self).expect("the others are listed"),
        };
        b.int(code as i64)
    }

    pub fn of(function: &Function, base: Value) -> Memory {
        let code = function.bits(base).expect("a scheduled access has a constant base") as usize;
        code.checked_sub(FIXED.len()).map_or_else(|| FIXED[code], Memory::Argument)
    }

    /// The word at a `U32` index.
    pub fn at(self, b: &mut Builder, index: Value) -> Access {
        let frozen = matches!(self, Memory::Invocation | Memory::Parameters | Memory::Constants);
        Access { frozen, ..Access::new(self.base(b), b.convert(index, Scalar::I64)) }
    }

    pub fn load(self, b: &mut Builder, index: usize) -> Value {
        let index = b.constant(Scalar::U32, index as u64);
        let at = self.at(b, index);
        b.load(Scalar::U32, at)
    }
}

/// What the entry points of one shader have in common.
pub(super) struct Interface<'a> {
    pub signature: &'a Signature,
    pub dtypes: &'a [DType],
    /// What [`Memory::Constants`] has, in order. Each starts at a whole word.
    pub tables: Vec<Bytes>,
    /// The arguments and the scratch memory that stores accumulate into.
    pub accumulated: Vec<Memory>,
    pub shared_words: u32,
    pub local_words: u32,
    pub panel_quads: u32,
    pub has_bins: bool,
}

impl<'a> Interface<'a> {
    pub const WORK_BYTES: usize = Shader::OUTER_RANK;

    pub fn new(signature: &'a Signature, dtypes: &'a [DType], accumulated: Vec<Memory>) -> Self {
        let (tables, shared_words, local_words, panel_quads, has_bins) = Default::default();
        Interface { signature, dtypes, tables, accumulated, shared_words, local_words, panel_quads, has_bins }
    }

    /// What is left of the workgroup's memory for local arrays.
    pub fn free_words(&self) -> u32 {
        let others = self.shared_words + self.panel_quads * u32::from(QUAD) + BIN_WORDS * u32::from(self.has_bins);
        WORKGROUP_WORDS.saturating_sub(others)
    }

    /// Where the parameter block has such a word.
    pub fn dispatch(&self, word: Dispatch) -> usize {
        self.offset(self.dtypes.len()) + word as usize
    }

    /// The word of [`Memory::Private`] that counts passes. Each argument has three before it, to hold back a word, and
    /// a lane's part of some totals follows it.
    pub fn passes_variable(&self) -> usize {
        3 * self.dtypes.len()
    }

    /// Where the parameter block has a core dimension.
    pub fn dimension(&self, n: usize) -> usize {
        Self::WORK_BYTES + 1 + n
    }

    /// Where the parameter block has an argument's offset, which its outer and core strides follow.
    pub fn offset(&self, argument: usize) -> usize {
        let earlier = self.signature.arguments[..argument].iter().map(|one| 1 + Shader::OUTER_RANK + one.core.len());
        self.dimension(self.signature.dimensions.len()) + earlier.sum::<usize>()
    }

    /// The name of each word of the parameter block.
    pub fn parameter_names(&self) -> Vec<String> {
        let axes = ['a', 'b', 'c', 'd'];
        let dimension = |n: usize| match &self.signature.dimensions[n] {
            dimension if dimension.size.is_none() => unreserved(&dimension.text).to_string(),
            _ => "size".into(),
        };
        let mut names = Vec::from(axes.map(|axis| format!("outer_{axis}")));
        names.push("work_bytes".into());
        names.extend((0..self.signature.dimensions.len()).map(dimension));
        for (n, argument) in self.signature.arguments.iter().enumerate() {
            let name = self.name(n);
            names.push(format!("{name}_offset"));
            names.extend(axes.map(|axis| format!("{name}_stride_{axis}")));
            names.extend(argument.core.iter().map(|&n| format!("{name}_stride_{}", dimension(n))));
        }
        names.extend(DISPATCH_NAMES.map(String::from));
        names
    }

    pub fn name(&self, argument: usize) -> &str {
        let argument = &self.signature.arguments[argument];
        if argument.role == Role::Result { "result" } else { unreserved(&argument.name) }
    }

    pub fn is_written(&self, argument: usize) -> bool {
        self.signature.arguments[argument].role != Role::Input
    }

    /// Whether several invocations may write one word at once, or different parts of it.
    pub fn is_atomic(&self, memory: Memory) -> bool {
        match memory {
            Memory::Argument(n) if self.is_written(n) && self.dtypes[n].size() < 4 => true,
            Memory::Status | Memory::Bins => true,
            Memory::Locals => self.is_atomic(Memory::Scratch),
            _ => self.accumulated.contains(&memory),
        }
    }

    /// The type of a memory's words.
    pub fn word(&self, memory: Memory) -> Scalar {
        match memory {
            _ if self.is_atomic(memory) => Scalar::U32,
            Memory::Argument(n) if matches!(self.dtypes[n], DType::Float32 | DType::Complex64 | DType::Int32) => {
                if self.dtypes[n].kind() == Kind::Signed { Scalar::I32 } else { Scalar::F32 }
            }
            _ => Scalar::U32,
        }
    }

    /// The byte at which a table starts.
    pub fn table(&mut self, bytes: &Bytes) -> usize {
        let n = self.tables.iter().position(|table| table == bytes).unwrap_or_else(|| {
            self.tables.push(bytes.clone());
            self.tables.len() - 1
        });
        self.tables[..n].iter().map(|table| table.len().next_multiple_of(4)).sum()
    }

    /// What [`Memory::Constants`] holds.
    pub fn constants(&self) -> Arc<[u8]> {
        if let [only] = &self.tables[..]
            && only.len().is_multiple_of(4)
        {
            return only.shared();
        }
        let mut bytes = Vec::new();
        for table in &self.tables {
            bytes.extend_from_slice(table);
            bytes.resize(bytes.len().next_multiple_of(4), 0);
        }
        bytes.into()
    }
}

/// naga's own names start with an underscore, and it does not keep others clear of them all.
fn unreserved(name: &str) -> &str {
    name.trim_start_matches('_')
}

pub(super) fn word_count(scalar: Scalar) -> u32 {
    scalar.size().div_ceil(4)
}

/// A value as `U32`s, the lowest first.
pub(super) fn to_words(b: &mut Builder, value: Value) -> Values {
    let scalar = b.ty(value).scalar;
    let bits = if scalar == Scalar::Bool { value } else { b.bitcast(value, scalar.unsigned()) };
    let word = |n| {
        let shifted = if n == 0 { bits } else { b.with_constant(Binary::Shr, bits, 32) };
        b.convert(shifted, Scalar::U32)
    };
    (0..word_count(scalar)).map(word).collect()
}

/// The value in the low bits of some `U32`s.
pub(super) fn from_words(b: &mut Builder, words: &[Value], scalar: Scalar) -> Value {
    let bits = match *words {
        [low, high] => {
            let [low, high] = [low, high].map(|word| b.convert(word, Scalar::U64));
            let high = b.with_constant(Binary::Shl, high, 32);
            b.or(low, high)
        }
        _ if !scalar.is_float() => return b.convert(words[0], scalar),
        _ => words[0],
    };
    b.bitcast(bits, scalar)
}
