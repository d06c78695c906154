//! Cuts a statement into lines that fit, from the outside in, as Black does.
//!
//! A second run changes nothing, because a choice rests only on parts that then stay on one line. So the commas and
//! parentheses that are added elsewhere cannot alter it.

use std::ops::Range;

use super::leaf::{self, Leaf, Priority};
use super::{INDENT, WIDTH, parentheses};
use crate::syntax::Kind;

pub fn write(text: &mut String, leaves: Vec<Leaf>, depth: usize) {
    let (mut leaves, optional) = parentheses::normalise(leaves);
    leaf::annotate(&mut leaves);
    move_comments(&mut leaves);
    // The statement's own comment comes after any parenthesis that is added.
    let comments = std::mem::take(&mut leaves.last_mut().expect("a statement has a token").after);
    let mut writer = Writer { text, leaves: &leaves, optional };
    writer.brackets(Part::bare(0..leaves.len()), depth);
    writer.text.pop();
    writer.end_line(&comments);
}

/// Lines break before an operator and after a comma, so a comment beside one goes to the side where that is.
fn move_comments(leaves: &mut [Leaf]) {
    for at in 1..leaves.len().saturating_sub(1) {
        let [before, leaf, next] = &mut leaves[at - 1..=at + 1] else { unreachable!("these are three") };
        if leaf.is(",") {
            leaf.after.splice(..0, before.after.drain(..));
            next.above.splice(..0, leaf.above.drain(..));
        } else if !matches!(leaf.priority, Priority::Never | Priority::Comma | Priority::String) {
            before.after.append(&mut leaf.after);
            leaf.above.append(&mut next.above);
        }
    }
}

/// Some leaves in a row, between a parenthesis or a comma that is added to them.
#[derive(Clone)]
struct Part {
    leaves: Range<usize>,
    prefix: &'static str,
    suffix: &'static str,
}

impl Part {
    fn bare(leaves: Range<usize>) -> Part {
        Part { leaves, prefix: "", suffix: "" }
    }
}

/// The inside of a pair of brackets.
#[derive(Clone)]
struct Group {
    inside: Range<usize>,
    /// Its parentheses are not among the leaves.
    is_added: bool,
}

impl Group {
    /// What comes before it in a part, and what comes after.
    fn ends(&self, part: &Part) -> (Part, Part) {
        let (suffix, prefix) = if self.is_added { (" (", ")") } else { ("", "") };
        let head = Part { leaves: part.leaves.start..self.inside.start, suffix, ..*part };
        (head, Part { leaves: self.inside.end..part.leaves.end, prefix, ..*part })
    }
}

struct Writer<'a> {
    text: &'a mut String,
    leaves: &'a [Leaf],
    /// The values that may be put in parentheses.
    optional: Vec<Range<usize>>,
}

impl Writer<'_> {
    /// Writes a part, broken only inside its brackets.
    fn brackets(&mut self, mut part: Part, depth: usize) {
        while let Some(group) = (!self.fits(&part, depth)).then(|| self.group_to_open(&part, depth)).flatten() {
            let (head, tail) = group.ends(&part);
            self.line(&head, depth);
            self.inside(&group, depth + 1);
            part = tail;
        }
        self.line(&part, depth);
    }

    /// The last group that the first line reaches, or else the first. In a function's header, its parameters.
    fn group_to_open(&self, part: &Part, depth: usize) -> Option<Group> {
        let reaches = |group: &Group| self.fits(&group.ends(part).0, depth);
        let is_header = part.leaves.start == 0 && leaf::is_function(self.leaves);
        let parameters = |group: &Group| is_header && self.leaves[group.inside.start - 1].is("(");
        let reached = || self.groups(part.leaves.clone()).take_while(reaches);
        let last = reached().find(parameters).or_else(|| reached().last());
        let values =
            self.optional.iter().filter(|value| part.leaves.start < value.start && value.end <= part.leaves.end);
        let values = values.map(|value| Group { inside: value.clone(), is_added: true }).filter(reaches);
        let in_value = values.rev().find_map(|value| self.group_for_value(value, last.as_ref(), part, depth));
        let later = in_value.filter(|it| last.as_ref().is_none_or(|last| last.inside.start <= it.inside.end));
        later.or(last).or_else(|| self.groups(part.leaves.clone()).next())
    }

    /// A value gets parentheses unless brackets of its own will do, as those of a call or of one of two operands.
    fn group_for_value(&self, value: Group, last: Option<&Group>, part: &Part, depth: usize) -> Option<Group> {
        let Range { start, end } = value.inside;
        let own = last.filter(|last| start < last.inside.start).cloned();
        let fits_alone = self.fits(&Part::bare(start..end), depth + 1);
        match self.breaks(start..end) {
            (Priority::Never, _) => own.or(fits_alone.then_some(value)),
            (priority, breaks) if priority == Priority::Comma || breaks.len() > 1 || fits_alone => Some(value),
            _ => {
                let first = self.groups(start..end).next().filter(|first| first.inside.start == start + 1);
                let first = first.filter(|first| self.fits(&first.ends(part).1, depth));
                own.filter(|own| own.inside.end + 1 == end).or(first).or(Some(value))
            }
        }
    }

    /// The outermost brackets that have something in them.
    fn groups(&self, mut rest: Range<usize>) -> impl Iterator<Item = Group> {
        std::iter::from_fn(move || {
            loop {
                let open = rest.find(|&at| self.leaves[at].opens())?;
                rest.start = open + self.leaves[open].reach;
                if open + 1 < rest.start || self.has_comment_before(rest.start) {
                    return Some(Group { inside: open + 1..rest.start, is_added: false });
                }
            }
        })
    }

    fn inside(&mut self, group: &Group, depth: usize) {
        let Range { start, end } = group.inside;
        if start < end {
            // As in Black, the items of a list or a tuple share no line with each other, though arguments may.
            let is_collection = group.is_added || !self.leaves[..start - 1].last().is_some_and(Leaf::ends_operand);
            let explodes = (is_collection || self.leaves[end - 1].is_trailing_comma)
                && self.breaks(start..end).0 == Priority::Comma;
            self.operators(Part::bare(start..end), depth, explodes);
        }
        if !group.is_added {
            self.comments_above(end, depth);
        }
    }

    /// Writes a part that is inside brackets, broken at its loosest operators.
    fn operators(&mut self, part: Part, depth: usize, explodes: bool) {
        let Range { start, end } = part.leaves;
        let (priority, breaks) = self.breaks(start..end);
        if priority == Priority::Never || !explodes && self.fits(&part, depth) {
            self.comments_above(start, depth);
            return self.brackets(part, depth);
        }
        let bounds = Vec::from_iter([start].into_iter().chain(breaks).chain([end]));
        let mut pieces = Vec::from_iter(bounds.windows(2).map(|pair| Part::bare(pair[0]..pair[1])));
        let lacks_comma = priority == Priority::Comma && !self.leaves[end - 1].is(",");
        pieces.last_mut().expect("there are two bounds").suffix = if lacks_comma { "," } else { part.suffix };
        let is_numeric = |leaf: &Leaf| leaf.kind == Kind::Number || leaf.is_any(&[",", "+", "-"]);
        if priority == Priority::Comma && self.leaves[start..end].iter().all(is_numeric) {
            pieces = self.fill(pieces, depth);
        }
        for piece in pieces {
            if self.fits(&piece, depth) {
                self.comments_above(piece.leaves.start, depth);
                self.line(&piece, depth);
            } else {
                self.operators(piece, depth, false);
            }
        }
    }

    /// Puts as many numbers of a table on each line as fit.
    fn fill(&self, items: Vec<Part>, depth: usize) -> Vec<Part> {
        let mut lines: Vec<Part> = Vec::new();
        for item in items {
            let longer = lines.last().map(|line| Part { leaves: line.leaves.start..item.leaves.end, ..item });
            match longer.filter(|longer| self.fits(longer, depth)).zip(lines.last_mut()) {
                Some((longer, last)) => *last = longer,
                None => lines.push(item),
            }
        }
        lines
    }

    /// The loosest operators among some leaves, outside their brackets, and the leaves that start a line there.
    fn breaks(&self, leaves: Range<usize>) -> (Priority, Vec<usize>) {
        let outer = leaves.clone().skip(1).filter(|&at| self.leaves[at].depth == self.leaves[leaves.start].depth);
        let loosest = outer.clone().map(|at| self.leaves[at].priority).max().unwrap_or(Priority::Never);
        (loosest, outer.filter(|&at| self.leaves[at].priority == loosest).collect())
    }

    fn has_comment_before(&self, at: usize) -> bool {
        !self.leaves[at].above.is_empty() || !self.leaves[at - 1].after.is_empty()
    }

    /// Whether a part can be one line.
    fn fits(&self, part: &Part, depth: usize) -> bool {
        let mut width = depth * INDENT.len() + part.prefix.len() + part.suffix.len();
        part.leaves.clone().all(|at| {
            let (leaf, is_inner) = (&self.leaves[at], at > part.leaves.start);
            width += usize::from(leaf.space && is_inner) + leaf.text.chars().count();
            width <= WIDTH && !(is_inner && (self.has_comment_before(at) || self.leaves[at - 1].is_trailing_comma))
        })
    }

    fn comments_above(&mut self, at: usize, depth: usize) {
        for comment in &self.leaves[at].above {
            *self.text += &format!("{}{comment}\n", INDENT.repeat(depth));
        }
    }

    /// Writes a part as it is. Only a comment breaks it.
    fn line(&mut self, part: &Part, depth: usize) {
        let Range { start, end } = part.leaves;
        *self.text += &(INDENT.repeat(depth) + part.prefix);
        for at in start..end {
            if at > start && self.has_comment_before(at) {
                self.end_line(&self.leaves[at - 1].after);
                self.comments_above(at, depth);
                *self.text += &INDENT.repeat(depth);
            } else if at > start && self.leaves[at].space {
                self.text.push(' ');
            }
            *self.text += &self.leaves[at].text;
        }
        *self.text += part.suffix;
        self.end_line(&self.leaves[end - 1].after);
    }

    fn end_line(&mut self, comments: &[String]) {
        comments.iter().for_each(|comment| *self.text += &format!("  {comment}"));
        self.text.push('\n');
    }
}
