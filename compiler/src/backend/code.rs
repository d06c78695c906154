//! Machine code that is not yet part of any object.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{AbiParam, LibCall, Signature, types};
use cranelift_codegen::isa::CallConv;
use cranelift_module::{DataDescription, DataId, FuncId, Linkage, Module, ModuleReloc, ModuleRelocTarget};
use rustc_hash::FxHashMap;

use super::Error;
use crate::ir::Callee;
use crate::table::Bytes;

/// One loop, and the tasks that it runs.
pub struct Code {
    pub(super) blobs: Vec<Blob>,
}

/// One function.
pub(super) struct Blob {
    pub bytes: Vec<u8>,
    pub references: Vec<Reference>,
}

pub(super) struct Reference {
    pub offset: u32,
    pub kind: Reloc,
    pub symbol: Symbol,
    pub addend: i64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    Task(u32),
    Table(Bytes),
    Malloc,
    Free,
    /// The host's function that takes the pieces of a `print`.
    Print,
    Library(LibCall),
}

/// The tables that a module has. All its loops and their variants share them.
#[derive(Default)]
pub struct Tables(FxHashMap<Bytes, DataId>);

/// Loops start on a cache line.
const ALIGNMENT: u64 = 64;

/// A C function of 64-bit integers.
pub(super) fn signature(convention: CallConv, parameters: usize, result: types::Type) -> Signature {
    Signature {
        params: vec![AbiParam::new(types::I64); parameters],
        returns: vec![AbiParam::new(result)],
        call_conv: convention,
    }
}

impl Symbol {
    /// The function that a call imports, if it names one.
    pub fn of(callee: Callee) -> Option<Symbol> {
        match callee {
            Callee::Malloc => Some(Symbol::Malloc),
            Callee::Free => Some(Symbol::Free),
            Callee::Print => Some(Symbol::Print),
            Callee::Pointer | Callee::Poll => None,
            Callee::Shader(_) => unreachable!("only a shader calls this"),
        }
    }
}

impl Code {
    /// Adds the code to a module. The loop is a local function of this name, with the strided ABI.
    pub fn define(&self, module: &mut dyn Module, tables: &mut Tables, name: &str) -> Result<FuncId, Error> {
        let signature = signature(module.isa().default_call_conv(), 4, types::I32);
        let declare = |n| {
            let name = if n == 0 { name.to_string() } else { format!("{name}.task{n}") };
            module.declare_function(&name, Linkage::Local, &signature).map_err(Error::internal)
        };
        let ids: Vec<FuncId> = (0..self.blobs.len()).map(declare).collect::<Result<_, _>>()?;
        let mut resolved = FxHashMap::default();
        for (blob, &id) in self.blobs.iter().zip(&ids) {
            let mut relocations = Vec::new();
            for &Reference { offset, kind, ref symbol, addend } in &blob.references {
                if !resolved.contains_key(symbol) {
                    resolved.insert(symbol, resolve(module, tables, symbol, &ids)?);
                }
                relocations.push(ModuleReloc { offset, kind, name: resolved[symbol].clone(), addend });
            }
            module.define_function_bytes(id, ALIGNMENT, &blob.bytes, &relocations).map_err(Error::internal)?;
        }
        Ok(ids[0])
    }
}

fn resolve(
    module: &mut dyn Module,
    tables: &mut Tables,
    symbol: &Symbol,
    tasks: &[FuncId],
) -> Result<ModuleRelocTarget, Error> {
    let imported = signature(module.isa().default_call_conv(), 1, types::I64);
    let mut import = |name| module.declare_function(name, Linkage::Import, &imported).map_err(Error::internal);
    Ok(match symbol {
        Symbol::Task(n) => tasks[*n as usize].into(),
        Symbol::Malloc => import("malloc")?.into(),
        Symbol::Free => import("free")?.into(),
        Symbol::Print => import("kernelc_print")?.into(),
        Symbol::Library(function) => ModuleRelocTarget::LibCall(*function),
        Symbol::Table(bytes) if let Some(&id) = tables.0.get(bytes) => id.into(),
        Symbol::Table(bytes) => {
            let id = module.declare_anonymous_data(false, false).map_err(Error::internal)?;
            let mut data = DataDescription::new();
            data.define(bytes[..].into());
            data.set_align(16);
            module.define_data(id, &data).map_err(Error::internal)?;
            tables.0.insert(bytes.clone(), id);
            id.into()
        }
    })
}
