//! Tells a debugger of code in memory, through the JIT interface of gdb, which lldb also reads.

use std::ptr::null_mut;

use object::elf::{FileHeader64, SectionHeader64};
use object::{LittleEndian, SectionIndex, pod};

/// An object file that a debugger may read until this is dropped. It is made and dropped with the GIL.
pub struct Announced {
    entry: *mut Entry,
    _file: Vec<u8>,
}

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    file: *const u8,
    size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[unsafe(export_name = "__jit_debug_descriptor")]
static mut DESCRIPTOR: Descriptor = Descriptor { version: 1, action: 0, relevant: null_mut(), first: null_mut() };

/// A debugger keeps a breakpoint here.
#[unsafe(export_name = "__jit_debug_register_code")]
#[inline(never)]
extern "C" fn notify() {
    std::hint::black_box(&raw const DESCRIPTOR);
}

impl Announced {
    /// Takes the address at which each section was put. None unless the object is ELF.
    pub fn new(object: &[u8], addresses: impl Iterator<Item = (SectionIndex, usize)>) -> Option<Announced> {
        let mut file = object.starts_with(&object::elf::ELFMAG).then(|| object.to_vec())?;
        let (header, _) = pod::from_bytes::<FileHeader64<LittleEndian>>(object).ok()?;
        let table = file.get_mut(header.e_shoff.get(LittleEndian) as usize..)?;
        let count = header.e_shnum.get(LittleEndian).into();
        let (sections, _) = pod::slice_from_bytes_mut::<SectionHeader64<LittleEndian>>(table, count).ok()?;
        for (index, address) in addresses {
            sections.get_mut(index.0)?.sh_addr.set(LittleEndian, address as u64);
        }
        // SAFETY: the GIL guards the list, and each entry in it is a live box.
        unsafe {
            let (next, size) = (DESCRIPTOR.first, file.len() as u64);
            let entry = Box::into_raw(Box::new(Entry { next, previous: null_mut(), file: file.as_ptr(), size }));
            if !next.is_null() {
                (*next).previous = entry;
            }
            (DESCRIPTOR.first, DESCRIPTOR.relevant, DESCRIPTOR.action) = (entry, entry, REGISTER);
            notify();
            Some(Announced { entry, _file: file })
        }
    }
}

impl Drop for Announced {
    fn drop(&mut self) {
        // SAFETY: as in `new`, and the entry leaves the list before it is freed.
        unsafe {
            let Entry { next, previous, .. } = *self.entry;
            *(if previous.is_null() { &raw mut DESCRIPTOR.first } else { &raw mut (*previous).next }) = next;
            if !next.is_null() {
                (*next).previous = previous;
            }
            (DESCRIPTOR.relevant, DESCRIPTOR.action) = (self.entry, UNREGISTER);
            notify();
            drop(Box::from_raw(self.entry));
        }
    }
}
