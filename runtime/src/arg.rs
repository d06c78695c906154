//! What a call takes.

use alloc::vec::Vec;

use crate::dispatch::Plain;
use crate::spec::MAX_RANK;
use crate::{Array, DType, Element, View, ViewMut};

/// An argument of a call, made with `into()` from a view, a slice, an array or a number.
///
/// A number is like Python's: it matches any dtype of its kind or a higher kind that holds it, and its own type counts
/// only where nothing else decides.
#[derive(Debug)]
#[repr(transparent)]
pub struct Arg<'a>(pub(crate) Source<'a>);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Source<'a> {
    View(View<'a>),
    Number(DType, [u64; 2]),
    Allocate,
}

impl<'a> Arg<'a> {
    /// An array whose elements all count as numbers, like the Python list `[1, 2, 3]`.
    pub fn literal(numbers: impl Into<View<'a>>) -> Arg<'a> {
        let mut view = numbers.into();
        (view.weak, view.writable) = (true, false);
        Arg(Source::View(view))
    }

    /// Stands for a result that the call allocates, where a later result is passed.
    pub fn allocate() -> Arg<'a> {
        Arg(Source::Allocate)
    }

    #[inline]
    pub(crate) fn from_sources<'s>(sources: &'s [Source<'a>]) -> &'s [Arg<'a>] {
        // SAFETY: `Arg` is transparent.
        unsafe { core::slice::from_raw_parts(sources.as_ptr().cast(), sources.len()) }
    }

    #[inline(always)]
    pub(crate) fn plain(&self) -> Option<Plain<'_>> {
        match &self.0 {
            Source::View(view) if view.axes.is_empty() && !view.weak && !view.resident && view.rank() <= MAX_RANK => {
                let plain = Plain::array(view.data, view.dtype, view.shape(), view.writable);
                if view.has_no_strides() { Some(plain) } else { plain.with_strides(|dimension| view.stride(dimension)) }
            }
            Source::Number(dtype, bits) => Some(Plain::number(*dtype, bits)),
            _ => None,
        }
    }

    /// None for a result to allocate.
    #[inline]
    pub(crate) fn view(&self) -> Option<View<'_>> {
        match &self.0 {
            Source::View(view) => Some(*view),
            Source::Number(dtype, bits) => {
                let mut view = View::dense(bits.as_ptr().cast_mut().cast(), *dtype, &[], 1);
                view.weak = true;
                Some(view)
            }
            Source::Allocate => None,
        }
    }
}

impl<'a> From<View<'a>> for Arg<'a> {
    #[inline]
    fn from(mut view: View<'a>) -> Arg<'a> {
        view.writable = false;
        Arg(Source::View(view))
    }
}

impl<'a> From<ViewMut<'a>> for Arg<'a> {
    #[inline]
    fn from(view: ViewMut<'a>) -> Arg<'a> {
        Arg(Source::View(view.0))
    }
}

macro_rules! from_arrays {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<'a, $($generics)*> From<&'a $type> for $crate::Arg<'a> {
            #[inline]
            fn from(array: &'a $type) -> Self {
                $crate::View::from(array).into()
            }
        }

        impl<'a, $($generics)*> From<&'a mut $type> for $crate::Arg<'a> {
            #[inline]
            fn from(array: &'a mut $type) -> Self {
                $crate::ViewMut::from(array).into()
            }
        }
    )*};
}

from_arrays!([T: Element] [T], [T: Element] Vec<T>, [T: Element, const N: usize] [T; N], [] Array);

macro_rules! from_numbers {
    ({ $($name:ident => $type:ty),* }) => {$(
        impl From<$type> for Arg<'_> {
            #[inline]
            fn from(number: $type) -> Self {
                let mut bits = [0u64; 2];
                // SAFETY: no element is larger or more aligned than `bits`.
                unsafe { bits.as_mut_ptr().cast::<$type>().write(number) };
                Arg(Source::Number(DType::$name, bits))
            }
        }
    )*};
}

with_elements!(from_numbers);

/// A size or an index, which counts as `int64` as Python's do.
impl From<usize> for Arg<'_> {
    fn from(number: usize) -> Self {
        i64::try_from(number).map_or_else(|_| (number as u64).into(), Arg::from)
    }
}
