//! A context's `poll`. It saves every register that C lets a function change, so that a loop need save none.

use super::ask;
use crate::abi::PollFn;

#[cfg(all(target_arch = "x86_64", not(miri)))]
pub(super) fn for_this_cpu() -> PollFn {
    use crate::abi::{Context, Variant};

    macro_rules! saving {
        ($move:literal, $name:literal, $vectors:literal, $is_wide:literal, $has_masks:literal) => {{
            // SAFETY: it follows `PollFn`'s convention, and calls `ask` with its own argument on an aligned stack.
            #[unsafe(naked)]
            unsafe extern "sysv64" fn poll(context: *mut Context) {
                core::arch::naked_asm!(
                    "push rbp",
                    "mov rbp, rsp",
                    ".irp r, rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11; push \\r; .endr",
                    "sub rsp, 33 * 64",
                    "and rsp, -64",
                    concat!(".irp n, ", $vectors, "; ", $move, " [rsp + 64 * \\n], ", $name, "\\n; .endr"),
                    ".if {has_masks}; .irp n, 1,2,3,4,5,6,7; kmovq [rsp + 32 * 64 + 8 * \\n], k\\n; .endr; .endif",
                    ".if {is_wide}; vzeroupper; .endif",
                    "call {ask}",
                    ".if {has_masks}; .irp n, 1,2,3,4,5,6,7; kmovq k\\n, [rsp + 32 * 64 + 8 * \\n]; .endr; .endif",
                    concat!(".irp n, ", $vectors, "; ", $move, " ", $name, "\\n, [rsp + 64 * \\n]; .endr"),
                    "lea rsp, [rbp - 9 * 8]",
                    ".irp r, r11,r10,r9,r8,rdi,rsi,rdx,rcx,rax,rbp; pop \\r; .endr",
                    "ret",
                    ask = sym system_v,
                    is_wide = const $is_wide as u8,
                    has_masks = const $has_masks as u8,
                )
            }
            poll
        }};
    }
    unsafe extern "sysv64" fn system_v(context: *mut Context) {
        // SAFETY: `poll` passes on its context.
        unsafe { ask(context) }
    }

    if Variant::Avx512.is_supported() {
        saving!(
            "vmovaps",
            "zmm",
            "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
            true,
            true
        )
    } else if Variant::Avx2.is_supported() {
        saving!("vmovaps", "ymm", "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15", true, false)
    } else {
        saving!("movaps", "xmm", "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15", false, false)
    }
}

#[cfg(all(target_arch = "aarch64", not(miri)))]
pub(super) fn for_this_cpu() -> PollFn {
    macro_rules! every_register {
        ($move:literal) => {
            concat!(
                ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n",
                concat!($move, " q\\n, [sp, #16 * \\n]\n.endr\n"),
                ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17\n",
                concat!($move, " x\\n, [sp, #16 * 32 + 8 * \\n]\n.endr"),
            )
        };
    }
    // SAFETY: it follows `PollFn`'s convention, and calls `ask` with its own argument on an aligned stack.
    #[unsafe(naked)]
    unsafe extern "C" fn poll(context: *mut crate::abi::Context) {
        core::arch::naked_asm!(
            "stp x29, x30, [sp, #-16]!",
            "mov x29, sp",
            "sub sp, sp, #16 * 32 + 8 * 18",
            every_register!("str"),
            "bl {ask}",
            every_register!("ldr"),
            "mov sp, x29",
            "ldp x29, x30, [sp], #16",
            "ret",
            ask = sym ask,
        )
    }
    poll
}

/// No compiled loop runs here.
#[cfg(any(miri, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
pub(super) fn for_this_cpu() -> PollFn {
    ask
}
