//! The parts of the built-in library that are written in the kernel language.

/// The name and text of each file in `compiler/prelude`. They share one namespace, apart from users' files.
pub const FILES: &[(&str, &str)] = &[
    ("arc.k", include_str!("../prelude/arc.k")),
    ("arrays.k", include_str!("../prelude/arrays.k")),
    ("coefficients.k", include_str!("../prelude/coefficients.k")),
    ("complex.k", include_str!("../prelude/complex.k")),
    ("erf.k", include_str!("../prelude/erf.k")),
    ("exp.k", include_str!("../prelude/exp.k")),
    ("floats.k", include_str!("../prelude/floats.k")),
    ("gamma.k", include_str!("../prelude/gamma.k")),
    ("halves.k", include_str!("../prelude/halves.k")),
    ("log.k", include_str!("../prelude/log.k")),
    ("operators.k", include_str!("../prelude/operators.k")),
    ("pairs.k", include_str!("../prelude/pairs.k")),
    ("pow.k", include_str!("../prelude/pow.k")),
    ("remainder.k", include_str!("../prelude/remainder.k")),
    ("sort.k", include_str!("../prelude/sort.k")),
    ("trig.k", include_str!("../prelude/trig.k")),
];
