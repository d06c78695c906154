//! Requires the interpreter's bits of every back end, on random inputs in random layouts.

use fastrand::Rng;
use kernelrt::spec::{Argument, Role, Size};
use kernelrt::{DType, Kind};

use crate::backend::{Backends, Result};
use crate::call::{Call, compare};
use crate::guarded::Layout;
use crate::tensor::{Number, Tensor, Tolerance};

/// `sizes` has the named dimensions, `outer` and `seed`.
pub fn check(backends: &Backends, call: Call, sizes: &[(String, usize)]) -> Result<()> {
    let (signature, dtypes) = (&call.kernel.signature, &call.kernel.loops[0].dtypes);
    let size = |name: &str| sizes.iter().find(|(given, _)| given == name).map(|(_, size)| *size);
    let size = |name: &str| size(name).unwrap_or_else(|| panic!("the call gives no `{name}`"));
    let rng = &mut Rng::with_seed(size("seed") as u64);
    let parameters = signature.arguments.iter().filter(|argument| argument.role != Role::Result);
    let mut has_outer = false;
    let input = |(argument, &dtype): (&Argument, &DType)| {
        let broadcast = has_outer && argument.role == Role::Input && rng.u8(..6) == 0;
        has_outer |= argument.outer;
        let outer = (argument.outer && !broadcast).then(|| size("outer"));
        let core = argument.core.iter().map(|&slot| match &signature.dimensions[slot].size {
            Some(Size::Constant(constant)) => *constant as usize,
            _ => size(&signature.dimensions[slot].text),
        });
        random_tensor(rng, dtype, outer.into_iter().chain(core).collect())
    };
    let inputs: Vec<_> = parameters.zip(dtypes).map(input).collect();
    let (call, [unoptimised, interpreter]) = (Call { inputs: &inputs, ..call }, &backends.interpreters);
    let reference = call.on(interpreter)?.expect("the interpreter runs every loop");
    if let Err(error) = &reference
        && error.location().is_none()
    {
        return Err(format!("a call was refused\n{error}").into());
    }
    // The optimiser may drop an error along with a value that nothing uses, but may change nothing else.
    if let Some(Ok(outputs)) = call.on(unoptimised)? {
        compare(reference.clone(), &outputs, Tolerance::NONE)?;
    }
    let mut choices = vec![vec![Layout::Dense], vec![Layout::Early]];
    choices.extend((0..3).map(|_| dtypes.iter().map(|_| rng.choice(Layout::ALL).expect("not empty")).collect()));
    for backend in &backends.generated {
        let tries = if backend.runner.layouts().len() == 1 { 1 } else { choices.len() };
        for layouts in &choices[..tries] {
            let call = Call { layouts, threads: rng.usize(1..=3), ..call };
            match &reference {
                Ok(outputs) => {
                    Call { like: &outputs[..dtypes.len() - inputs.len()], ..call }.expect(backend, outputs, true)?
                }
                // Which of several errors is reported is unspecified.
                Err(error) if matches!(call.on(backend)?, Some(Ok(_))) => {
                    return Err(format!("a call failed only on the interpreter\n{error}").into());
                }
                Err(_) => {}
            }
        }
    }
    Ok(())
}

/// Mostly small values, so that branches go both ways, among the edges of the dtype.
fn random_tensor(rng: &mut Rng, dtype: DType, shape: Vec<usize>) -> Tensor {
    const EDGES: [f64; 16] = [
        0.0,
        0.5,
        1.5,
        2.5,
        255.5,
        65504.0,
        8388607.5,
        2147483648.0,
        4294967296.0,
        4503599627370495.5,
        9223372036854775808.0,
        1e-40,
        3e38,
        1e300,
        f64::INFINITY,
        f64::NAN,
    ];
    // One NaN spoils a whole reduction, so some arrays have no edges at all.
    let wildness = rng.choice([0, 1, 8]).expect("not empty");
    let float = |rng: &mut Rng| match rng.u8(..16) {
        roll if roll < wildness => EDGES[rng.usize(..EDGES.len())] * if rng.bool() { 1.0 } else { -1.0 },
        roll if roll % 2 == 0 => f64::from(rng.i8(-8..=8)),
        _ => (rng.f64() - 0.5) * 40.0,
    };
    let number = |_| match (dtype.kind(), dtype.integer_range()) {
        (Kind::Bool, _) => Number::Integer(rng.bool().into()),
        (_, Some((least, greatest))) => Number::Integer(match rng.u8(..16) {
            roll if roll >= wildness => rng.i128(least.max(-9)..=20),
            roll if roll % 2 == 0 => rng.i128(least..=greatest),
            _ => [least, least + 1, greatest / 2 + 1, greatest, 8 * dtype.size() as i128][rng.usize(..5)],
        }),
        _ => Number::Float(float(rng), float(rng)),
    };
    let count = shape.iter().product();
    Tensor::new(dtype, shape, (0..count).map(number))
}
