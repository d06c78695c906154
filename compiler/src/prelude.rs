//! The parts of the built-in library that are written in the kernel language. A file is parsed when a name in it is
//! first used, so a kernel pays only for what it calls.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use crate::program::Item;
use crate::source::{FileId, Sources};
use crate::syntax::{self, ast};

/// The name and text of each file in `compiler/prelude`. They share one namespace, apart from users' files.
pub const FILES: &[(&str, &str)] = &[
    ("arc.k", include_str!("../prelude/arc.k")),
    ("arrays.k", include_str!("../prelude/arrays.k")),
    ("axes.k", include_str!("../prelude/axes.k")),
    ("bitonic.k", include_str!("../prelude/bitonic.k")),
    ("butterflies.k", include_str!("../prelude/butterflies.k")),
    ("coefficients.k", include_str!("../prelude/coefficients.k")),
    ("complex.k", include_str!("../prelude/complex.k")),
    ("derivatives.k", include_str!("../prelude/derivatives.k")),
    ("derived.k", include_str!("../prelude/derived.k")),
    ("elementwise.k", include_str!("../prelude/elementwise.k")),
    ("erf.k", include_str!("../prelude/erf.k")),
    ("exp.k", include_str!("../prelude/exp.k")),
    ("floats.k", include_str!("../prelude/floats.k")),
    ("fourier.k", include_str!("../prelude/fourier.k")),
    ("gamma.k", include_str!("../prelude/gamma.k")),
    ("halves.k", include_str!("../prelude/halves.k")),
    ("join.k", include_str!("../prelude/join.k")),
    ("linalg.k", include_str!("../prelude/linalg.k")),
    ("log.k", include_str!("../prelude/log.k")),
    ("makers.k", include_str!("../prelude/makers.k")),
    ("math.k", include_str!("../prelude/math.k")),
    ("merges.k", include_str!("../prelude/merges.k")),
    ("operators.k", include_str!("../prelude/operators.k")),
    ("pairs.k", include_str!("../prelude/pairs.k")),
    ("philox.k", include_str!("../prelude/philox.k")),
    ("pow.k", include_str!("../prelude/pow.k")),
    ("products.k", include_str!("../prelude/products.k")),
    ("remainder.k", include_str!("../prelude/remainder.k")),
    ("scans.k", include_str!("../prelude/scans.k")),
    ("search.k", include_str!("../prelude/search.k")),
    ("select.k", include_str!("../prelude/select.k")),
    ("shapes.k", include_str!("../prelude/shapes.k")),
    ("slopes.k", include_str!("../prelude/slopes.k")),
    ("sort.k", include_str!("../prelude/sort.k")),
    ("statistics.k", include_str!("../prelude/statistics.k")),
    ("stockham.k", include_str!("../prelude/stockham.k")),
    ("svd.k", include_str!("../prelude/svd.k")),
    ("trig.k", include_str!("../prelude/trig.k")),
];

/// Which file defines each name.
static HOMES: LazyLock<FxHashMap<&str, usize>> = LazyLock::new(|| {
    let in_file = |n: usize| FILES[n].1.lines().filter_map(defined_by).map(move |name| (name, n));
    (0..FILES.len()).flat_map(in_file).collect()
});

static MODULES: [OnceLock<ast::Module>; FILES.len()] = [const { OnceLock::new() }; FILES.len()];

/// The helper or constant of this name.
pub fn item(name: &str) -> Option<Item<'static>> {
    let module = module(*HOMES.get(name)?);
    let helper = module.helpers.iter().find(|helper| helper.name.text == name).map(Item::Helper);
    helper.or_else(|| module.constants.iter().find(|constant| constant.name.text == name).map(Item::Constant))
}

fn module(index: usize) -> &'static ast::Module {
    let file = || FileId::of_prelude().nth(index).expect("there is such a file");
    MODULES[index].get_or_init(|| syntax::parse(&Sources::default(), file()).expect("the prelude parses"))
}

/// The name in `def name(` or `NAME = `.
fn defined_by(line: &str) -> Option<&str> {
    match line.strip_prefix("def ") {
        Some(header) => header.split('(').next(),
        None => line.starts_with(char::is_uppercase).then(|| line.split(' ').next())?,
    }
}

#[test]
fn each_definition_is_found_by_its_name() {
    let mut count = 0;
    for (n, (file, _)) in FILES.iter().enumerate() {
        let (helpers, constants) = (module(n).helpers.iter(), module(n).constants.iter());
        for name in helpers.map(|helper| &helper.name).chain(constants.map(|constant| &constant.name)) {
            assert_eq!(HOMES.get(name.text.as_str()), Some(&n), "`{}` in {file}", name.text);
            count += 1;
        }
    }
    assert_eq!(count, HOMES.len(), "a name is defined twice");
}
