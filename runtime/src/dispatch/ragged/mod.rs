use super::Call;
use crate::{Array, Result, ResultShape};

pub(super) fn run(_: &mut Call) -> Result<Vec<Array>> {
    bail!(Argument, "ragged and missing data are not supported yet")
}

pub(super) fn result_shapes(_: &Call) -> Result<Vec<ResultShape>> {
    bail!(Argument, "ragged and missing data are not supported yet")
}
