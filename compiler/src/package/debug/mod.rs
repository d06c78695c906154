//! What debuggers and profilers read in an object: unwind tables always, and line tables on request.

mod eh_frame;
mod lines;
mod section;
mod windows;

use cranelift_codegen::isa::TargetIsa;
use cranelift_module::FuncId;
use cranelift_object::ObjectProduct;
use cranelift_object::object::BinaryFormat;
use cranelift_object::object::write::SymbolId;

use super::Error;
use crate::backend::Layout;
pub use lines::Lines;

/// A function of the object.
pub(super) struct Described<'a> {
    pub id: FuncId,
    /// None for the code that chooses a variant.
    pub kernel: Option<&'a str>,
    pub layout: Layout,
}

pub(super) fn describe(
    product: &mut ObjectProduct,
    isa: &dyn TargetIsa,
    functions: &[Described<'_>],
    lines: Option<Lines<'_>>,
) -> Result<(), Error> {
    let symbols: Vec<SymbolId> = functions.iter().map(|function| product.function_symbol(function.id)).collect();
    let object = &mut product.object;
    match object.format() {
        BinaryFormat::Coff => windows::write(object, functions, &symbols)?,
        _ => eh_frame::write(object, isa, functions, &symbols)?,
    }
    lines.map_or(Ok(()), |lines| lines.write(object, functions, &symbols))
}
