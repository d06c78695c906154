//! Machine code that is not yet part of any object.

use std::ops::Range;

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{AbiParam, LibCall, Signature, types};
use cranelift_codegen::isa::CallConv;
use cranelift_module::{DataDescription, DataId, FuncId, Linkage, Module, ModuleReloc, ModuleRelocTarget};
use rustc_hash::FxHashMap;

use super::Error;
use super::sites::{Site, SiteId};
use super::unwind::Prologue;
use crate::ir::Callee;
use crate::table::Bytes;

/// One loop, and the tasks that it runs.
pub struct Code {
    pub(super) blobs: Vec<Blob>,
}

/// One function.
#[derive(Default)]
pub(super) struct Blob {
    pub bytes: Vec<u8>,
    pub references: Vec<Reference>,
    pub layout: Layout,
}

/// What a function's bytes are, for listings, debuggers and profilers.
#[derive(Default)]
pub(crate) struct Layout {
    pub size: u32,
    pub prologue: Prologue,
    pub sites: Vec<Site>,
    /// In order, each offset at which the code of another site starts. The function's own comes before them.
    marks: Vec<(u32, SiteId)>,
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
    /// A function of C's, or the host's for `print`.
    Import(&'static str),
    Library(LibCall),
}

/// The tables that a module has. All its loops and their variants share them.
#[derive(Default)]
pub struct Tables {
    declared: FxHashMap<Bytes, DataId>,
    undefined: Vec<(DataId, Bytes)>,
}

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
            Callee::Malloc => Some(Symbol::Import("malloc")),
            Callee::Free => Some(Symbol::Import("free")),
            Callee::Print => Some(Symbol::Import(kernelrt::printing::SYMBOL)),
            Callee::Pointer | Callee::Poll => None,
            Callee::Shader(_) => unreachable!("only a shader calls this"),
        }
    }
}

impl Layout {
    /// Of a function that comes from no source.
    pub fn unplaced(size: usize, prologue: Prologue) -> Layout {
        Layout { size: size as u32, prologue, ..Layout::default() }
    }

    /// Says that the code from `offset` on is a site's.
    pub(super) fn mark(&mut self, offset: u32, site: SiteId) {
        self.marks.pop_if(|last| last.0 == offset);
        if self.marks.last().map_or(0, |last| last.1) != site {
            self.marks.push((offset, site));
        }
    }

    pub(super) fn site_at(&self, offset: u32) -> Site {
        let before = &self.marks[..self.marks.partition_point(|mark| mark.0 <= offset)];
        self.sites[before.last().map_or(0, |mark| mark.1) as usize]
    }

    /// All of the function's bytes, by their sites.
    pub fn stretches(&self) -> impl Iterator<Item = (Range<u32>, SiteId)> {
        let starts = [(0, 0)].into_iter().chain(self.marks.iter().copied());
        let ends = self.marks.iter().map(|mark| mark.0).chain([self.size]);
        starts.zip(ends).map(|((start, site), end)| (start..end, site)).filter(|(bytes, _)| !bytes.is_empty())
    }
}

impl Code {
    /// For the loop, and then for each task.
    pub(crate) fn into_layouts(self) -> impl Iterator<Item = Layout> {
        self.blobs.into_iter().map(|blob| blob.layout)
    }

    /// Adds the loop and its tasks to a module. The loop is a local function of this name, with the strided ABI.
    pub fn define(&self, module: &mut dyn Module, tables: &mut Tables, name: &str) -> Result<Vec<FuncId>, Error> {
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
        // The code comes first, because Mach-O's line tables take it to start at address 0.
        for (id, bytes) in tables.undefined.drain(..) {
            let mut data = DataDescription::new();
            data.define(bytes[..].into());
            data.set_align(16);
            module.define_data(id, &data).map_err(Error::internal)?;
        }
        Ok(ids)
    }
}

fn resolve(
    module: &mut dyn Module,
    tables: &mut Tables,
    symbol: &Symbol,
    tasks: &[FuncId],
) -> Result<ModuleRelocTarget, Error> {
    let imported = signature(module.isa().default_call_conv(), 1, types::I64);
    Ok(match symbol {
        Symbol::Task(n) => tasks[*n as usize].into(),
        Symbol::Import(name) => {
            module.declare_function(name, Linkage::Import, &imported).map_err(Error::internal)?.into()
        }
        Symbol::Library(function) => ModuleRelocTarget::LibCall(*function),
        Symbol::Table(bytes) if let Some(&id) = tables.declared.get(bytes) => id.into(),
        Symbol::Table(bytes) => {
            let id = module.declare_anonymous_data(false, false).map_err(Error::internal)?;
            tables.declared.insert(bytes.clone(), id);
            tables.undefined.push((id, bytes.clone()));
            id.into()
        }
    })
}
