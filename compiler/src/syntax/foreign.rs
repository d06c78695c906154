//! What to write instead of the Python, or C, that the language lacks.

use super::parser::Tokens;
use super::token::Kind;
use crate::diagnostic::Diagnostic;

/// Explains the next token, which no rule could take, if it is the mark of a known habit.
pub fn explain(input: Tokens) -> Option<Diagnostic> {
    let found = input.peek();
    let before = |back: usize| input.taken().iter().nth_back(back);
    let previous = before(0).map_or("", |token| token.text);
    let starts_line = before(0).is_none_or(|token| matches!(token.kind, Kind::Newline | Kind::Indent | Kind::Dedent));
    let doubled = |sign| previous == sign && before(1).is_some_and(|token| token.is(sign));
    let (message, help) = match (found.kind, found.text, input.second().text) {
        (Kind::Indent, ..) => ("this line is indented, but no block starts here", "line it up with the line above"),
        _ if doubled("+") || doubled("-") => ("kernels have no `++` or `--`", "write `n += 1` or `n -= 1`"),
        (_, "lambda", _) => ("a `lambda` needs parentheses here", "write `(lambda x: ...)`"),
        (_, "try" | "except" | "finally", _) => ("kernels cannot catch exceptions", "test with `if` first"),
        (_, "with", _) => ("kernels have no `with`", "write its body on its own; float errors never raise"),
        (_, "class", _) => (
            "kernels have no classes but named tuples",
            "write `class Point(NamedTuple):` at the top level, and helpers with `def`",
        ),
        (_, "nonlocal", _) => (
            "an inner function cannot assign a variable of the function around it",
            "return the new value, and assign it there; or keep it in an array, which can be written",
        ),
        (_, "global", _) => {
            ("kernels have no global variables", "constants need no declaration; keep state in an `inout` parameter")
        }
        (_, "del", _) => ("kernels have no `del`", "remove it: storage is freed when the call ends"),
        (_, "yield", _) => ("kernels have no `yield`", "return an array, such as `[f(i) for i in range(N)]`"),
        (_, "async" | "await", _) => ("kernels have no `async`", "remove it: a call uses threads by itself"),
        (_, ":=", _) => ("kernels have no `:=`", "assign with `=`, on a line of its own"),
        (_, "{", _) => (
            "kernels have no dictionaries or sets",
            "use a named tuple for fields, a list for a table and an array of bools for a set; a block starts with `:`",
        ),
        (_, "&&", _) => ("`&&` is not an operator", "write `and`, or `&` for arrays"),
        (_, "||", _) => ("`||` is not an operator", "write `or`, or `|` for arrays"),
        (_, "!", _) => ("`!` is not an operator", "write `not`, or `~` for arrays"),
        (_, "<>", _) => ("`<>` is not an operator", "write `!=`"),
        (_, "?", _) => ("`?` is not an operator", "write `a if condition else b`"),
        (_, "//", _) | (_, "/", "*") if starts_line => ("this is not a comment", "comments start with `#`"),
        (_, "*" | "**", _) if starts_line || ["(", "[", ","].contains(&previous) => {
            ("unpacking has no meaning here", "write out each value")
        }
        (_, "if", _) if previous == "else" => ("`else if` is not Python", "write `elif`"),
        (_, "elif" | "else", _) if starts_line => ("this branch belongs to no `if`", "line it up with its `if`"),
        _ => return None,
    };
    let error = Diagnostic::error(found.span, message).help(help);
    Some(match (found.text, before(0)) {
        ("<>", _) => error.fix("!="),
        ("//", _) if starts_line => error.fix("#"),
        ("if", Some(other)) if other.is("else") => error.fix_at(other.span.to(found.span), "elif"),
        _ => error,
    })
}

/// Explains a statement that is refused by how it starts, although a rule might take its first tokens.
pub fn statement(input: Tokens) -> Option<Diagnostic> {
    let (first, second) = (input.peek(), input.second());
    let operand_follows = matches!(second.kind, Kind::Name | Kind::Number | Kind::String);
    let (message, help) = match first.text {
        "kernel" if second.kind == Kind::Name => {
            ("a kernel cannot be defined inside a function", "move it to the top level")
        }
        "import" | "from" => ("an import cannot stand inside a function", "move it to the top level"),
        "print" if operand_follows => ("`print` is a function", "write `print(x)`"),
        "match" if operand_follows => ("kernels have no `match`", "write `if` and `elif`"),
        _ if first.kind == Kind::Name && second.kind == Kind::Name => {
            let error = Diagnostic::error(second.span, format!("expected `=`, found {}", second.describe()));
            let declares = input.advance().second().is("=");
            return Some(match declares {
                true => error.help("variables are not declared: just assign to the name"),
                false => error.suggest(first.text, ["return", "assert", "while", "for", "if", "elif"]),
            });
        }
        _ => return None,
    };
    Some(Diagnostic::error(first.span, message).help(help))
}
