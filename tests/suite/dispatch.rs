//! The Rust runtime's side of `dispatch/cases.txt`. `runtime/js/test/dispatch.test.js` reads the same table.

use std::fs;
use std::path::Path;

use kernelc::Loaded;
use kernelrt::spec::Role;
use kernelrt::{Arg, DType, Options, View, ViewMut};
use libtest_mimic::Trial;

use crate::call::{Outcome, compare};
use crate::compiled::{self, Compiled};
use crate::script::split;
use crate::tensor::{Tensor, Tolerance};

pub fn trial() -> Trial {
    Trial::test("dispatch", || {
        let (source, table) = (fs::read_to_string("dispatch/kernels.k")?, fs::read_to_string("dispatch/cases.txt")?);
        let failures = compiled::on_large_stack(|| {
            let compiled = compiled::compile(Path::new("kernels.k"), &source).0.ok_or("it has errors")?;
            let loaded = compiled.interpreted().map_err(|error| error.to_string())?;
            let cases = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).flat_map(expand);
            let failure =
                |case: String| check(&compiled, &loaded, &case).err().map(|problem| format!("{case}\n    {problem}"));
            Ok::<_, String>(Vec::from_iter(cases.filter_map(failure)))
        })?;
        if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
    })
}

/// A `casts to` line stands for a call with each dtype.
fn expand(line: &str) -> Vec<String> {
    let Some((value, targets)) = line.split_once(" casts to") else { return vec![line.into()] };
    let (own, numbers) = value.split_at(value.find('[').expect("the value is a vector"));
    let case = |dtype: &str| {
        let call = format!("copy({value}, out={dtype}{{{}}})", numbers.split(',').count());
        if dtype == own || targets.split(' ').any(|target| target == dtype) {
            return format!("{call} -> {dtype}{numbers}");
        }
        let passed = format!("`x`: {own}, the result: {dtype} (an output is never cast)");
        format!("{call} -> Type: copy: no loop takes {passed}. The loops are:")
    };
    DType::ALL.map(|dtype| case(dtype.name())).into()
}

fn check(compiled: &Compiled, loaded: &Loaded, case: &str) -> Result<(), String> {
    let (call, expected) = case.split_once(") -> ").ok_or("this is not a call")?;
    let (name, items) = call.split_once('(').ok_or("this is not a call")?;
    let outputs = match run(compiled, loaded, name, &split(items))? {
        Ok(outputs) => outputs,
        Err(error) => {
            let said = format!("{:?}: {error}", error.kind());
            return if said.lines().next() == Some(expected) { Ok(()) } else { Err(said) };
        }
    };
    let expected: Vec<_> = split(expected).into_iter().map(value).collect::<Result<_, _>>()?;
    compare(Ok(outputs), &expected, Tolerance::NONE).map_err(|error| error.to_string())
}

/// The results, then the `inout` arguments.
fn run(compiled: &Compiled, loaded: &Loaded, name: &str, items: &[&str]) -> Result<Outcome, String> {
    let arguments = &compiled.kernel(name)?.signature.arguments;
    // For each argument that is passed, an index into `tensors`.
    let (mut tensors, mut places, mut sizes) = (Vec::<Tensor>::new(), Vec::<Option<usize>>::new(), vec![]);
    for item in items.iter().map(|item| item.trim_start_matches("out=")) {
        if let Some((dimension, size)) = item.split_once('=') {
            sizes.push((dimension, number(size)?));
        } else if let Some(earlier) = item.strip_prefix('@') {
            places.push(places[number(earlier)? - 1]);
        } else if item == "new" {
            places.push(None);
        } else {
            places.push(Some(tensors.len()));
            tensors.push(value(item)?);
        }
    }
    let addresses = Vec::from_iter(tensors.iter_mut().map(|tensor| tensor.bytes.as_mut_ptr()));
    let arg = |place: &Option<usize>| {
        let Some(place) = *place else { return Ok(Arg::allocate()) };
        let Tensor { dtype, shape, bytes, literal } = &tensors[place];
        if *literal {
            return View::from_bytes(bytes, *dtype, shape).map(Arg::literal);
        }
        // SAFETY: the tensor has these elements, outlives the call, and is not otherwise used during it.
        unsafe { ViewMut::from_raw_parts(addresses[place], *dtype, shape, None) }.map(Arg::from)
    };
    let args = places.iter().map(arg).collect::<Result<Vec<_>, _>>();
    let allocated = args.and_then(|args| loaded.call(name, &args, Options::new().sizes(&sizes)));
    Ok(allocated.map(|allocated| {
        let mut allocated = allocated.iter().map(Tensor::from);
        let with_role = |role| (0..arguments.len()).filter(move |&index| arguments[index].role == role);
        let output = |index: usize| match places.get(index) {
            Some(&Some(place)) => Some(tensors[place].clone()),
            _ => allocated.next(),
        };
        with_role(Role::Result).chain(with_role(Role::InOut)).filter_map(output).collect()
    }))
}

fn value(text: &str) -> Result<Tensor, String> {
    let Some((name, shape)) = text.strip_suffix('}').and_then(|text| text.split_once('{')) else {
        return Tensor::parse(text);
    };
    let dtype = DType::from_name(name).ok_or(format!("`{name}` is not a dtype"))?;
    let shape: Vec<_> = shape.split(' ').map(number).collect::<Result<_, _>>()?;
    Ok(Tensor { dtype, bytes: vec![0; shape.iter().product::<usize>() * dtype.size()], shape, literal: false })
}

fn number(text: &str) -> Result<usize, String> {
    text.parse().map_err(|_| format!("`{text}` is not a number"))
}
