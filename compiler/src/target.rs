//! Facts about CPUs. With the costs of operations in `ir/cost.rs`, they are all that a schedule is chosen from.
//!
//! The constants hold, within a factor of two, for the x86 and Arm cores of the last ten years.

use crate::ir::{Scalar, Type};

pub(crate) const CACHE_LINE: u32 = 64;
/// How many lines that lie a power of two apart the nearest cache holds at once.
pub(crate) const CACHE_WAYS: u16 = 8;
/// A prefetcher follows a stream of addresses only to the end of one.
pub(crate) const PAGE: u32 = 4096;
pub(crate) const NEAR_CACHE: u32 = 32 << 10;
/// The largest cache that a core has to itself.
pub(crate) const OWN_CACHE: u32 = 512 << 10;
/// What one thread can count on of the last cache.
pub(crate) const FAR_CACHE: u32 = 8 << 20;

/// The part of a register within which any shuffle is one instruction.
pub(crate) const SHUFFLE_BYTES: u32 = 16;

/// The simple operations that a core starts in each cycle.
pub(crate) const SLOTS_PER_CYCLE: u32 = 3;
/// The slots in which a register's worth of data comes from the last cache, and from memory.
pub(crate) const FAR_CACHE_SLOTS: u32 = 8;
pub(crate) const MEMORY_SLOTS: u32 = 30;
/// A load or a store of one lane, with the move between it and its vector.
pub(crate) const LANE_SLOTS: u32 = 2;
/// Ten times what it takes to wake threads and wait for them.
pub(crate) const THREAD_SLOTS: u32 = 1 << 18;

/// For choices that all targets share: the lanes of float32 in the commonest vector registers.
pub(crate) const USUAL_LANES: u32 = 8;
/// The most rows that go in step. Their vectors then fill the fewest registers that any target has.
pub(crate) const ROWS_IN_STEP: u16 = 4;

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

    /// Whether `backend/x86` emits its code. That takes only what x86 has, where Cranelift fills the gaps itself.
    pub fn has_own_emitter(self) -> bool {
        matches!(self, Target::Avx2 | Target::Avx512)
    }

    /// Whether it serves only CPUs too old for a faster variant, so that small code matters more than speed.
    pub fn is_fallback(self) -> bool {
        matches!(self, Target::Sse2 | Target::Avx)
    }

    /// Whether a vector converts to and from float16 in one instruction.
    pub fn converts_halves(self, ty: Type) -> bool {
        self.has_own_emitter() && ty.is_vector()
    }

    /// Whether each lane of this many bytes can shift by a count of its own.
    pub fn shifts_each_lane(self, size: u32) -> bool {
        matches!((self, size), (Target::Avx2, 4..) | (Target::Avx512, 2..))
    }

    /// Whether it has [`crate::ir::Op::DotPairs`].
    pub fn multiplies_pairs(self) -> bool {
        self.has_own_emitter()
    }

    /// Whether it has [`crate::ir::Op::Pick`].
    pub fn picks_lanes(self) -> bool {
        self.has_own_emitter()
    }

    /// Whether a vector of such indices is taken apart sooner by a store and loads, which also widen them.
    pub fn takes_indices_through_memory(self, index: Scalar) -> bool {
        self.has_own_emitter() && index.size() <= 4
    }

    /// Whether it can prefetch, and store past the cache.
    pub fn controls_the_cache(self) -> bool {
        self.has_own_emitter()
    }

    /// On AMD's cores, those of AVX2 are microcode.
    pub fn masked_store_slots(self) -> u32 {
        if self == Target::Avx512 { 0 } else { 24 }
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
