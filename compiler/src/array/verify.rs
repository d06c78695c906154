//! Checks the rules that the array stage adds to those of the IR:
//!
//! - every value is a scalar, and no statement belongs to a later stage;
//! - an access names an array, and has one index for each of its axes;
//! - a local array is accessed as its own type, and one that is sorted is a row of integers;
//! - a table is never written;
//! - a sum adds floats of one type, and any other reduction is exact.

use crate::ir::*;

pub(super) fn verify(function: &Function) -> Result<(), String> {
    let mut problem = None;
    function.body.walk(&mut |stmt| {
        if problem.is_none() {
            problem = broken_rule(function, stmt).map(|rule| format!("{rule}: {}", function.line(stmt)));
        }
    });
    problem.map_or(Ok(()), Err)
}

fn broken_rule(function: &Function, stmt: &Stmt) -> Option<&'static str> {
    let unless = |holds: bool, rule| (!holds).then_some(rule);
    match stmt {
        _ if stmt.results().iter().any(|&result| function.ty(result).is_vector()) => Some("a vector"),
        Stmt::Scratch { .. } | Stmt::Parallel(_) | Stmt::Exit(_) => Some("a statement of a later stage"),
        Stmt::Store(_, at) if function.is_table(at.base) => Some("a store to a table"),
        Stmt::Load(value, at) | Stmt::Store(value, at) => {
            let rank = match function.def(at.base) {
                (Op::Local(local), _) if local.element != function.ty(*value).scalar => return Some("another type"),
                (Op::Local(_) | Op::View, _) => function.shape(at.base).len(),
                _ => return Some("an access to what is no array"),
            };
            unless(
                matches!(function.def(at.offset), (Op::Index, indices) if indices.len() == rank),
                "the wrong indices",
            )
        }
        Stmt::Sort(array, _) => {
            let is_row = function.local(*array).is_some_and(|(it, shape)| !it.element.is_float() && shape.len() == 1);
            unless(is_row, "a sort of what is no row of integers")
        }
        Stmt::For(it) => {
            let fits = |(op, &init): (&Binary, &Value)| match function.ty(init) {
                ty if it.kind.is_sum() => *op == Binary::Add && ty.scalar.is_float() && ty == function.ty(it.inits[0]),
                ty => op.is_exact_on(ty.scalar),
            };
            unless(it.kind.combine().iter().zip(&it.inits).all(fits), "a reduction in the wrong order")
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problem(build: impl FnOnce(&mut Builder, Value)) -> String {
        let mut b = Builder::new();
        let size = b.int(4);
        let array = b.working_array(Scalar::F32, &[size, size]);
        build(&mut b, array);
        verify(&b.finish()).err().unwrap_or_default()
    }

    #[test]
    fn an_access_has_the_rank_and_type_of_its_array() {
        let read = |scalar, rank| {
            problem(|b, array| {
                let indices = vec![b.int(0); rank];
                b.read(scalar, array, &indices);
            })
        };
        assert_eq!(read(Scalar::F32, 2), "");
        assert!(read(Scalar::F32, 1).starts_with("the wrong indices"));
        assert!(read(Scalar::I32, 2).starts_with("another type"));
    }

    #[test]
    fn floats_are_not_added_in_any_order() {
        let said = problem(|b, _| {
            let kind = LoopKind::new(Construct::Reduce { combine: vec![Binary::Add], order: Order::Any }, b.place);
            let (range, zero) = ((b.int(0), b.int(4), 1), b.constant(Scalar::F32, 0));
            b.for_nonempty(range, kind, &[zero], |_, _, totals| totals.into());
        });
        assert!(said.starts_with("a reduction in the wrong order"), "{said}");
    }
}
