//! The unwind tables of Windows on x86-64: a `RUNTIME_FUNCTION` in `.pdata`, and its `UNWIND_INFO` in `.xdata`.

use cranelift_object::object::write::{Object, Relocation, SymbolId};
use cranelift_object::object::{RelocationEncoding, RelocationFlags, RelocationKind, SectionKind};

use super::Described;
use crate::backend::Step;
use crate::package::Error;

const VERSION: u8 = 1;
const RBP: u8 = 5;

const PUSH_NONVOL: u8 = 0;
const ALLOC_LARGE: u8 = 1;
const ALLOC_SMALL: u8 = 2;
const SET_FPREG: u8 = 3;
const SAVE_NONVOL: u8 = 4;
const SAVE_XMM128: u8 = 8;

pub(super) fn write(object: &mut Object, functions: &[Described<'_>], symbols: &[SymbolId]) -> Result<(), Error> {
    let [pdata, xdata] =
        [".pdata", ".xdata"].map(|name| object.add_section(vec![], name.into(), SectionKind::ReadOnlyData));
    let infos = object.section_symbol(xdata);
    let flags =
        RelocationFlags::Generic { kind: RelocationKind::ImageOffset, encoding: RelocationEncoding::Generic, size: 32 };
    for (Described { layout, .. }, &function) in functions.iter().zip(symbols) {
        let info = info(&layout.prologue).ok_or_else(|| Error::new("a prologue is too long for Windows"))?;
        let info = object.append_section_data(xdata, &info, 4);
        for (symbol, addend) in [(function, 0), (function, layout.size.into()), (infos, info as i64)] {
            let offset = object.append_section_data(pdata, &[0; 4], 4);
            object.add_relocation(pdata, Relocation { offset, symbol, addend, flags }).map_err(Error::new)?;
        }
    }
    Ok(())
}

/// Places count upwards from a base, which is put below the lowest save. To say so, the frame is described as if the
/// stack pointer had gone down to that base when the frame pointer was set.
fn info(prologue: &[(u32, Step)]) -> Option<Vec<u8>> {
    let depth = |&(_, step): &(u32, Step)| if let Step::Save { below, .. } = step { below } else { 0 };
    let base = u8::try_from(prologue.iter().map(depth).max().unwrap_or(0).next_multiple_of(16)).ok()?;
    let mut slots: Vec<[u8; 2]> = Vec::new();
    for &(offset, step) in prologue.iter().rev() {
        let offset = u8::try_from(offset).ok()?;
        let code = |operation: u8, detail: u8| [offset, detail << 4 | operation];
        match step {
            Step::PushFrame => slots.push(code(PUSH_NONVOL, RBP)),
            Step::SetFrame => {
                slots.push(code(SET_FPREG, 0));
                match base {
                    0 => {}
                    1..=128 => slots.push(code(ALLOC_SMALL, base / 8 - 1)),
                    _ => slots.extend([code(ALLOC_LARGE, 0), [base / 8, 0]]),
                }
            }
            Step::Save { register, is_vector, below } => {
                let (operation, unit) = if is_vector { (SAVE_XMM128, 16) } else { (SAVE_NONVOL, 8) };
                slots.extend([code(operation, register), [(base - below as u8) / unit, 0]]);
            }
        }
    }
    // The upper four bits hold the base in units of 16 bytes.
    let (length, frame) = prologue.last().map_or((0, 0), |&(end, _)| (end as u8, base | RBP));
    let mut info = [&[VERSION, length, slots.len() as u8, frame], slots.as_flattened()].concat();
    info.resize(info.len().next_multiple_of(4), 0);
    Some(info)
}
