//! Arrays of the `ndarray` crate as arguments and results.

use ndarray::{ArrayBase, ArrayViewD, Data, DataMut, Dimension};

use crate::{Arg, Array, Element, Result, View, ViewMut};

impl<'a, S: Data<Elem: Element>, D: Dimension> From<&'a ArrayBase<S, D>> for View<'a> {
    fn from(array: &'a ArrayBase<S, D>) -> View<'a> {
        view_of(array.as_ptr().cast_mut(), array.shape(), array.strides())
    }
}

impl<'a, S: DataMut<Elem: Element>, D: Dimension> From<&'a mut ArrayBase<S, D>> for ViewMut<'a> {
    fn from(array: &'a mut ArrayBase<S, D>) -> ViewMut<'a> {
        // First, as it may unshare the data and so change the strides.
        let data = array.as_mut_ptr();
        let array = &*array;
        ViewMut::of(view_of(data, array.shape(), array.strides()))
    }
}

impl<'a, S: Data<Elem: Element>, D: Dimension> From<&'a ArrayBase<S, D>> for Arg<'a> {
    fn from(array: &'a ArrayBase<S, D>) -> Arg<'a> {
        View::from(array).into()
    }
}

impl<'a, S: DataMut<Elem: Element>, D: Dimension> From<&'a mut ArrayBase<S, D>> for Arg<'a> {
    fn from(array: &'a mut ArrayBase<S, D>) -> Arg<'a> {
        ViewMut::from(array).into()
    }
}

impl Array {
    /// The elements as an `ndarray` view. It is an error if they are not of type `T`, or if the array has axes.
    pub fn as_ndarray<T: Element>(&self) -> Result<ArrayViewD<'_, T>> {
        if !self.axes().is_empty() {
            bail!(Shape, "ndarray cannot hold ragged or missing data");
        }
        ArrayViewD::from_shape(self.shape(), self.as_slice()?).map_err(|error| error!(Shape, "{error}"))
    }
}

/// A conversion cannot fail, so too many dimensions, or too many bytes to copy, are left for their user to refuse.
fn view_of<'a, T: Element>(data: *mut T, shape: &'a [usize], strides: &'a [isize]) -> View<'a> {
    let mut view = View::dense(data.cast(), T::DTYPE, shape, 0);
    view.len = shape.iter().product();
    view.with_strides(strides, size_of::<T>()).expect("ndarray keeps its elements within isize::MAX bytes")
}
