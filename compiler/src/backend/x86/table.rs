//! Which instruction does what.

use iced_x86::Mnemonic::{self, *};

use crate::ir::{Binary, Op, Scalar, Type, Unary};

/// For 8, 16, 32 and 64 bits. `INVALID` stands where legal IR has no such operation.
type BySize = [Mnemonic; 4];
/// For packed float32 and float64, then for scalar ones.
type ByFloat = [Mnemonic; 4];

fn by_size(row: BySize, size: u32) -> Mnemonic {
    row[size.ilog2() as usize]
}

pub(super) fn by_float(row: ByFloat, ty: Type) -> Mnemonic {
    row[usize::from(ty.scalar == Scalar::F64) + if ty.is_vector() { 0 } else { 2 }]
}

/// An operation on floats, or on vectors of integers.
pub(super) fn lanewise(op: &Op, ty: Type) -> Mnemonic {
    if ty.scalar.is_float() {
        let row = match op {
            Op::Binary(Binary::Add) => [Vaddps, Vaddpd, Vaddss, Vaddsd],
            Op::Binary(Binary::Sub) => [Vsubps, Vsubpd, Vsubss, Vsubsd],
            Op::Binary(Binary::Mul) => [Vmulps, Vmulpd, Vmulss, Vmulsd],
            Op::Binary(Binary::Div) => [Vdivps, Vdivpd, Vdivss, Vdivsd],
            Op::Unary(Unary::Sqrt) => [Vsqrtps, Vsqrtpd, Vsqrtss, Vsqrtsd],
            Op::Convert => [Vcvtdq2ps, Vcvtqq2pd, INVALID, INVALID],
            _ => [INVALID; 4],
        };
        return by_float(row, ty);
    }
    let row = match (op, ty.scalar.is_signed()) {
        (Op::Binary(Binary::Add), _) => [Vpaddb, Vpaddw, Vpaddd, Vpaddq],
        (Op::Binary(Binary::Sub), _) => [Vpsubb, Vpsubw, Vpsubd, Vpsubq],
        (Op::Binary(Binary::Mul), _) => [INVALID, Vpmullw, Vpmulld, Vpmullq],
        (Op::Binary(Binary::MulHigh), _) => [INVALID, Vpmulhuw, INVALID, INVALID],
        (Op::Binary(Binary::And), _) => [Vandps; 4],
        (Op::Binary(Binary::Or), _) => [Vorps; 4],
        (Op::Binary(Binary::Xor), _) => [Vxorps; 4],
        (Op::Binary(Binary::Min), true) => [Vpminsb, Vpminsw, Vpminsd, Vpminsq],
        (Op::Binary(Binary::Min), false) => [Vpminub, Vpminuw, Vpminud, Vpminuq],
        (Op::Binary(Binary::Max), true) => [Vpmaxsb, Vpmaxsw, Vpmaxsd, Vpmaxsq],
        (Op::Binary(Binary::Max), false) => [Vpmaxub, Vpmaxuw, Vpmaxud, Vpmaxuq],
        (Op::Binary(Binary::Shl), _) => [INVALID, Vpsllvw, Vpsllvd, Vpsllvq],
        (Op::Binary(Binary::Shr), true) => [INVALID, Vpsravw, Vpsravd, Vpsravq],
        (Op::Binary(Binary::Shr), false) => [INVALID, Vpsrlvw, Vpsrlvd, Vpsrlvq],
        (Op::Unary(Unary::Abs), _) => [Vpabsb, Vpabsw, Vpabsd, Vpabsq],
        (Op::Truncate, _) => [INVALID, INVALID, Vcvttps2dq, Vcvttpd2qq],
        _ => [INVALID; 4],
    };
    by_size(row, ty.scalar.size())
}

/// A shift of every lane by the same count.
pub(super) fn uniform_shift(op: Binary, scalar: Scalar) -> Mnemonic {
    let row = match op {
        Binary::Shl => [INVALID, Vpsllw, Vpslld, Vpsllq],
        _ if scalar.is_signed() => [INVALID, Vpsraw, Vpsrad, Vpsraq],
        _ => [INVALID, Vpsrlw, Vpsrld, Vpsrlq],
    };
    by_size(row, scalar.size())
}

pub(super) const FLOAT_COMPARE: ByFloat = [Vcmpps, Vcmppd, Vcmpss, Vcmpsd];
pub(super) const FLOAT_MIN: ByFloat = [Vminps, Vminpd, Vminss, Vminsd];
pub(super) const FLOAT_MAX: ByFloat = [Vmaxps, Vmaxpd, Vmaxss, Vmaxsd];

pub(super) fn round(ty: Type, has_masks: bool) -> Mnemonic {
    by_float(
        if has_masks {
            [Vrndscaleps, Vrndscalepd, Vrndscaless, Vrndscalesd]
        } else {
            [Vroundps, Vroundpd, Vroundss, Vroundsd]
        },
        ty,
    )
}

/// Which operand of `a * b + c` is overwritten, and which may be in memory.
#[derive(Clone, Copy)]
pub(super) enum FmaForm {
    /// `a`, and `b`.
    Factors,
    /// `a`, and `c`.
    FactorAndAddend,
    /// `c`, and `b`.
    Addend,
}

pub(super) fn fma(form: FmaForm, negates_product: bool, negates_addend: bool, ty: Type) -> Mnemonic {
    #[rustfmt::skip]
    const ROWS: [[ByFloat; 3]; 4] = [
        [[Vfmadd132ps, Vfmadd132pd, Vfmadd132ss, Vfmadd132sd], [Vfmadd213ps, Vfmadd213pd, Vfmadd213ss, Vfmadd213sd],
         [Vfmadd231ps, Vfmadd231pd, Vfmadd231ss, Vfmadd231sd]],
        [[Vfmsub132ps, Vfmsub132pd, Vfmsub132ss, Vfmsub132sd], [Vfmsub213ps, Vfmsub213pd, Vfmsub213ss, Vfmsub213sd],
         [Vfmsub231ps, Vfmsub231pd, Vfmsub231ss, Vfmsub231sd]],
        [[Vfnmadd132ps, Vfnmadd132pd, Vfnmadd132ss, Vfnmadd132sd], [Vfnmadd213ps, Vfnmadd213pd, Vfnmadd213ss, Vfnmadd213sd],
         [Vfnmadd231ps, Vfnmadd231pd, Vfnmadd231ss, Vfnmadd231sd]],
        [[Vfnmsub132ps, Vfnmsub132pd, Vfnmsub132ss, Vfnmsub132sd], [Vfnmsub213ps, Vfnmsub213pd, Vfnmsub213ss, Vfnmsub213sd],
         [Vfnmsub231ps, Vfnmsub231pd, Vfnmsub231ss, Vfnmsub231sd]],
    ];
    by_float(ROWS[2 * usize::from(negates_product) + usize::from(negates_addend)][form as usize], ty)
}

/// A comparison of integers into a mask register, which takes a predicate.
pub(super) fn compare_to_mask(scalar: Scalar) -> Mnemonic {
    by_size(
        if scalar.is_signed() { [Vpcmpb, Vpcmpw, Vpcmpd, Vpcmpq] } else { [Vpcmpub, Vpcmpuw, Vpcmpud, Vpcmpuq] },
        scalar.size(),
    )
}

/// The comparisons of integers into a vector: equal, and greater as signed numbers.
pub(super) fn compare_to_vector(is_equality: bool, size: u32) -> Mnemonic {
    by_size(
        if is_equality { [Vpcmpeqb, Vpcmpeqw, Vpcmpeqd, Vpcmpeqq] } else { [Vpcmpgtb, Vpcmpgtw, Vpcmpgtd, Vpcmpgtq] },
        size,
    )
}

pub(super) fn blend(size: u32, has_masks: bool) -> Mnemonic {
    by_size(
        if has_masks {
            [Vpblendmb, Vpblendmw, Vblendmps, Vblendmpd]
        } else {
            [Vpblendvb, Vpblendvb, Vblendvps, Vblendvpd]
        },
        size,
    )
}

/// A move between a vector register and so many bytes of memory.
pub(super) fn vector_move(bytes: u32) -> Mnemonic {
    match bytes {
        4 => Vmovss,
        8 => Vmovsd,
        _ => Vmovups,
    }
}

pub(super) fn masked_move(scalar: Scalar, has_masks: bool) -> Mnemonic {
    by_size(
        if has_masks { [Vmovdqu8, Vmovdqu16, Vmovups, Vmovupd] } else { [INVALID, INVALID, Vmaskmovps, Vmaskmovpd] },
        scalar.size(),
    )
}

/// A move into a general register of at least 32 bits.
pub(super) fn extension(scalar: Scalar) -> Mnemonic {
    by_size(if scalar.is_signed() { [Movsx, Movsx, Mov, Mov] } else { [Movzx, Movzx, Mov, Mov] }, scalar.size())
}

/// A move between a general and a vector register.
pub(super) fn transfer(size: u32) -> Mnemonic {
    if size == 8 { Vmovq } else { Vmovd }
}

pub(super) fn broadcast(scalar: Scalar) -> Mnemonic {
    by_size([Vpbroadcastb, Vpbroadcastw, Vbroadcastss, Vpbroadcastq], scalar.size())
}

pub(super) fn extract(size: u32) -> Mnemonic {
    by_size([Vpextrb, Vpextrw, Vpextrd, Vpextrq], size)
}

pub(super) fn insert(size: u32) -> Mnemonic {
    by_size([Vpinsrb, Vpinsrw, Vpinsrd, Vpinsrq], size)
}

/// The instructions that take a part of so many bytes out of a register, and put one in.
pub(super) fn parts(bytes: u32, has_masks: bool) -> (Mnemonic, Mnemonic) {
    match (has_masks, bytes) {
        (false, _) => (Vextractf128, Vinsertf128),
        (true, 16) => (Vextractf32x4, Vinsertf32x4),
        (true, _) => (Vextractf64x4, Vinsertf64x4),
    }
}

pub(super) fn widen(from: Scalar) -> Mnemonic {
    match from {
        Scalar::F32 => Vcvtps2pd,
        _ if from.is_signed() => by_size([Vpmovsxbw, Vpmovsxwd, Vpmovsxdq, INVALID], from.size()),
        _ => by_size([Vpmovzxbw, Vpmovzxwd, Vpmovzxdq, INVALID], from.size()),
    }
}

pub(super) fn widen_twice(from: Scalar) -> Mnemonic {
    let [of_bytes, of_words] = if from.is_signed() { [Vpmovsxbd, Vpmovsxwq] } else { [Vpmovzxbd, Vpmovzxwq] };
    if from.size() == 1 { of_bytes } else { of_words }
}

/// AVX-512's permutations of one register and of two. The second overwrites the indices. Those of bytes need VBMI.
pub(super) fn permute(size: u32) -> (Mnemonic, Mnemonic) {
    (by_size([INVALID, Vpermw, Vpermps, Vpermpd], size), by_size([INVALID, Vpermi2w, Vpermi2ps, Vpermi2pd], size))
}

pub(super) struct MaskInstructions {
    pub and: Mnemonic,
    pub or: Mnemonic,
    pub xor: Mnemonic,
    pub not: Mnemonic,
    pub test: Mnemonic,
    pub shift_right: Mnemonic,
    /// Joins two masks of half the size.
    pub join: Mnemonic,
    pub transfer: Mnemonic,
}

/// For a mask register of so many bytes.
pub(super) fn mask_instructions(bytes: u32) -> MaskInstructions {
    MaskInstructions {
        and: by_size([Kandb, Kandw, Kandd, Kandq], bytes),
        or: by_size([Korb, Korw, Kord, Korq], bytes),
        xor: by_size([Kxorb, Kxorw, Kxord, Kxorq], bytes),
        not: by_size([Knotb, Knotw, Knotd, Knotq], bytes),
        test: by_size([Kortestb, Kortestw, Kortestd, Kortestq], bytes),
        shift_right: by_size([Kshiftrb, Kshiftrw, Kshiftrd, Kshiftrq], bytes),
        join: by_size([INVALID, Kunpckbw, Kunpckwd, Kunpckdq], bytes),
        transfer: by_size([Kmovb, Kmovw, Kmovd, Kmovq], bytes),
    }
}
