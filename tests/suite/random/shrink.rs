//! Makes a failing program smaller by editing its text. An edit that breaks it fails differently, and is undone.

/// Tries at most `budget` edits. Gives the smallest program found and its failure.
pub fn shrink(
    mut text: String,
    mut failure: String,
    mut budget: u64,
    check: impl Fn(&str) -> Result<(), String>,
) -> (String, String) {
    loop {
        let before = text.len();
        for edits in [without_statements, without_operations] {
            let mut next = 0;
            while let Some(smaller) = edits(&text).into_iter().nth(next).filter(|_| budget > 0) {
                budget -= 1;
                match check(&smaller) {
                    Err(new) if new.lines().next() == failure.lines().next() => (text, failure) = (smaller, new),
                    _ => next += 1,
                }
            }
        }
        if text.len() == before {
            return (text, failure);
        }
    }
}

/// Drops a statement with its block, or keeps only the block. The last go first, since they use the earlier ones.
fn without_statements(text: &str) -> Vec<String> {
    let lines: Vec<_> = text.lines().collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut edits = vec![];
    for (at, line) in
        lines.iter().enumerate().rev().filter(|(_, line)| !line.contains("-= 1") || !line.contains("fuel"))
    {
        let end = at + 1 + lines[at + 1..].iter().take_while(|below| indent(below) > indent(line)).count();
        let replaced = |middle: &[&str]| [&lines[..at], middle, &lines[end..], &[""]].concat().join("\n");
        edits.push(replaced(&[]));
        if end > at + 1 && indent(line) > 0 {
            edits.push(replaced(&lines[at + 1..end].iter().map(|line| &line[4..]).collect::<Vec<_>>()));
        }
    }
    edits
}

/// Replaces something in parentheses, or a call, with one of its operands. The outermost go first.
fn without_operations(text: &str) -> Vec<String> {
    let is_name = |c: char| c.is_alphanumeric();
    let mut edits = vec![];
    for (open, _) in text.match_indices('(') {
        let start = text[..open].trim_end_matches(is_name).len();
        if text[..start].ends_with("kernel ") || text[..start].ends_with("def ") || text[..start].ends_with("-> ") {
            continue;
        }
        let (mut depth, mut from, mut operands) = (0, open + 1, vec![]);
        let close = text[open..].char_indices().find_map(|(offset, c)| {
            depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
            if depth == 0 || depth == 1 && matches!(c, ' ' | ',') {
                operands.push(&text[from..open + offset]);
                from = open + offset + 1;
            }
            (depth == 0).then_some(open + offset)
        });
        let after = &text[close.expect("brackets balance") + 1..];
        let is_word = |operand: &&str| ["if", "else", "and", "or", "not", "for", "in"].contains(operand);
        operands.retain(|operand| operand.contains(is_name) && !is_word(operand));
        edits.extend(operands.into_iter().map(|operand| format!("{}{operand}{after}", &text[..start])));
    }
    edits
}
