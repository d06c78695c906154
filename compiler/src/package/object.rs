//! The object file: every variant of every loop, an exported entry for each loop, the dispatch table and the stamp.

use cranelift_module::{DataDescription, FuncId, Linkage, Module, default_libcall_names};
use cranelift_object::object::write::{Object, StandardSection, Symbol, SymbolSection};
use cranelift_object::object::{SymbolFlags, SymbolKind, SymbolScope};
use cranelift_object::{ObjectBuilder, ObjectModule};
use kernelrt::abi::Variant;
use kernelrt::table::{self, Encoded, Slot};
use target_lexicon::Triple;

use super::debug::{self, Described, Lines};
use super::entry::Entries;
use super::names::Names;
use super::{Error, Stamp, machine_code};
use crate::{Library, backend};

pub fn write(
    library: &Library,
    names: &Names,
    target: &Triple,
    lines: Option<Lines<'_>>,
) -> Result<(Vec<u8>, Stamp), Error> {
    let isa = backend::isa(target, Variant::Baseline, true).map_err(Error::new)?;
    let builder = ObjectBuilder::new(isa.clone(), names.library, default_libcall_names()).map_err(Error::new)?;
    let mut module = ObjectModule::new(builder);

    let variants = &library.variants_for(target);
    let table = table::encode(names.library, &library.kernels, variants).map_err(Error::new)?;
    let symbol = |slot: &Slot| {
        let kernel = &library.kernels[slot.kernel];
        names.loop_symbol(kernel, &kernel.loops[slot.loop_index])
    };
    let local_symbol = |slot: &Slot| format!("{}__{}", symbol(slot), slot.variant.name());
    let (mut functions, mut described) = (Vec::new(), Vec::new());
    for (slot, defined) in
        table.slots.iter().zip(machine_code::define(&mut module, library, &table.slots, local_symbol)?)
    {
        let kernel = Some(&*library.kernels[slot.kernel].name);
        functions.push(defined[0].0);
        described.extend(defined.into_iter().map(|(id, layout)| Described { id, kernel, layout }));
    }

    let mut entries = Entries::new(&mut module, variants)?;
    // The slots of one loop are neighbours, in the order of `variants`.
    for (slots, functions) in table.slots.chunks(variants.len()).zip(functions.chunks(variants.len())) {
        entries.define(&mut module, &symbol(&slots[0]), functions)?;
    }
    define_table(&mut module, &names.table_symbol(), table, &functions)?;

    described.extend(entries.defined.into_iter().map(|(id, layout)| Described { id, kernel: None, layout }));
    let mut product = module.finish();
    debug::describe(&mut product, &*isa, &described, lines)?;
    let stamp = Stamp::of(&product.object.write().map_err(Error::new)?);
    define_stamp(&mut product.object, names.stamp_symbol(), &stamp);
    Ok((product.emit().map_err(Error::new)?, stamp))
}

/// It is exported so that no linker drops it.
fn define_stamp(object: &mut Object, symbol: String, stamp: &Stamp) {
    let symbol = object.add_symbol(Symbol {
        name: symbol.into(),
        value: 0,
        size: 0,
        kind: SymbolKind::Data,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    });
    let section = object.section_id(StandardSection::ReadOnlyData);
    object.add_symbol_data(symbol, section, &stamp.data(), 1);
}

fn define_table(module: &mut ObjectModule, symbol: &str, table: Encoded, functions: &[FuncId]) -> Result<(), Error> {
    let mut data = DataDescription::new();
    data.define(table.bytes.into());
    data.set_align(table::ALIGNMENT as u64);
    for (slot, &function) in table.slots.iter().zip(functions) {
        let function = module.declare_func_in_data(function, &mut data);
        data.write_function_addr(slot.offset as u32, function);
    }
    let id = module.declare_data(symbol, Linkage::Export, false, false).map_err(Error::new)?;
    module.define_data(id, &data).map_err(Error::new)
}
