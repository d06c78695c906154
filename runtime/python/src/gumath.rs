//! Loops for gumath, which takes only an address. A loop's own symbol would compute in the caller's floating-point mode.

use kernelrt::DefaultFloatMode;
use kernelrt::abi::LoopFn;

use crate::image::Image;
use crate::link::Mapping;
use crate::python::{Object, Outcome, raise};

/// The address of code that calls [`run`] with the loop in place of the last argument. It is never freed.
pub fn new_loop([image, symbol]: &[Object; 2]) -> Outcome<Object> {
    const JUMP: [u8; 16] = if cfg!(target_arch = "aarch64") {
        // ldr x3, 16; ldr x16, 20; br x16
        0xd61f0200_580000b0_58000083u128.to_le_bytes()
    } else {
        // mov rcx, [rip + 9]; jmp [rip + 11]
        [0x48, 0x8b, 0x0d, 9, 0, 0, 0, 0xff, 0x25, 11, 0, 0, 0, 0, 0, 0]
    };
    let addresses = [image.held::<Image>()?.export(symbol)?, run as *const u8];
    let code = [&JUMP, addresses.map(|address| address.expose_provenance().to_le_bytes()).as_flattened()].concat();
    let place = || {
        let mut memory = Mapping::new(code.len())?;
        memory.bytes().copy_from_slice(&code);
        memory.make_executable(code.len()).map(|()| std::mem::ManuallyDrop::new(memory).start())
    };
    Object::int(place().map_err(|cause| raise(c"OSError", cause))?.expose_provenance())
}

unsafe extern "C" fn run(args: *const *mut u8, dimensions: *const isize, steps: *const isize, code: LoopFn) -> i32 {
    let _mode = DefaultFloatMode::enter();
    // SAFETY: gumath's arguments are those of the loop ABI, and the package keeps the loop's image.
    unsafe { code(args, dimensions, steps, std::ptr::null_mut()) }
}
