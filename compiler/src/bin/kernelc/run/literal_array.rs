//! Turns a literal into an array.

use kernelrt::{Axis, BF16, Bitmap, DType, Extent, F16, Kind};

use super::literal::{Literal, Number};

/// Dense if its lists are regular and nothing is missing. It takes one of `dtypes` if any holds its numbers.
pub fn to_array(literal: &Literal, dtypes: &[DType]) -> Result<kernelrt::Array, String> {
    // Each level of lists: where its rows end, and which of its items are present.
    let mut levels: Vec<(Vec<i32>, Vec<u8>)> = Vec::new();
    let mut items = vec![literal];
    if *literal == Literal::Missing {
        return Err("only an item of a list can be missing".into());
    }
    while items.iter().any(|item| matches!(item, Literal::List(_))) {
        let (mut offsets, mut inner) = (vec![0], Vec::new());
        for item in items {
            match item {
                Literal::List(row) => inner.extend(row),
                Literal::Missing => {}
                Literal::Number(_) => return Err("it has numbers and lists at one depth".into()),
            }
            offsets.push(inner.len() as i32);
        }
        let byte = |items: &[&Literal]| {
            items.iter().rev().fold(0, |byte, item| byte << 1 | u8::from(**item != Literal::Missing))
        };
        let any_missing = inner.contains(&&Literal::Missing);
        levels.push((offsets, inner.chunks(8).filter(|_| any_missing).map(byte).collect()));
        items = inner;
    }
    let numbers = Vec::from_iter(
        items.iter().map(|item| if let Literal::Number(number) = item { *number } else { Number::Bool(false) }),
    );

    let holds_all = |dtype: &DType| numbers.iter().all(|number| encode(*number, *dtype).is_some());
    let any_present = items.iter().any(|item| **item != Literal::Missing);
    let natural = [DType::Bool, DType::Int64, DType::UInt64, DType::Float64, DType::Complex128];
    let natural = natural.into_iter().skip(usize::from(!any_present)).find(holds_all).expect("the last holds anything");
    let dtype =
        if dtypes.contains(&natural) { natural } else { dtypes.iter().copied().find(holds_all).unwrap_or(natural) };

    let axes = Vec::from_iter(levels.iter().map(axis));
    let size =
        |axis: &Axis| if let Axis { extent: Extent::Fixed(size), validity: None } = axis { Some(*size) } else { None };
    let shape: Option<Vec<usize>> = axes.iter().map(size).collect();
    let array = kernelrt::Array::zeros(dtype, shape.as_deref().unwrap_or(&[numbers.len()])).and_then(|mut array| {
        let bytes = Vec::from_iter(numbers.iter().filter_map(|&number| encode(number, dtype)).flatten());
        array.as_mut_bytes().copy_from_slice(&bytes);
        if shape.is_some() { Ok(array) } else { array.with_axes(&axes) }
    });
    array.map_err(|cause| cause.to_string())
}

fn axis<'a>((offsets, validity): &'a (Vec<i32>, Vec<u8>)) -> Axis<'a> {
    let regular = offsets.windows(2).all(|row| row[1] - row[0] == offsets[1]);
    Axis {
        extent: if regular { Extent::Fixed(offsets[1] as usize) } else { Extent::Offsets32(offsets) },
        validity: (!validity.is_empty()).then_some(Bitmap { bytes: validity, offset: 0 }),
    }
}

/// None if the dtype is of a lower kind, or cannot hold the number.
fn encode(number: Number, dtype: DType) -> Option<Vec<u8>> {
    let (integer, re, im) = match number {
        Number::Bool(value) => (Some(i128::from(value)), value.into(), None),
        Number::Int(value) => (Some(value), value as f64, None),
        Number::Float(value) => (None, value, None),
        Number::Complex(re, im) => (None, re, Some(im)),
    };
    match dtype.kind() {
        Kind::Bool => matches!(number, Number::Bool(_)).then(|| vec![re as u8]),
        Kind::Signed | Kind::Unsigned => {
            let (value, (least, most)) = integer.zip(dtype.integer_range())?;
            (least..=most).contains(&value).then(|| value.to_le_bytes()[..dtype.size()].to_vec())
        }
        Kind::Float => encode_float(re, dtype).filter(|_| im.is_none()),
        Kind::Complex => Some([encode_float(re, dtype)?, encode_float(im.unwrap_or(0.0), dtype)?].concat()),
    }
}

/// A float, or one part of a complex number. It may round, but not to infinity.
fn encode_float(value: f64, dtype: DType) -> Option<Vec<u8>> {
    let (half, brain, single) = (F16::from_f64(value), BF16::from_f64(value), value as f32);
    let (bytes, rounded) = match dtype {
        DType::Float16 => (half.0.to_le_bytes().to_vec(), half.to_f32()),
        DType::BFloat16 => (brain.0.to_le_bytes().to_vec(), brain.to_f32()),
        DType::Float32 | DType::Complex64 => (single.to_le_bytes().to_vec(), single),
        _ => return Some(value.to_le_bytes().to_vec()),
    };
    (rounded.is_infinite() == value.is_infinite()).then_some(bytes)
}
