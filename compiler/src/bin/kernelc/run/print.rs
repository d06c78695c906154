//! Prints an array as NumPy lays it out, in a spelling that `run` reads back as a literal.

use std::fmt::Debug;
use std::ops::Range;

use kernelrt::{Axis, BF16, DType, F16, Kind, View};

/// An array with more items than this shows only the ends of each list.
const ABRIDGE_ABOVE: usize = 1000;
const EDGE_ITEMS: usize = 3;
/// The ends alone are past counting in an array of many dimensions, so it shows no more lists than this.
const MOST_LISTS: usize = 10_000;
const LINE_WIDTH: usize = 100;

/// `view` is in C order, as results are.
pub fn array(view: View) -> String {
    let (axes, mut items) = (view.all_axes(), 0..1);
    let abridged = axes.iter().any(|axis| {
        items = axis.extent.rows(items.clone());
        items.len() > ABRIDGE_ABOVE
    });
    let tree = Selection { view, abridged, lists: 0 }.tree(&axes, 0);
    let mut text = String::new();
    tree.write(&mut text, 0, if axes.len() > 1 && view.axes().is_empty() { tree.widest() } else { 0 });
    text
}

enum Tree {
    Word(String),
    Gap,
    List(Vec<Tree>),
}

/// Chooses the items to show.
struct Selection<'a> {
    view: View<'a>,
    abridged: bool,
    /// How many have been begun.
    lists: usize,
}

impl Selection<'_> {
    /// The row of the first of `axes` with this index, or the value if there are none.
    fn tree(&mut self, axes: &[Axis], index: usize) -> Tree {
        let Some((axis, inner)) = axes.split_first() else { return Tree::Word(element(self.view, index)) };
        self.lists += 1;
        if self.abridged && self.lists > MOST_LISTS {
            return Tree::Gap;
        }
        let Range { start, end } = axis.extent.row(index);
        let has_gap = self.abridged && end - start > 2 * EDGE_ITEMS;
        let gap = if has_gap { start + EDGE_ITEMS..end - EDGE_ITEMS } else { end..end };
        let item = |item| if axis.is_present(item) { self.tree(inner, item) } else { Tree::Word("null".into()) };
        let mut items = Vec::from_iter((start..gap.start).chain(gap.end..end).map(item));
        if has_gap {
            items.insert(EDGE_ITEMS, Tree::Gap);
        }
        Tree::List(items)
    }
}

impl Tree {
    fn widest(&self) -> usize {
        match self {
            Tree::Word(word) => word.len(),
            Tree::Gap => 0,
            Tree::List(items) => items.iter().map(Tree::widest).max().unwrap_or(0),
        }
    }

    fn height(&self) -> usize {
        if let Tree::List(items) = self { 1 + items.iter().map(Tree::height).max().unwrap_or(0) } else { 0 }
    }

    /// Words are padded to `width`, so that columns line up.
    fn write(&self, text: &mut String, depth: usize, width: usize) {
        let items = match self {
            Tree::Word(word) => return text.push_str(&format!("{word:>width$}")),
            Tree::Gap => return text.push_str("..."),
            Tree::List(items) => items,
        };
        let height = self.height();
        text.push('[');
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                let column = text.len() - text.rfind('\n').map_or(0, |at| at + 1);
                let breaks = if height > 1 {
                    (height - 1).min(2)
                } else {
                    usize::from(column + item.widest().max(width) + 3 > LINE_WIDTH)
                };
                *text += &format!(",{}{}", "\n".repeat(breaks), " ".repeat(if breaks == 0 { 1 } else { depth + 1 }));
            }
            item.write(text, depth + 1, width);
        }
        text.push(']');
    }
}

fn element(view: View, index: usize) -> String {
    let (dtype, size) = (view.dtype(), view.dtype().size());
    assert!(index < view.shape().iter().product());
    let mut bytes = [0; 16];
    // SAFETY: the view is in C order and has this element.
    bytes[..size].copy_from_slice(unsafe { std::slice::from_raw_parts(view.as_ptr().add(index * size), size) });
    let (bits, unused) = (u128::from_le_bytes(bytes), 128 - 8 * size);
    let real = |bits: u128| match dtype {
        DType::Float16 => half(bits as u16, |bits| F16(bits).to_f32(), |value| F16::from_f64(value).0),
        DType::BFloat16 => half(bits as u16, |bits| BF16(bits).to_f32(), |value| BF16::from_f64(value).0),
        DType::Float32 | DType::Complex64 => float(f32::from_bits(bits as u32)),
        _ => float(f64::from_bits(bits as u64)),
    };
    match dtype.kind() {
        Kind::Bool => (if bits == 0 { "False" } else { "True" }).into(),
        Kind::Unsigned => bits.to_string(),
        Kind::Signed => ((bits << unused) as i128 >> unused).to_string(),
        Kind::Float => real(bits),
        Kind::Complex => {
            let (re, im) = (real(bits), real(bits >> (4 * size)));
            format!("{re}{}{im}j", if im.starts_with('-') { "" } else { "+" })
        }
    }
}

/// The fewest digits that read back as the same number.
fn float(value: impl Debug) -> String {
    format!("{value:?}").replace("NaN", "nan")
}

fn half(bits: u16, widen: fn(u16) -> f32, narrow: fn(f64) -> u16) -> String {
    let value = widen(bits);
    let mut rounded = (0..6).filter_map(|digits| format!("{value:.digits$e}").parse::<f64>().ok());
    float(rounded.find(|&short| narrow(short) == bits).unwrap_or(value.into()))
}

#[cfg(test)]
mod tests {
    use super::super::{literal, literal_array};
    use super::*;

    fn reprinted(text: &str, dtype: DType) -> String {
        array(literal_array::to_array(&literal::parse(text).unwrap(), &[dtype]).unwrap().view())
    }

    #[test]
    fn what_is_printed_reads_back() {
        let cases = [
            ("-128", DType::Int8),
            ("[]", DType::Int64),
            ("[True, False]", DType::Bool),
            ("[18446744073709551615]", DType::UInt64),
            ("[0.1, -0.0, 1e30, nan, -inf]", DType::Float32),
            ("[0.1, 65500.0, 6e-8]", DType::Float16),
            ("[1.0+2.0j, -0.1-infj]", DType::Complex64),
            ("[[  1, -20],\n [300,   4]]", DType::Int32),
            ("[[[1],\n  [2]],\n\n [[3],\n  [4]]]", DType::UInt8),
            ("[[1],\n null,\n [],\n [2, null]]", DType::Int16),
        ];
        for (text, dtype) in cases {
            assert_eq!(reprinted(text, dtype), text);
        }
    }

    #[test]
    fn long_arrays_wrap_and_longer_ones_are_abridged() {
        let numbers = Vec::from_iter(0..1001);
        assert_eq!(array(View::from(&numbers)), "[0, 1, 2, ..., 998, 999, 1000]");
        let wrapped = array(View::from(&numbers[..1000]));
        assert!(wrapped.lines().all(|line| line.len() <= LINE_WIDTH) && wrapped.contains("500"));
        let deep = [&[2; 50][..], &[0]].concat();
        assert!(array(View::new(&numbers[..0], &deep).unwrap()).ends_with("...]"));
    }
}
