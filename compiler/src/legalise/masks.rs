//! Masks as integers whose lanes are 0 or -1.

use smallvec::smallvec;

use crate::ir::*;

/// The bytes in a lane of each mask, which are those of the data that it comes from, or 0 where any will do.
pub(super) fn sizes(function: &Function) -> Vec<u32> {
    let mut sizes = vec![0; function.value_count()];
    measure(function, &function.body, &mut sizes);
    sizes
}

fn measure(function: &Function, region: &Region, sizes: &mut [u32]) {
    for stmt in &region.stmts {
        stmt.regions().for_each(|inner| measure(function, inner, sizes));
        for (n, &result) in stmt.results().iter().enumerate() {
            let (sources, param): (Values, _) = match stmt {
                Stmt::If(it) => (smallvec![it.then.yields[n], it.otherwise.yields[n]], None),
                Stmt::For(it) => (smallvec![it.body.yields[n], it.inits[n]], Some(it.carried()[n])),
                Stmt::While(it) => (smallvec![it.body.yields[n], it.inits[n]], Some(it.test.params[n])),
                _ => (function.def(result).1.into(), None),
            };
            let size = |&source: &Value| match function.ty(source) {
                ty if ty.scalar == Scalar::Bool || !ty.is_vector() => sizes[source.index()],
                ty => ty.scalar.size(),
            };
            let size = sources.iter().map(size).find(|&size| size > 0).unwrap_or(0);
            [result].into_iter().chain(param).for_each(|value| sizes[value.index()] = size);
        }
    }
}

/// A select, or the cheaper logic that a mask of 0 and -1 allows.
pub(super) fn select(b: &mut Builder, mask: Value, then: Value, otherwise: Value) -> Value {
    let (scalar, bits) = (b.ty(then).scalar, b.ty(mask).scalar);
    let masked = |b: &mut Builder, mask: Value, value: Value| {
        let value = b.bitcast(value, bits);
        let kept = b.and(mask, value);
        b.bitcast(kept, scalar)
    };
    let compares_them =
        matches!(b.def(mask), (Op::Compare(Compare::Lt), args) if args.contains(&then) && args.contains(&otherwise));
    match (b.def(then), b.bits(otherwise)) {
        _ if compares_them || bits == Scalar::Bool => b.select(mask, then, otherwise),
        (_, Some(0)) => masked(b, mask, then),
        ((Op::Const(0), _), _) => {
            let others = b.not(mask);
            masked(b, others, otherwise)
        }
        ((Op::Binary(Binary::Add), &[x, y]), _) if x == otherwise && scalar.is_integer() && b.bits(y) == Some(1) => {
            let minus_one = b.bitcast(mask, scalar);
            b.sub(x, minus_one)
        }
        _ => b.select(mask, then, otherwise),
    }
}
