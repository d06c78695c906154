//! Shows what a kernel prints, with its arrays as results are shown.

use std::io::{self, Write};

use kernelrt::Array;
use kernelrt::printing::Item;

use super::{print, progress};

/// Says whether it could.
pub fn show(items: Vec<Item>) -> bool {
    let Some(text) = items.into_iter().map(text).collect::<Option<String>>() else { return false };
    progress::erase();
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).is_ok()
}

fn text(item: Item) -> Option<String> {
    match item {
        Item::Text(text) => Some(text),
        Item::Value { form, shape, bytes } => {
            let mut array = Array::zeros(form.dtype, &shape).ok()?;
            array.as_mut_bytes().copy_from_slice(&bytes);
            Some(print::array(array.view()))
        }
    }
}
