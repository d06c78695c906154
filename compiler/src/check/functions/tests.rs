use std::collections::BTreeSet;
use std::fmt::Write;

use super::{BY_NAME, Builtin, GROUPS, How, MEMBER, Member, language};
use crate::prelude;
use crate::program::Item;

fn rows() -> impl Iterator<Item = &'static Builtin> {
    Builtin::all().chain(language::INTRINSICS)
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
        if matches!(row.how, How::Library | How::Elementwise) {
            let Some(Item::Helper(helper)) = prelude::item(&row.helper()) else { panic!("no `{}`", row.helper()) };
            assert_eq!(helper.parameters.len(), parameters.len(), "{}", row.name());
        }
    }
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
    format!("| {} | {} | {} |\n", quoted[0], quoted[1..].join(", "), row.doc().replace('|', "\\|"))
}
