//! The one rule for which variants a CPU can run.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::abi::Variant;

/// Bits that must all be set on x86-64. The entry points that choose a variant without the runtime test the same ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct X86Features {
    /// `cpuid` leaf 1. It includes OSXSAVE whenever `xcr0` is not 0, so test it before running `xgetbv`.
    pub leaf1_ecx: u32,
    /// `cpuid` leaf 7, subleaf 0. Leaf 0 says whether that exists.
    pub leaf7_ebx: u32,
    /// The registers that the operating system saves.
    pub xcr0: u32,
}

const SSE3: u32 = 1 << 0;
const SSSE3: u32 = 1 << 9;
const FMA: u32 = 1 << 12;
const SSE41: u32 = 1 << 19;
const SSE42: u32 = 1 << 20;
const POPCNT: u32 = 1 << 23;
const OSXSAVE: u32 = 1 << 27;
const AVX: u32 = 1 << 28;
const F16C: u32 = 1 << 29;
const BMI1: u32 = 1 << 3;
const AVX2: u32 = 1 << 5;
const BMI2: u32 = 1 << 8;
const AVX512_F_DQ_BW_VL: u32 = 1 << 16 | 1 << 17 | 1 << 30 | 1 << 31;
const XMM_AND_YMM: u32 = 0b110;
const MASKS_AND_ZMM: u32 = 0b1110_0000;

impl Variant {
    /// From the least demanding.
    pub const ALL: [Variant; 4] = [Variant::Baseline, Variant::AvxFma, Variant::Avx2, Variant::Avx512];

    pub const fn name(self) -> &'static str {
        match self {
            Variant::Baseline => "baseline",
            Variant::AvxFma => "avx_fma",
            Variant::Avx2 => "avx2",
            Variant::Avx512 => "avx512",
        }
    }

    pub const fn x86_features(self) -> X86Features {
        let avx_fma = SSE3 | SSSE3 | SSE41 | SSE42 | POPCNT | OSXSAVE | AVX | FMA;
        let none = X86Features { leaf1_ecx: 0, leaf7_ebx: 0, xcr0: 0 };
        let avx2 = X86Features { leaf1_ecx: avx_fma | F16C, leaf7_ebx: AVX2 | BMI1 | BMI2, xcr0: XMM_AND_YMM };
        match self {
            Variant::Baseline => none,
            Variant::AvxFma => X86Features { leaf1_ecx: avx_fma, xcr0: XMM_AND_YMM, ..none },
            Variant::Avx2 => avx2,
            Variant::Avx512 => {
                X86Features { leaf7_ebx: avx2.leaf7_ebx | AVX512_F_DQ_BW_VL, xcr0: XMM_AND_YMM | MASKS_AND_ZMM, ..avx2 }
            }
        }
    }

    /// Whether this CPU can run it.
    pub fn is_supported(self) -> bool {
        supported() & self.bit() != 0
    }

    pub(crate) const fn bit(self) -> u32 {
        1 << self as u32
    }
}

/// The bits of the variants that this CPU can run.
#[inline]
pub(crate) fn supported() -> u32 {
    static SUPPORTED: AtomicU32 = AtomicU32::new(0);
    if SUPPORTED.load(Relaxed) == 0 {
        SUPPORTED.store(detect(), Relaxed);
    }
    SUPPORTED.load(Relaxed)
}

#[cold]
fn detect() -> u32 {
    let has = host_features();
    let runs = |variant: &Variant| {
        let needs = variant.x86_features();
        (needs.leaf1_ecx & !has.leaf1_ecx) | (needs.leaf7_ebx & !has.leaf7_ebx) | (needs.xcr0 & !has.xcr0) == 0
    };
    Variant::ALL.into_iter().filter(runs).map(Variant::bit).sum()
}

#[cfg(all(target_arch = "x86_64", not(miri)))]
fn host_features() -> X86Features {
    use core::arch::x86_64::{__cpuid, __cpuid_count, _xgetbv};
    let leaf1_ecx = __cpuid(1).ecx;
    let leaf7_ebx = if __cpuid(0).eax >= 7 { __cpuid_count(7, 0).ebx } else { 0 };
    // SAFETY: OSXSAVE says that the instruction exists.
    let xcr0 = if leaf1_ecx & OSXSAVE != 0 { (unsafe { _xgetbv(0) }) as u32 } else { 0 };
    X86Features { leaf1_ecx, leaf7_ebx, xcr0 }
}

#[cfg(not(all(target_arch = "x86_64", not(miri))))]
fn host_features() -> X86Features {
    X86Features::default()
}
