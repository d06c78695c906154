use super::{dump, parse};
use crate::limits::{BRANCHES, NESTING, TERMS};
use crate::source::Sources;

/// The tree, or each error as `line:column message (help)`.
fn outcome(text: &str) -> Result<String, Vec<String>> {
    let work = || {
        let mut sources = Sources::default();
        let file = sources.add("k.k".into(), text.into());
        parse(&sources, file).map(|module| dump(&module)).map_err(|errors| {
            let describe = |error: crate::diagnostic::Diagnostic| {
                let (line, column) = sources.position(error.span);
                assert!(error.render(&sources, false).contains(&format!("k.k:{line}:")), "{error:?} in {text:?}");
                format!("{line}:{column} {} ({})", error.message, error.help.unwrap_or_default())
            };
            errors.into_iter().map(describe).collect()
        })
    };
    let thread = std::thread::Builder::new().stack_size(256 << 20);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}

#[track_caller]
fn refused(text: &str, expected: &str) {
    let errors = outcome(text).expect_err(text);
    assert!(errors.len() == 1 && errors[0].contains(expected), "{text:.200}\ngave {errors:#?}");
}

#[test]
fn expressions_bind_as_in_python() {
    for (text, tree) in [
        ("a - b - c * d", "(- (- a b) (* c d))"),
        ("-a ** -b ** c", "(- (** a (- (** b c))))"),
        ("a | b ^ c & d << e + f @ g", "(| a (^ b (& c (<< d (+ e (@ f g))))))"),
        ("not a < b <= c and d or e", "(or (and (not (compare a < b <= c)) d) e)"),
        ("a if b else c if d else e", "(if b a (if d c e))"),
        ("x[::-1, None, ..., 1:].T", "(.T (index x (slice None None (- 1)) None ... (slice 1 None None)))"),
        ("a is not b in c not in 'd' 'e'", r#"(compare a is not b in c not in "de")"#),
        ("f(*a, (*b, 1))", "(call f (star a) (tuple (star b) 1))"),
        ("lambda a, /, b=1, *c, d: a if b else c", "(function positional:a b=1 *c keyword:d: return (if b a c))"),
        ("x[(i, j)]", "(index x i j)"),
        ("sum(v for i, v in e if i if v)", "(call sum (generator v (for (tuple i v) in e if i if v)))"),
        ("sum(x, axis=0,)", "(call sum x axis=0)"),
        ("[[i] for i in a for j in b]", "(comprehension (list i) (for i in a) (for j in b))"),
        ("(a), (b,), [], True,", "(tuple a (tuple b) (list) True)"),
        ("0x_fF, 0O17, 0b1_01, 1_000, 00, 0x1e+1", "(tuple 255 15 5 1000 0 (+ 30 1))"),
        (".5, 5., 1e3, 2_5.0E-2, 1.e+1, 01.5, 1e999, 2J, .5e1j", "(tuple 0.5 5.0 1000.0 0.25 10.0 1.5 inf 2.0j 5.0j)"),
        ("ﬁ + µ + \\\n  kernel", "(+ (+ fi μ) kernel)"),
    ] {
        assert_eq!(outcome(&format!("A = {text}")), Ok(format!("constant A {tree}\n")));
    }
}

const PROGRAM: &str = r#""""A module's docstring."""
from ..lib.common import (f, G as H,)
import numpy as np, scipy.special
kernel = 3
def h(a: int) -> int: b: list[int] = a; return b;
class P(NamedTuple):
    x: float = 1
Q = namedtuple("Q", "x, y")
@contract
kernel k[T: float | int8](x: inout var... * var * ?T, y: D... * 3 * T) -> ((N - 1) * T, min(N, 2) * T):
    """First\tline.

        Indented # text.
    """ 'Last.'
    for i, [a, b] in z:
        if a: continue
        elif b:
            x[i] //= 2  # comment
# comment
        else:
            a = b = 1, 2
    while a: break
    assert a, r"\n" "\x41\101\u00e9\q"
    raise np.linalg.LinAlgError("singular")
    return
"#;

#[test]
fn a_program_reads_the_same_however_it_is_saved() {
    let tree = r#"import ..lib.common f (G as H)
import numpy as np
import scipy as scipy
constant kernel 3
helper h a
  assign b = a
  return b
helper P x=1
  return (record x)
helper Q x y
  return (record x y)
kernel k @contract
  doc "First\tline.\n\n    Indented # text.\nLast."
  variable T: float int8
  inout x: ... * var * T
  parameter y: D... * 3 * T
  result (- N 1) * T
  result (call min N 2) * T
  body
    for (tuple i (tuple a b)) in z
      if a
        continue
      else if b
        assign (index x i) //= 2
      else
        assign a b = (tuple 1 2)
    while a
      break
    assert a "\\nAAé\\q"
    raise LinAlgError "singular"
    return
"#;
    for text in [PROGRAM, PROGRAM.trim_end(), &PROGRAM.replace('\n', " \r\n")] {
        assert_eq!(outcome(text).as_deref(), Ok(tree));
    }
    assert_eq!(outcome(&PROGRAM.replace("    ", "\t")), Ok(tree.replace("    Indented", "\\tIndented")));
}

#[test]
fn what_the_language_lacks_is_told_what_to_write() {
    for (body, expected) in [
        ("g = 1 + lambda v: v", "needs parentheses"),
        ("try:\n  y = 1\n except E:\n  y = 2\n finally:\n  y = 3", "catch exceptions"),
        ("with a as b:\n  y = 1", "no `with`"),
        ("raise E('no', 2)", "raise ValueError("),
        ("global y", "`inout`"),
        ("nonlocal y", "return the new value"),
        ("del x", "no `del`"),
        ("yield x", "return an array"),
        ("print 'x', x", "`print(x)`"),
        ("match x:\n  case 1: pass", "`elif`"),
        ("if (y := x): pass", "line of its own"),
        ("assert x, f'{x}'", "f-strings"),
        ("assert (x, 'no')", "no parentheses"),
        ("y = {1: 2}", "a list for a table"),
        ("y = g(**x)", "unpacking"),
        ("*a, *b = x", "only one name"),
        ("float y = 0", "not declared"),
        ("retrun x", "did you mean `return`"),
        ("y = x && x", "write `and`"),
        ("y = !x", "write `not`"),
        ("y = x ? 1 : 2", "a if condition else b"),
        ("x++", "n += 1"),
        ("// note", "start with `#`"),
        ("if x = 1: pass", "`==`"),
        ("if x: pass\n else if y: pass\n else: pass", "`elif`"),
        ("y = 1.5f", "no suffix"),
        ("y = 017", "octal"),
        ("y = 1__0", "not a number"),
        ("x.real = 1", "complex("),
        ("g(x) = 1", "cannot be assigned"),
        ("y = g(a=1, 2)", "follows a keyword"),
        ("y = g(v for v in x, 2)", "needs parentheses"),
        ("y = x − 1", "write `-`"),
        ("y = (x +\n return y", "2:6 this `(` is never closed"),
        ("y = (x]", "`]` cannot close `(`"),
        ("y = 'x", "never closed"),
        ("y = 1\n   y = 2", "3:4 this line is indented"),
        ("if x:\n    y = 1\n  y = 2", "matches no enclosing block"),
        ("y = 1\n\ty = 2", "tabs and spaces"),
        ("if x:\n y = 1", "indented block"),
        ("if x\n  y = 1\n else:\n  y = 2", "2:6 expected `:`"),
    ] {
        refused(&format!("def f(x):\n {body}\n"), expected);
    }
    for (text, expected) in [
        ("import .common", "give it one with `as`"),
        ("from common import *", "lists each name"),
        ("from . import c", "the name of a file"),
        ("class A:\n def f(self): pass", "no classes"),
        ("@njit(fastmath=True)\ndef f(x): pass", "unknown decorator"),
        ("@contract\ndef f(x): pass", "above a kernel"),
        ("def f(x=1, y): pass", "follows one that has one"),
        ("kernel f(x: int8 = 1 + 1): pass", "a literal"),
        ("kernel f(x: N * int8 = 1): pass", "no core dimensions"),
        ("def f(**options): pass", "unpacking"),
        ("def f(*a, *b): pass", "only one `*`"),
        ("def f(x: ... * int8): pass", "only a kernel's header has types"),
        ("def f(x) -> N * int8: pass", "only a kernel's header has types"),
        ("class P(NamedTuple):\n def f(self): pass", "a field"),
        ("def f(x, x): pass", "two parameters"),
        ("kernal f(x: int8): pass", "did you mean `kernel`"),
        ("kernel f(x): pass", "needs a type"),
        ("kernel f(inout x: int8): pass", "before the type"),
        ("kernel f[T](x: T): pass", "T: float"),
        ("kernel f(x: float32[:]): pass", "... * float32"),
        ("kernel f(x: N * ... * int8): pass", "one ellipsis"),
        ("kernel f(x: N * int8) -> N - 1 * int8: pass", "needs parentheses"),
        ("kernel f(x: int8) -> int8, int8: pass", "in parentheses"),
    ] {
        refused(text, expected);
    }
}

#[test]
fn one_run_gives_several_errors() {
    let text = "A = $\ndef f(x y):\n  a = / 2\n  if a:\n    b = )\n  elif:\n    c = = 1\nB = 1\nC =\n";
    let lines: Vec<_> = outcome(text).unwrap_err().iter().map(|error| error[..1].to_string()).collect();
    assert_eq!(lines, ["1", "2", "3", "5", "6", "7", "9"]);
}

#[test]
fn limits_hold_exactly() {
    let blocks = |n: usize| (1..=n).map(|i| format!("{:i$}if x:\n", "")).collect::<String>() + &" ".repeat(n + 1);
    let programs: [(usize, &dyn Fn(usize) -> String); 12] = [
        (NESTING, &|n| format!("A = {}x{}", "(".repeat(n), ")".repeat(n))),
        (NESTING, &|n| format!("A = {}x{}", "f(".repeat(n), ")".repeat(n))),
        (NESTING, &|n| format!("A = {}x", "-".repeat(n))),
        (NESTING, &|n| format!("A = {}x", "not ".repeat(n))),
        (NESTING, &|n| format!("A = {}x", "x ** ".repeat(n))),
        (NESTING, &|n| format!("def f(x):\n{}pass", blocks(n))),
        (TERMS, &|n| format!("A = x{}", " + x".repeat(n - 1))),
        (TERMS, &|n| format!("A = x{}", ".T".repeat(n - 1))),
        (TERMS, &|n| format!("A = x{}", "[:]".repeat(n - 1))),
        (TERMS, &|n| format!("A = [x, x{}, {}x]", " + x".repeat(n - 1), "x, ".repeat(TERMS))),
        (BRANCHES, &|n| format!("def f(x):\n if x: pass\n{}", " elif x: pass\n".repeat(n - 1))),
        (4096, &|n| format!("A = 0b{}", "1".repeat(n))),
    ];
    for (limit, program) in programs {
        assert!(outcome(&program(limit)).is_ok(), "{:.50}", program(limit));
        refused(&program(limit + 1), &format!("limit of {limit}"));
        refused(&program(limit * 10), &format!("limit of {limit}"));
    }
}

#[test]
fn damage_never_panics() {
    for (at, c) in PROGRAM.char_indices() {
        let (before, after) = (&PROGRAM[..at], &PROGRAM[at + c.len_utf8()..]);
        let insert = ["", "\n", "(", "\\", "é\u{9b}", "\r", ":"][at % 7];
        for text in [before.to_string(), format!("{before}{insert}{after}")] {
            assert!(outcome(&text).err().is_none_or(|errors| !errors.is_empty()));
        }
    }
}
