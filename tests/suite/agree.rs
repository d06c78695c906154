//! Requires the interpreter's bits of every back end, on random inputs in random layouts.

use fastrand::Rng;
use kernelrt::spec::{Argument, Role, Size};
use kernelrt::{DType, Kind};

use crate::call::{Caller, Way, compare};
use crate::compiled::Backend;
use crate::guarded::Layout;
use crate::tensor::{Number, Tensor};

/// `sizes` has the named dimensions, `outer` and `seed`.
pub fn check(caller: &Caller, dtypes: &[DType], sizes: &[(String, usize)]) -> Result<(), String> {
    let size = |name: &str| sizes.iter().find(|(given, _)| given == name).map(|(_, size)| *size);
    let size = |name: &str| size(name).unwrap_or_else(|| panic!("the call gives no `{name}`"));
    let rng = &mut Rng::with_seed(size("seed") as u64);
    let parameters = caller.signature.arguments.iter().filter(|argument| argument.role != Role::Result);
    let mut has_outer = false;
    let input = |(argument, &dtype): (&Argument, &DType)| {
        let broadcast = has_outer && argument.role == Role::Input && rng.u8(..6) == 0;
        has_outer |= argument.outer;
        let outer = (argument.outer && !broadcast).then(|| size("outer"));
        let core = argument.core.iter().map(|&slot| match &caller.signature.dimensions[slot].size {
            Some(Size::Constant(constant)) => *constant as usize,
            _ => size(&caller.signature.dimensions[slot].text),
        });
        random_tensor(rng, dtype, outer.into_iter().chain(core).collect())
    };
    let inputs: Vec<_> = parameters.zip(dtypes).map(input).collect();
    let plainly = Way { backend: Backend::Interpreter, threads: 1, layouts: vec![Layout::Dense] };
    let reference = caller.call(&inputs, &[], &plainly)?;
    if let Err(error) = &reference
        && error.location().is_none()
    {
        return Err(format!("a call was refused\n{error}"));
    }
    // The optimiser may drop an error along with a value that nothing uses, but may change nothing else.
    if let Ok(outputs) = caller.call(&inputs, &[], &Way { backend: Backend::Unoptimised, ..plainly.clone() })? {
        compare(reference.clone(), &outputs, true)?;
    }
    let mut choices = vec![vec![Layout::Dense], vec![Layout::Early]];
    choices.extend((0..3).map(|_| dtypes.iter().map(|_| rng.choice(Layout::ALL).expect("not empty")).collect()));
    for (backend, layouts) in Backend::all()
        .filter(|backend| !matches!(backend, Backend::Unoptimised | Backend::Interpreter))
        .flat_map(|b| choices.iter().filter(move |l| b.takes(l)).map(move |l| (b, l)))
    {
        let way = Way { backend, threads: rng.usize(1..=3), layouts: layouts.clone() };
        match &reference {
            Ok(outputs) => {
                compare(caller.call(&inputs, &outputs[..dtypes.len() - inputs.len()], &way)?, outputs, true)?
            }
            // Which of several errors is reported is unspecified.
            Err(error) if caller.call(&inputs, &[], &way)?.is_ok() => {
                return Err(format!("a call failed only on the interpreter\n{error}"));
            }
            Err(_) => {}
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
