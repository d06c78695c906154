//! Python's own functions, constants, dtypes, and what only the prelude may call.

use std::f64::consts;

use kernelrt::DType;

use super::{Builtin, How, row};
use crate::check::constant::Const;
use crate::check::maths::{Maths, Operator};
use crate::check::number::Number;
use crate::check::reduce::Reduction;
use crate::check::term::Term;
use crate::ir::Binary;
use crate::syntax::ast::BinaryOp;

#[rustfmt::skip]
pub(super) const PYTHON: &[Builtin] = &[
    row("bool(x)", How::Checker(|c, x| c.truth_of(&x[0])), "Python's bool. As a dtype it is `bool_`."),
    row("int(x)", How::Checker(|c, x| c.cast(&x[0], Number::INT)),
        "Python's integer, which does not wrap. As a dtype it is `int64`."),
    row("float(x)", How::Checker(|c, x| c.cast(&x[0], Number::FLOAT)), "Python's float. As a dtype it is `float64`."),
    row("complex(real, imag=None)", How::Checker(|c, x| c.make_complex(x)),
        "A complex number from its parts. As a dtype it is `complex128`."),
    row("abs(x)", How::Maths(Maths::PythonAbs), "`absolute`, but Python's numbers stay Python's."),
    row("pow(x1, x2)", How::Operator(Operator::Python(BinaryOp::Power)), "`x1 ** x2`."),
    row("divmod(x1, x2)", How::Library, "`x1 // x2, x1 % x2`").pointwise(),
    row("len(a)", How::Checker(|c, x| c.length(&x[0])), "The size of an array's first axis, or of a tuple."),
    row("tuple(iterable)", How::Syntax(|c, x| c.tuple_of(x)),
        "A tuple of a list literal, a constant `range`, or a generator over those or over tuples."),
    row("list(iterable)", How::Syntax(|c, x| c.list_of(x)), "A list of what a `for` would go through."),
    row("sorted(iterable, *, reverse=False)", How::Library, "A list of numbers in order. A NaN ends the call."),
    row("print(*values, sep=None, end=None, flush=False)", How::Checker(|c, x| c.print(x)),
        "Shows numbers, arrays, strings and tuples [under `run` and in Python](debugging.md#print)."),
    row("range(start, stop=None, step=1)", How::Sequence, "Integers for a `for` to go through."),
    row("enumerate(iterable, start=0)", How::Sequence, "Each item with its position, for a `for`."),
    row("ndindex(*shape)", How::Sequence, "The indices of each element of a shape, in C order, for a `for`."),
    row("ndenumerate(arr)", How::Sequence, "Each element after its indices, for a `for`."),
    row("reversed(sequence)", How::Sequence, "The items from the last to the first, for a `for`."),
    row("zip(first, *others)", How::Sequence, "The items of several in step, for a `for`. It ends with the shortest."),
];

#[rustfmt::skip]
pub(super) const MATH: &[Builtin] = &[
    row("math.gcd(x, y)", How::Library, "`gcd`, as Python's integer.").pointwise(),
    row("math.lcm(x, y)", How::Library, "`lcm`, as Python's integer.").pointwise(),
    row("math.isqrt(n)", How::Library, "The whole part of the square root, exactly.").pointwise(),
    row("math.isclose(a, b, *, rel_tol=1e-09, abs_tol=0.0)", How::Library, "Within either tolerance.").pointwise(),
    row("math.ldexp(x, i)", How::Library, "`ldexp`, as Python's float.").pointwise(),
    row("math.frexp(x)", How::Library, "`frexp`, as Python's numbers.").pointwise(),
    row("math.modf(x)", How::Library, "`modf`, as Python's floats.").pointwise(),
];

#[rustfmt::skip]
pub(super) const CONSTANTS: &[Builtin] = &[
    row("pi", How::Constant(consts::PI), "3.14159..."),
    row("e", How::Constant(consts::E), "2.71828..."),
    row("inf", How::Constant(f64::INFINITY), "Positive infinity."),
    row("nan", How::Constant(f64::NAN), "Not a number."),
    row("newaxis", How::Nothing, "`None`, which in a subscript adds an axis of size 1."),
];

#[rustfmt::skip]
pub(super) const DTYPES: &[Builtin] = &[
    row("bool_", How::DType(DType::Bool), "NumPy's bool."),
    row("intp", How::DType(DType::Int64), "`int64`.").or(&["int_"]),
    row("uintp", How::DType(DType::UInt64), "`uint64`."),
    row("single", How::DType(DType::Float32), "`float32`."),
    row("double", How::DType(DType::Float64), "`float64`."),
    row("dtype(dtype)", How::Checker(|c, x| c.dtype(&x[0]).map(Term::DType)),
        "The dtype that `float`, `'int32'` or the like names."),
    row("finfo(dtype)", How::Checker(|c, x| c.limits(&x[0], false)),
        "A float's `eps`, `max`, `min`, `tiny`, `smallest_normal`, `smallest_subnormal`, `nmant` and `bits`."),
    row("iinfo(dtype)", How::Checker(|c, x| c.limits(&x[0], true)), "An integer's `min`, `max` and `bits`."),
    row("result_type(first, *others)", How::Checker(|c, x| c.result_type(x)),
        "The dtype in which some dtypes, numbers and arrays are computed together."),
    row("can_cast(from_, to)", How::Checker(|c, x| c.can_cast(&x[0], &x[1])), "Whether a cast is safe."),
    row("isdtype(dtype, (kind))", How::Library, "Whether it is of a kind like `'integral'`, or of one of several."),
    row("bitcast(x, dtype)", How::Checker(|c, x| c.bitcast_each(&x[0], &x[1])),
        "The same bits as an integer or a float of the same size."),
];

#[rustfmt::skip]
pub(super) const INTRINSICS: &[Builtin] = &[
    row("muladd(a, b, c)", How::Maths(Maths::MulAdd), "`fma` where the hardware has it."),
    row("has_fma()", How::Maths(Maths::HasFma), "Whether `muladd` rounds once."),
    row("raw_shift_left(x, n)", How::Maths(Maths::Raw(Binary::Shl)), "The count is taken modulo the width."),
    row("raw_shift_right(x, n)", How::Maths(Maths::Raw(Binary::Shr)), "The count is taken modulo the width."),
    row("tabulate(items)", How::Syntax(|c, x| c.tabulate(x, false)),
        "`tabulate(number for at in shape)` is the array with that number at each tuple of indices."),
    row("stacked(items)", How::Syntax(|c, x| c.tabulate(x, true)),
        "As `tabulate`, for items that may be arrays. Their axes come last."),
    row("unwritten(shape, dtype)", How::Checker(|c, x| c.unwritten(x)),
        "`empty` without its zeros, for a caller that writes each element before anything reads it."),
    row("permuted(a, axes)", How::Checker(|c, x| c.permuted(&x[0], &x[1])), "A view with its axes in this order."),
    row("reshaped(a, shape)", How::Checker(|c, x| c.reshaped(&x[0], &x[1])),
        "The elements in C order in another shape, which the caller has found to hold as many."),
    row("as_view(a, of)", How::Checker(|c, x| Ok(c.as_view(&x[0], &x[1]))),
        "Marks what may be a view in NumPy and a copy here, so that nothing can tell which it is."),
    row("as_list(a, levels, is_python, has_tuples)", How::Checker(|c, x| c.as_list(x)),
        "The list that the array holds. `@kernel` calls it as `__builtins__.as_list`."),
    row("normal_axes(axes, rank)", How::Checker(|c, x| c.normal_axes(&x[0], &x[1])),
        "One axis, several, or for `None` all, as a tuple of different constants that count from the start."),
    row("unit_axes(a)", How::Checker(|c, x| Ok(c.unit_axes(&x[0]))), "The axes that are known to have size 1."),
    row("name_of(ufunc)", How::Checker(|c, x| c.name_of(&x[0])), "The name of its row."),
    row("sorted_rows(a)", How::Checker(|c, x| c.sort_rows(&x[0])), "Sorted along the last axis."),
    row("in_shader()", How::Checker(|c, _| Ok(Const::Bool(c.in_shader).into())), "Whether it is for a GPU."),
    row("is_constant(x)", How::Checker(|c, x| Ok(c.is_constant(&x[0]))), "A constant."),
    row("folded([a], (axis))", How::Reduction(Reduction::Products), "Adds up products as `@` does."),
];
