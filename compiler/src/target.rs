//! What the passes after the plan need to know of a CPU.

use crate::ir::Type;

/// A family of CPUs, as far as the choice of operations goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Sse2,
    /// 128 bits, with SSE4.2 and FMA.
    Avx,
    Avx2,
    Avx512,
    Neon,
    /// WebAssembly with SIMD128.
    Wasm,
    /// WebAssembly with relaxed SIMD, on an engine whose multiply-add fuses.
    RelaxedWasm,
}

impl Target {
    pub fn register_bytes(self) -> u32 {
        match self {
            Target::Avx2 => 32,
            Target::Avx512 => 64,
            _ => 16,
        }
    }

    pub fn registers(self) -> u32 {
        if matches!(self, Target::Avx512 | Target::Neon) { 32 } else { 16 }
    }

    /// Whether its code comes from our own emitter, not from Cranelift.
    pub fn is_wide(self) -> bool {
        self.register_bytes() > 16
    }

    /// Whether one instruction loads or stores some lanes of a vector.
    pub fn can_mask(self, ty: Type) -> bool {
        self == Target::Avx512 || (self == Target::Avx2 && ty.scalar.size() >= 4 && ty.size() >= 32)
    }

    pub fn has_fma(self) -> bool {
        !matches!(self, Target::Sse2 | Target::Wasm)
    }

    /// Whether it has no threads, no C library and no runtime to call back.
    pub fn is_wasm(self) -> bool {
        matches!(self, Target::Wasm | Target::RelaxedWasm)
    }
}
