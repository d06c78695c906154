use std::path::Path;

use kernelrt::DType::*;
use kernelrt::spec::{Size, SizeOp};

use super::{Export, resolve};
use crate::Program;
use crate::source::Sources;

/// Gives `check` the exports of a program and the messages of its errors.
fn resolved(text: &str, check: impl FnOnce(&[Export], Vec<&str>)) {
    let program = Program::load(&mut Sources::default(), Path::new("k.k"), &mut |_| Ok(text.into())).unwrap();
    let mut errors = vec![];
    let exports = resolve(&program, &mut errors);
    check(&exports, errors.iter().map(|error| error.message.as_str()).collect());
}

#[test]
fn equal_sizes_share_a_dimension() {
    let text =
        "C = 3\nkernel f(x: C * N * int8, k: int8) -> ((M-(N-k)) * (1+2) * int8, M * ((M) - (N - k)) * int8): pass";
    resolved(text, |exports, _| {
        let signature = &exports[0].signature;
        let texts: Vec<_> = signature.dimensions.iter().map(|dimension| &dimension.text).collect();
        assert_eq!(texts, ["3", "N", "(M - (N - k))", "M"]);
        let cores: Vec<_> = signature.arguments.iter().map(|argument| &argument.core[..]).collect();
        assert_eq!(cores, [&[0, 1][..], &[], &[2, 0], &[3, 2]]);
        let minus = |a, b| Size::Binary(SizeOp::Subtract, Box::new(a), Box::new(b));
        let size = minus(Size::Dimension(3), minus(Size::Dimension(1), Size::Parameter(1)));
        assert_eq!(signature.dimensions[2].size, Some(size));
        assert_eq!(exports[0].instances[0].dimensions, [("N".to_string(), 1), ("M".to_string(), 3)]);
    });
}

#[test]
fn loops_are_in_dispatch_order_and_a_bad_overload_is_left_out() {
    let text = "kernel f[A: float64 | float, B: uint8 | int8](a: A, b: B) -> A: 'One.'\n\
                kernel f(a: bool, b: boolean) -> bool: 'Two.'\n\
                kernel f(a: bool, b: bool) -> int8: 'Three.'";
    resolved(text, |exports, errors| {
        assert_eq!(errors, ["unknown dtype `boolean`"]);
        assert_eq!(exports[0].doc, "One.\n\nThree.");
        let inputs: Vec<_> = exports[0].instances.iter().map(|instance| &instance.dtypes[..2]).collect();
        assert_eq!(inputs, [[Float32, Int8], [Float32, UInt8], [Float64, Int8], [Float64, UInt8], [Bool, Bool]]);
    });
}

#[test]
fn limits_hold_exactly() {
    let parameters = |n| (1..n).map(|i| format!("x{i}: int8, ")).collect::<String>();
    let rank = |n| format!("x: {}int8", "1 * ".repeat(n));
    for (within, past, limit) in [(parameters(32), parameters(33), "32 arguments"), (rank(64), rank(65), "64")] {
        resolved(&format!("kernel f({within}) -> int8: pass"), |exports, _| assert_eq!(exports.len(), 1));
        resolved(&format!("kernel f({past}) -> int8: pass"), |_, errors| assert!(errors[0].contains(limit)));
    }
}
