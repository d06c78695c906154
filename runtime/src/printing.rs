//! How a kernel's `print` reaches its host: in pieces, each a call of the function [`SYMBOL`].

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::DType;

/// It takes the address and the length of a piece's text and two numbers, and returns 0 if printing failed.
pub const SYMBOL: &str = "kernelc_print";

pub enum Piece<'a> {
    Begin,
    Text(&'a str),
    /// Its axes follow, and then its elements in C order.
    Value(Form),
    /// The first number is a size.
    Axis,
    /// The first number has the bits of an element, or the two have those of its real and imaginary parts.
    Element,
    End,
}

/// What a number or an array would be in Python.
#[derive(Clone, Copy)]
pub struct Form {
    pub dtype: DType,
    /// How many of its leading axes are lists.
    pub lists: usize,
    /// Its numbers are not NumPy's.
    pub is_python: bool,
    /// It is in a tuple, which shows its `repr`.
    pub is_inner: bool,
}

pub enum Item {
    Text(String),
    Value { form: Form, shape: Vec<usize>, bytes: Vec<u8> },
}

impl Piece<'_> {
    pub fn text(&self) -> String {
        match *self {
            Piece::Begin => "begin".into(),
            Piece::Text(text) => format!("text {text}"),
            Piece::Value(Form { dtype, lists, is_python, is_inner }) => {
                format!("value {dtype} {lists} {is_python} {is_inner}")
            }
            Piece::Axis => "axis".into(),
            Piece::Element => "element".into(),
            Piece::End => "end".into(),
        }
    }
}

/// The pieces of one `print` so far. Nothing is shown of one whose kernel fails before its end.
#[derive(Default)]
pub struct Pending(Vec<Item>);

impl Pending {
    pub const fn new() -> Pending {
        Pending(Vec::new())
    }

    /// Takes a piece, and gives the items if it is the last. None if there is no memory for it.
    pub fn take(&mut self, text: &str, numbers: [u64; 2]) -> Option<Vec<Item>> {
        match (text.split_once(' ').unwrap_or((text, "")), self.0.last_mut()) {
            (("element", _), Some(Item::Value { form, bytes, .. })) => {
                let parts = if form.dtype.kind() == crate::Kind::Complex { 2 } else { 1 };
                bytes.try_reserve(form.dtype.size()).ok()?;
                numbers[..parts].iter().for_each(|bits| bytes.extend(&bits.to_le_bytes()[..form.dtype.size() / parts]));
            }
            (("axis", _), Some(Item::Value { shape, .. })) => shape.push(numbers[0] as usize),
            (("value", words), _) => {
                let mut words = words.split(' ');
                let (dtype, lists) = (DType::from_name(words.next()?)?, words.next()?.parse().ok()?);
                let (is_python, is_inner) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
                let form = Form { dtype, lists, is_python, is_inner };
                self.0.push(Item::Value { form, shape: Vec::new(), bytes: Vec::new() });
            }
            (("text", text), _) => self.0.push(Item::Text(text.into())),
            (("begin", _), _) => self.0.clear(),
            (("end", _), _) => return Some(core::mem::take(&mut self.0)),
            _ => return None,
        }
        Some(Vec::new())
    }
}
