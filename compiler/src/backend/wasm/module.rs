//! Puts loops together as a module. Its memory holds, in order: nothing, a context, constants, a frame, and the heap.

use std::mem::offset_of;

use kernelrt::abi::Context;
use rustc_hash::FxHashMap;
use wasm_encoder::ValType::{F64, I32, I64};
use wasm_encoder::{
    BranchHints, CodeSection, ConstExpr, CustomSection, DataSection, EntityType, ExportKind, ExportSection,
    FunctionSection, GlobalSection, GlobalType, ImportSection, MemorySection, MemoryType, Section, TypeSection,
    ValType,
};

use super::{Legal, locals, translate};
use crate::backend::Error;
use crate::ir::Function;
use crate::legalise;
use crate::table::Bytes;
use crate::target::Target;

pub(super) const UNUSED_BYTES: u32 = 4096;
/// Only its details are used.
pub(super) const CONTEXT: u32 = UNUSED_BYTES;
const CONSTANTS: u32 = CONTEXT + (size_of::<Context>() as u32).next_multiple_of(16);

/// The imported functions.
pub(super) const ALLOCATE: u32 = 0;
pub(super) const RELEASE: u32 = 1;
/// The global that says where the heap starts.
pub(super) const HEAP: u32 = 0;

/// The parameters and results of the imports, and then of a loop and of the exact `fma`.
const TYPES: [(&[ValType], &[ValType]); 4] =
    [(&[F64], &[I32]), (&[F64], &[]), (&[I32; 3], &[I32]), (&[I64; 3], &[I64])];
const LOOP_TYPE: u32 = 2;
const FMA_TYPE: u32 = 3;

/// What WebAssembly's JavaScript interface allows in one function.
const MOST_LOCALS: u32 = 50_000;
const MOST_BYTES: usize = 7_654_321;
/// And in one module.
const MODULE_BYTES: usize = 1 << 30;

pub(crate) struct Module {
    pub(super) target: Target,
    functions: FunctionSection,
    exports: ExportSection,
    hints: BranchHints,
    code: CodeSection,
    /// Loops often come out the same, as those for signed and unsigned integers do.
    indices: FxHashMap<Vec<u8>, u32>,
    exact_fma: Option<u32>,
    constants: Vec<u8>,
    addresses: FxHashMap<Bytes, u32>,
    frame_bytes: u32,
}

impl Module {
    pub fn new(target: Target) -> Module {
        Module {
            target,
            functions: FunctionSection::new(),
            exports: ExportSection::new(),
            hints: BranchHints::new(),
            code: CodeSection::new(),
            indices: FxHashMap::default(),
            exact_fma: None,
            constants: Vec::new(),
            addresses: FxHashMap::default(),
            frame_bytes: 0,
        }
    }

    pub fn export(&mut self, name: &str, Legal(functions): &Legal) -> Result<(), Error> {
        let tasks = functions[1..].iter().map(|task| self.define(task, LOOP_TYPE, &[]));
        let tasks = tasks.collect::<Result<Vec<_>, _>>()?;
        let index = self.define(&functions[0], LOOP_TYPE, &tasks)?;
        self.exports.export(name, ExportKind::Func, index);
        Ok(())
    }

    fn define(&mut self, function: &Function, ty: u32, tasks: &[u32]) -> Result<u32, Error> {
        let encoded = locals::encode(&translate(function, TYPES[ty as usize].0, tasks, self));
        if encoded.locals > MOST_LOCALS || encoded.code.byte_len() > MOST_BYTES {
            let limits = format!("{MOST_BYTES} bytes of code and {MOST_LOCALS} live values");
            return Err(Error::Unsupported(format!("a loop past WebAssembly's limits of {limits}")));
        }
        if self.constants.len() > MODULE_BYTES {
            return Err(Error::Unsupported("constant arrays past WebAssembly's limit of 1 GiB in a module".into()));
        }
        let index = RELEASE + 1 + self.functions.len();
        Ok(*self.indices.entry(encoded.code.into_raw_body()).or_insert_with_key(|code| {
            self.functions.function(ty);
            self.code.raw(code);
            if !encoded.hints.is_empty() {
                self.hints.function_hints(index, encoded.hints);
            }
            index
        }))
    }

    /// The function that does a float64 `fma` on the operands' bits.
    pub(super) fn exact_fma(&mut self) -> u32 {
        let define = |this: &mut Self| this.define(&legalise::double_fma(), FMA_TYPE, &[]).expect("it is small");
        let index = self.exact_fma.unwrap_or_else(|| define(self));
        *self.exact_fma.insert(index)
    }

    /// The address of constant bytes.
    pub(super) fn intern(&mut self, bytes: &Bytes) -> u32 {
        *self.addresses.entry(bytes.clone()).or_insert_with(|| {
            let start = self.constants.len().next_multiple_of(16);
            self.constants.resize(start, 0);
            self.constants.extend_from_slice(bytes);
            CONSTANTS + start as u32
        })
    }

    pub(super) fn reserve_frame(&mut self, bytes: u32) {
        self.frame_bytes = self.frame_bytes.max(bytes);
    }

    pub fn finish(mut self) -> Vec<u8> {
        const PAGE: u32 = 1 << 16;
        let mut types = TypeSection::new();
        TYPES.iter().for_each(|&(parameters, results)| types.ty().function(parameters.to_vec(), results.to_vec()));
        let mut imports = ImportSection::new();
        imports.import("host", "allocate", EntityType::Function(ALLOCATE));
        imports.import("host", "release", EntityType::Function(RELEASE));

        let heap = (CONSTANTS + self.constants.len() as u32 + self.frame_bytes).next_multiple_of(64);
        let (mut memories, minimum) = (MemorySection::new(), heap.div_ceil(PAGE).into());
        memories.memory(MemoryType { minimum, maximum: None, memory64: false, shared: false, page_size_log2: None });
        self.exports.export("memory", ExportKind::Memory, 0);
        let mut globals = GlobalSection::new();
        for (name, address) in [("heap", heap), ("details", CONTEXT + offset_of!(Context, details) as u32)] {
            self.exports.export(name, ExportKind::Global, globals.len());
            let constant = GlobalType { val_type: I32, mutable: false, shared: false };
            globals.global(constant, &ConstExpr::i32_const(address as i32));
        }
        let mut data = DataSection::new();
        data.active(0, &ConstExpr::i32_const(CONSTANTS as i32), self.constants);

        let mut module = wasm_encoder::Module::new();
        module.section(&types).section(&imports).section(&self.functions).section(&memories).section(&globals);
        module.section(&self.exports).section(&self.hints).section(&self.code).section(&data);
        module.finish()
    }
}

pub(crate) fn append_section(module: &mut Vec<u8>, name: &str, data: &[u8]) {
    CustomSection { name: name.into(), data: data.into() }.append_to(module);
}
