//! The object file: every variant of every loop, an exported entry for each loop, and the dispatch table.

use cranelift_module::{DataDescription, FuncId, Linkage, Module, default_libcall_names};
use cranelift_object::{ObjectBuilder, ObjectModule};
use kernelrt::abi::Variant;
use kernelrt::table::{self, Encoded, Slot};
use target_lexicon::Triple;

use super::entry::Entries;
use super::names::Names;
use super::{Error, machine_code};
use crate::{Library, backend};

pub fn write(library: &Library, names: &Names, target: &Triple) -> Result<Vec<u8>, Error> {
    let isa = backend::isa(target, Variant::Baseline, true).map_err(Error::new)?;
    let builder = ObjectBuilder::new(isa, names.library, default_libcall_names()).map_err(Error::new)?;
    let mut module = ObjectModule::new(builder);

    let variants = backend::variants(target);
    let table = table::encode(names.library, &library.kernels, variants).map_err(Error::new)?;
    let symbol = |slot: &Slot| {
        let kernel = &library.kernels[slot.kernel];
        names.loop_symbol(kernel, &kernel.loops[slot.loop_index])
    };
    let local_symbol = |slot: &Slot| format!("{}__{}", symbol(slot), slot.variant.name());
    let functions = machine_code::define(&mut module, library, &table.slots, local_symbol)?;

    let mut entries = Entries::new(&mut module, variants)?;
    // The slots of one loop are neighbours, in the order of `variants`.
    for (slots, functions) in table.slots.chunks(variants.len()).zip(functions.chunks(variants.len())) {
        entries.define(&mut module, &symbol(&slots[0]), functions)?;
    }
    define_table(&mut module, &names.table_symbol(), table, &functions)?;
    module.finish().emit().map_err(Error::new)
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
