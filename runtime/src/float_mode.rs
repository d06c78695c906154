//! A thread's floating-point mode: its rounding, its flushing of subnormals and its traps.

/// Until it is dropped, this thread rounds to nearest, keeps subnormals and traps nothing.
///
/// The compiler keeps only memory accesses on their side of the change, so make it before reading the floats.
pub struct DefaultFloatMode {
    /// The register as it was, unless it had the default mode.
    callers: Option<u64>,
}

impl DefaultFloatMode {
    #[inline(always)]
    #[must_use]
    pub fn enter() -> DefaultFloatMode {
        // Reading the register takes a few cycles, and writing it many more.
        let callers = Some(register::read()).filter(|bits| bits & !register::FLAGS != register::DEFAULT);
        if let Some(bits) = callers {
            register::write(bits & register::FLAGS | register::DEFAULT);
        }
        DefaultFloatMode { callers }
    }
}

impl Drop for DefaultFloatMode {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(bits) = self.callers {
            register::write(bits);
        }
    }
}

/// MXCSR. Nothing here uses the x87 unit, which has a mode of its own.
#[cfg(all(target_arch = "x86_64", not(miri)))]
mod register {
    use core::arch::asm;

    pub const DEFAULT: u64 = 0x1F80;
    /// The exceptions that have happened, which are no part of the mode.
    pub const FLAGS: u64 = 0x3F;

    #[inline(always)]
    pub fn read() -> u64 {
        let mut bits = 0u32;
        // SAFETY: it only stores four bytes there.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits.into()
    }

    #[inline(always)]
    pub fn write(bits: u64) {
        // SAFETY: the mode is either the one that Rust assumes, or the one that the caller came with.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &(bits as u32), options(nostack)) };
    }
}

/// FPCR. The flags are in another register.
#[cfg(all(target_arch = "aarch64", not(miri)))]
mod register {
    use core::arch::asm;

    pub const DEFAULT: u64 = 0;
    pub const FLAGS: u64 = 0;

    #[inline(always)]
    pub fn read() -> u64 {
        let bits;
        // SAFETY: it only reads the register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        bits
    }

    #[inline(always)]
    pub fn write(bits: u64) {
        // SAFETY: the mode is either the one that Rust assumes, or the one that the caller came with.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack, preserves_flags)) };
    }
}

/// No compiled loop runs here.
#[cfg(any(miri, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod register {
    pub const DEFAULT: u64 = 0;
    pub const FLAGS: u64 = 0;

    pub fn read() -> u64 {
        DEFAULT
    }

    pub fn write(_: u64) {}
}
