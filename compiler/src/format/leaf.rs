//! The tokens of one statement, with their comments, their spaces, and where a line may break.

use super::literal;
use crate::syntax::{Kind, Token};

pub struct Leaf {
    pub kind: Kind,
    pub text: String,
    /// The comments on lines of their own above it.
    pub above: Vec<String>,
    /// The comments that end its line.
    pub after: Vec<String>,
    /// The brackets around it. The parameters of a `lambda` and the targets of a `for` count as being in one.
    pub depth: usize,
    /// For an opening bracket, how many leaves further on its partner is.
    pub reach: usize,
    /// Whether a space comes before it.
    pub space: bool,
    /// How readily a line breaks before it.
    pub priority: Priority,
    /// A comma after the last item, which keeps the items on lines of their own.
    pub is_trailing_comma: bool,
}

/// From the tightest binding to the loosest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Never,
    Power,
    Product,
    Sum,
    Shift,
    BitAnd,
    BitXor,
    BitOr,
    Comparison,
    String,
    Logic,
    Conditional,
    Comma,
    Clause,
}

impl Leaf {
    pub fn new(token: &Token) -> Leaf {
        let text = match token.kind {
            Kind::Number => literal::number(token.text),
            Kind::String => literal::string(token.text),
            _ => token.text.into(),
        };
        let (above, after, priority) = (vec![], vec![], Priority::Never);
        Leaf {
            kind: token.kind,
            text,
            above,
            after,
            depth: 0,
            reach: 0,
            space: false,
            priority,
            is_trailing_comma: false,
        }
    }

    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&self.text.as_str())
    }

    pub fn opens(&self) -> bool {
        self.is_any(&["(", "[", "{"])
    }

    pub fn closes(&self) -> bool {
        self.is_any(&[")", "]", "}"])
    }

    /// Whether an operator after it has two operands, and a bracket after it is a call's or a subscript's.
    pub fn ends_operand(&self) -> bool {
        matches!(self.kind, Kind::Name | Kind::Number | Kind::String)
            || self.closes()
            || self.is_any(&["...", "True", "False", "None"])
    }
}

/// Whether a statement is the header of a kernel or a helper.
pub fn is_function(leaves: &[Leaf]) -> bool {
    matches!(leaves, [first, name, ..] if first.is_any(&["kernel", "def"]) && name.kind == Kind::Name)
}

/// Sets each leaf's `depth` and `reach`.
pub fn nest(leaves: &mut [Leaf]) {
    let mut open: Vec<usize> = Vec::new();
    for at in 0..leaves.len() {
        let ends = |opener: &mut usize| match &*leaves[*opener].text {
            "lambda" => leaves[at].is(":"),
            "for" => leaves[at].is("in"),
            _ => leaves[at].closes(),
        };
        if let Some(opener) = open.pop_if(ends).filter(|&opener| leaves[opener].opens()) {
            leaves[opener].reach = at - opener;
        }
        leaves[at].depth = open.len();
        open.extend((leaves[at].opens() || leaves[at].is_any(&["lambda", "for"])).then_some(at));
    }
}

/// Sets the rest of what is known of each leaf.
pub fn annotate(leaves: &mut [Leaf]) {
    nest(leaves);
    Statement { is_function: is_function(leaves), leaves }.annotate();
}

struct Statement<'a> {
    leaves: &'a mut [Leaf],
    is_function: bool,
}

/// What is known between one pair of brackets, or outside all.
#[derive(Default)]
struct Level {
    is_subscript: bool,
    /// Where its current item starts.
    item: usize,
    /// Whether that item, as a slice, is more than names and numbers. It is worked out at the first colon.
    is_complex: Option<bool>,
    has_comma: bool,
    has_clause: bool,
    /// Whether one item and a comma would mean something else without the comma.
    needs_comma: bool,
    depth: usize,
}

impl Statement<'_> {
    fn annotate(&mut self) {
        let mut levels = vec![Level::default()];
        let mut may_follow = false;
        for at in 0..self.leaves.len() {
            if self.leaves[at].closes() {
                levels.pop();
            }
            let level = levels.last_mut().expect("brackets balance");
            let (before, after) = self.spaces(at, level);
            let priority = self.priority(at, level);
            let is_last = self.leaves.get(at + 1).is_some_and(Leaf::closes);
            let is_trailer = self.follows_operand(at);
            let leaf = &mut self.leaves[at];
            (leaf.space, leaf.priority) = (may_follow && before, priority);
            may_follow = after;
            if leaf.depth == level.depth && leaf.is(",") {
                leaf.is_trailing_comma = is_last && (level.has_comma || !level.needs_comma);
                (level.item, level.is_complex, level.has_comma) = (at + 1, None, true);
            }
            level.has_clause |= leaf.is("for");
            if leaf.opens() {
                let is_subscript = leaf.is("[") && is_trailer && !(self.is_function && at == 2);
                let needs_comma = is_subscript || leaf.is("(") && !is_trailer && !self.leaves[0].is("from");
                let depth = self.leaves[at].depth + 1;
                levels.push(Level { is_subscript, item: at + 1, needs_comma, depth, ..Level::default() });
            }
        }
    }

    fn follows_operand(&self, at: usize) -> bool {
        let is_modifier =
            |word: usize| self.is_function && self.leaves[word].is("inout") && self.leaves[word - 1].is(":");
        at > 0 && self.leaves[at - 1].ends_operand() && !is_modifier(at - 1)
    }

    /// Whether a leaf allows a space before it, and after it. There is one where both sides do.
    fn spaces(&self, at: usize, level: &mut Level) -> (bool, bool) {
        let (leaf, is_infix) = (&self.leaves[at], self.follows_operand(at));
        match &*leaf.text {
            _ if leaf.opens() => (!is_infix, false),
            ")" | "]" | "}" | "," => (false, true),
            // `1.real` would be read as a float.
            "." => (!is_infix || self.leaves[at - 1].text.bytes().all(|it| it.is_ascii_digit() || it == b'_'), false),
            "..." => (!is_infix, !self.leaves[0].is_any(&["from", "import"])),
            ":" if level.is_subscript && !self.leaves[level.item].is("lambda") => {
                let is_complex =
                    *level.is_complex.get_or_insert_with(|| self.is_complex_slice(level.item, level.depth));
                (at == level.item || is_complex && is_infix, is_complex)
            }
            ":" => (false, true),
            "=" if leaf.depth > 0 => {
                let is_annotated = self.is_function && self.leaves[level.item..at].iter().take(3).any(|it| it.is(":"));
                (is_annotated, is_annotated)
            }
            "**" if is_infix && self.is_simple_power(at) => (false, false),
            "+" | "-" | "~" | "*" | "**" | "@" | "?" if !is_infix => (true, false),
            _ => (true, true),
        }
    }

    fn is_complex_slice(&self, start: usize, depth: usize) -> bool {
        let item = (start..self.leaves.len()).map(|at| (at, &self.leaves[at]));
        let mut item = item.take_while(|(_, leaf)| leaf.depth > depth || leaf.depth == depth && !leaf.is(","));
        item.any(|(at, leaf)| match leaf.kind {
            Kind::Symbol => !(leaf.is(":") || leaf.is_any(&["+", "-", "~"]) && !self.follows_operand(at)),
            _ => !leaf.ends_operand(),
        })
    }

    /// Whether both operands are numbers, names or chains of attributes. The exponent may have a sign.
    fn is_simple_power(&self, at: usize) -> bool {
        fn is_simple<'a>(leaves: impl Iterator<Item = &'a Leaf>, bracket: fn(&Leaf) -> bool) -> bool {
            let mut beyond = leaves.skip_while(|leaf| matches!(leaf.kind, Kind::Name | Kind::Number) || leaf.is("."));
            !beyond.next().is_some_and(bracket)
        }
        let exponent = at + 1 + usize::from(self.leaves[at + 1].is_any(&["+", "-", "~"]));
        is_simple(self.leaves[..at].iter().rev(), Leaf::closes)
            && is_simple(self.leaves[exponent..].iter(), Leaf::opens)
    }

    fn priority(&self, at: usize, level: &Level) -> Priority {
        let (leaf, Some(previous)) = (&self.leaves[at], self.leaves[..at].last()) else { return Priority::Never };
        match &*leaf.text {
            _ if previous.is(",") && previous.depth == leaf.depth => Priority::Comma,
            _ if !self.follows_operand(at) => Priority::Never,
            _ if leaf.kind == Kind::String => Priority::String,
            "**" if !self.is_simple_power(at) => Priority::Power,
            "*" | "/" | "//" | "%" | "@" => Priority::Product,
            "+" | "-" => Priority::Sum,
            "<<" | ">>" => Priority::Shift,
            "&" => Priority::BitAnd,
            "^" => Priority::BitXor,
            "|" => Priority::BitOr,
            // The `in` of a `for` is less deep than the target before it.
            "in" if previous.depth > leaf.depth => Priority::Never,
            "<" | "<=" | "==" | "!=" | ">" | ">=" | "is" | "in" | "not" => Priority::Comparison,
            "and" | "or" => Priority::Logic,
            "if" if level.has_clause => Priority::Clause,
            "if" | "else" => Priority::Conditional,
            "for" => Priority::Clause,
            _ => Priority::Never,
        }
    }
}
