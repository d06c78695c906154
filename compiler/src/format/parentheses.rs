//! The parentheses around a whole value, which a statement has only where its lines need them.

use std::ops::Range;

use super::leaf::{self, Leaf};

/// Takes them off, and gives the places where they may be put back.
pub fn normalise(mut leaves: Vec<Leaf>) -> (Vec<Leaf>, Vec<Range<usize>>) {
    loop {
        leaf::nest(&mut leaves);
        let values = values(&leaves);
        let Some(&Range { start, end }) = values.iter().find(|value| is_redundant(&leaves, value)) else {
            return (leaves, values);
        };
        let closer = leaves.remove(end - 1);
        leaves[end - 2].after = closer.after;
        leaves.remove(start);
    }
}

/// A statement's value, condition, message or list of imports.
fn values(leaves: &[Leaf]) -> Vec<Range<usize>> {
    let outer = || (0..leaves.len()).filter(|&at| leaves[at].depth == 0);
    let first = |word: &str| outer().find(|&at| leaves[at].is(word));
    let assigns = |leaf: &Leaf| leaf.text.ends_with('=') && !leaf.is_any(&["==", "!=", "<=", ">="]);
    let end = leaves.len() - usize::from(leaves[leaves.len() - 1].is(":"));
    let start = match &*leaves[0].text {
        "assert" if let Some(comma) = first(",") => return vec![1..comma, comma + 1..end],
        "assert" | "return" | "if" | "elif" | "while" => Some(0),
        "for" => first("in"),
        "from" => first("import"),
        _ => outer().rfind(|&at| assigns(&leaves[at])),
    };
    Vec::from_iter(start.map(|word| word + 1..end).filter(|value| !value.is_empty()))
}

/// They stay if they make a tuple or a generator, or hold a comment in its place.
fn is_redundant(leaves: &[Leaf], &Range { start, end }: &Range<usize>) -> bool {
    let own = || leaves[start + 1..end - 1].iter().filter(|leaf| leaf.depth == 1);
    let is_tuple = || if leaves[0].is("from") { leaves[end - 2].is(",") } else { own().any(|leaf| leaf.is(",")) };
    let mut depth = 0;
    let has_comment = leaves[start..end].windows(2).any(|pair| {
        depth += i32::from(pair[0].opens()) - i32::from(pair[0].closes());
        depth == 1 && !(pair[0].after.is_empty() && pair[1].above.is_empty())
    });
    let is_group = leaves[start].is("(") && leaves[start].reach == end - 1 - start && end - start > 2;
    is_group && !has_comment && !is_tuple() && !own().any(|leaf| leaf.is("for"))
}
