//! Compiles the loops that a table has slots for, on every core.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use cranelift_module::{FuncId, Module};
use kernelrt::table::Slot;

use super::Error;
use crate::backend::Layout;
use crate::{Library, STACK_BYTES, backend};

/// Defines the code of each slot in `module`, in their order whatever the number of cores. It gives each
/// slot's functions, of which the loop is the first.
pub(crate) fn define(
    module: &mut dyn Module,
    library: &Library,
    slots: &[Slot],
    name: impl Fn(&Slot) -> String,
) -> Result<Vec<Vec<(FuncId, Layout)>>, Error> {
    let (target, pic) = (module.isa().triple().clone(), module.isa().flags().is_pic());
    let compile = |slot: &Slot| {
        backend::compile(&library.functions[slot.kernel][slot.loop_index], &target, slot.variant, pic)
            .map_err(|cause| cause.to_string())
    };
    let mut tables = backend::Tables::default();
    let define = |(slot, code): (&Slot, Result<backend::Code, String>)| {
        let define = |code: backend::Code| {
            let ids = code.define(module, &mut tables, &name(slot)).map_err(|cause| cause.to_string())?;
            Ok(ids.into_iter().zip(code.into_layouts()).collect())
        };
        code.and_then(define).map_err(|cause| {
            let kernel = &library.kernels[slot.kernel];
            let signature = kernel.signature.text(&kernel.loops[slot.loop_index].dtypes);
            Error::new(format!("cannot compile `{}` ({signature}) for {}: {cause}", kernel.name, slot.variant.name()))
        })
    };
    slots.iter().zip(map_in_parallel(slots, compile)).map(define).collect()
}

pub(super) fn map_in_parallel<T: Sync, R: Send>(items: &[T], map: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.map_while(|index| Some((index, map(items.get(index)?)))).collect::<Vec<_>>()
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(items.len());
    let mut results = thread::scope(|scope| {
        // A thread that cannot start leaves its share to the others.
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut results = work();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
