use std::collections::BTreeSet;
use std::fmt::Write;

use super::{BY_NAME, Builtin, GROUPS, How, MEMBER, Member, language, missing};
use crate::check::builtin;
use crate::prelude;
use crate::program::Item;

fn rows() -> impl Iterator<Item = &'static Builtin> {
    Builtin::all().chain(language::INTRINSICS).chain(super::derivatives::INTRINSICS)
}

#[test]
fn each_name_has_one_meaning() {
    let mut seen = BTreeSet::new();
    for name in rows().flat_map(Builtin::names) {
        assert!(seen.insert(name), "`{name}` has two rows");
        assert!(prelude::item(name).is_none(), "the prelude hides `{name}`");
    }
    assert_eq!(seen.len(), BY_NAME.len());
}

#[test]
fn each_row_fits_its_helper() {
    for row in rows() {
        let parameters = row.parameters();
        parameters.iter().for_each(|parameter| drop(parameter.default()));
        if matches!(row.how, How::Library | How::Transform | How::Elementwise | How::Subscripted) {
            let Some(Item::Helper(helper)) = prelude::item(&row.helper()) else { panic!("no `{}`", row.helper()) };
            assert_eq!(helper.parameters.len(), parameters.len().max(1), "{}", row.name());
        }
    }
}

#[test]
fn what_is_called_missing_is() {
    for name in rows().flat_map(Builtin::names) {
        assert!(!missing::is_numpys(name) && missing::hint(name).is_none(), "`{name}` has a row");
    }
}

/// The names in version 2025.12, with its two extensions.
const ARRAY_API: &str = "\
    abs acos acosh add all any arange argmax argmin argsort asarray asin asinh astype atan atan2 atanh bitwise_and \
    bitwise_invert bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor bool broadcast_arrays \
    broadcast_shapes broadcast_to can_cast ceil clip complex128 complex64 concat conj copysign cos cosh \
    count_nonzero cumulative_prod cumulative_sum diff divide e empty empty_like equal exp expand_dims expm1 eye \
    finfo flip float32 float64 floor floor_divide from_dlpack full full_like greater greater_equal hypot iinfo imag \
    inf int16 int32 int64 int8 isdtype isfinite isin isinf isnan less less_equal linspace log log10 log1p log2 \
    logaddexp logical_and logical_not logical_or logical_xor matmul matrix_transpose max maximum mean meshgrid min \
    minimum moveaxis multiply nan negative newaxis nextafter nonzero not_equal ones ones_like permute_dims pi \
    positive pow prod real reciprocal remainder repeat reshape result_type roll round searchsorted sign signbit sin \
    sinh sort sqrt square squeeze stack std subtract sum take take_along_axis tan tanh tensordot tile tril triu \
    trunc uint16 uint32 uint64 uint8 unique_all unique_counts unique_inverse unique_values unstack var vecdot where \
    zeros zeros_like linalg.cholesky linalg.cross linalg.det linalg.diagonal linalg.eigh linalg.eigvalsh linalg.inv \
    linalg.matmul linalg.matrix_norm linalg.matrix_power linalg.matrix_rank linalg.matrix_transpose linalg.outer \
    linalg.pinv linalg.qr linalg.slogdet linalg.solve linalg.svd linalg.svdvals linalg.tensordot linalg.trace \
    linalg.vecdot linalg.vector_norm fft.fft fft.ifft fft.fftn fft.ifftn fft.rfft fft.irfft fft.rfftn fft.irfftn \
    fft.hfft fft.ihfft fft.fftfreq fft.rfftfreq fft.fftshift fft.ifftshift";

#[test]
fn what_the_array_api_standard_has_and_we_lack() {
    let missing = ARRAY_API.split_whitespace().filter(|name| builtin::lookup(name, false).is_none());
    // It takes another library's object, which only a caller has.
    assert_eq!(Vec::from_iter(missing), ["from_dlpack"]);
}

/// `UPDATE_SNAPSHOTS=1` rewrites what follows the page's introduction.
#[test]
fn the_manual_lists_the_table() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/functions.md");
    let page = std::fs::read_to_string(path).unwrap();
    let (introduction, _) = page.split_once(&format!("\n## {}\n", GROUPS[0].0)).unwrap();
    let mut wanted = introduction.to_string();
    for (heading, rows) in GROUPS {
        write!(wanted, "\n## {heading}\n\n| Name | Also | Gives |\n|---|---|---|\n").unwrap();
        rows.iter().for_each(|row| wanted += &line(row));
    }
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        return std::fs::write(path, wanted).unwrap();
    }
    assert!(page == wanted, "docs/functions.md is out of date; run this test with UPDATE_SNAPSHOTS=1");
}

fn line(row: &Builtin) -> String {
    let call = if row.member == Some(Member::Method) { "()" } else { "" };
    let mut spellings = Vec::from_iter(row.names().filter(|name| !name.starts_with(MEMBER)).map(str::to_string));
    spellings.extend(row.member_name().map(|name| format!("a.{name}{call}")));
    spellings[0] = match row.signature().strip_prefix(MEMBER) {
        Some(method) if !call.is_empty() => format!("a.{}", method.replace("(a, ", "(").replace("(a)", "()")),
        Some(_) => spellings[0].clone(),
        None => row.signature(),
    };
    let quoted = Vec::from_iter(spellings.iter().map(|spelling| format!("`{spelling}`")));
    let cells = [&quoted[0], &quoted[1..].join(", "), row.doc()].map(|cell| cell.replace('|', "\\|"));
    format!("| {} |\n", cells.join(" | "))
}
