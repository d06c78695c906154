//! The formatter's style, by example. `tests/suite/format.rs` tries it on every program.

use std::path::Path;

use kernelc::{Sources, format};

fn formatted(text: &str) -> String {
    format(&mut Sources::default(), Path::new("k.k"), Ok(text.into())).unwrap_or_else(|errors| panic!("{errors:?}"))
}

#[track_caller]
fn gives(text: &str, expected: &str) {
    // These stand for names of 40 and of 100 characters.
    let expand = |text: &str| text.replace('$', &"a".repeat(40)).replace('£', &"b".repeat(100));
    let shorten = |text: String| text.replace(&"a".repeat(40), "$").replace(&"b".repeat(100), "£");
    assert_eq!(shorten(formatted(&expand(text))), expected);
    assert_eq!(shorten(formatted(&expand(expected))), expected, "a second run differs");
}

#[track_caller]
fn body_gives(body: &str, expected: &str) {
    let helper = |body: &str| body.lines().fold("def f():\n".to_owned(), |text, line| format!("{text}    {line}\n"));
    gives(&helper(body), &helper(expected));
}

#[test]
fn spaces() {
    body_gives("y=- x+~ a*( b- 1 )//f ( c , axis = - 1 ) [ 0 ] . T", "y = -x + ~a * (b - 1) // f(c, axis=-1)[0].T");
    body_gives("y=not(a)if-b<c else[1 ,2]", "y = not (a) if -b < c else [1, 2]");
    body_gives("y = x ** 2 + z.real ** -n + f(x)**2 + 2**x[0]", "y = x**2 + z.real**-n + f(x) ** 2 + 2 ** x[0]");
    body_gives("y = x[1 : -1, : : 2, ..., None, :]", "y = x[1:-1, ::2, ..., None, :]");
    body_gives("y = x[i:i+K, :n-1, n+1:, a+1::2]", "y = x[i : i + K, : n - 1, n + 1 :, a + 1 :: 2]");
    body_gives("y = 1 .real, (a ,), x[i ,]", "y = 1 .real, (a,), x[i,]");
    gives(
        "kernel  f [T:float|int32](x:inout Dims ...*N*? T,y:inout(3)*T)->(Dims...*(N-1)*T):pass",
        "kernel f[T: float | int32](x: inout Dims... * N * ?T, y: inout (3) * T) -> (Dims... * (N - 1) * T):\n    pass\n",
    );
}

#[test]
fn pythons_functions_and_imports() {
    gives("from .. a . b import(c as d)\nfrom ...e import f", "from ..a.b import c as d\nfrom ...e import f\n");
    gives("A = 1\nclass P( NamedTuple ):\n x:int=1", "A = 1\n\n\nclass P(NamedTuple):\n    x: int = 1\n");
    gives(
        "def f(a,/,b=1,*c,d:int=2)->float:\n t:int=0\n def g(*,v=-1):return v\n return lambda p,q=2:p not in(1,*c)",
        "def f(a, /, b=1, *c, d: int = 2) -> float:\n    t: int = 0\n\n    def g(*, v=-1):\n        return v\n\n    \
         return lambda p, q=2: p not in (1, *c)\n",
    );
}

#[test]
fn literals() {
    gives("A = 0XfF, 1., .5, 1E+5, 1.E-5, 2J, 0B1, 1_0.\n", "A = 0xFF, 1.0, 0.5, 1e5, 1.0e-5, 2j, 0b1, 1_0.0\n");
    body_gives("assert a, u'one'\nassert b, 'a \"b\"'", "assert a, \"one\"\nassert b, 'a \"b\"'");
    gives(
        "kernel f(x: int8) -> int8:\n\t''' One. \n\n\t  Two.\n\tThree.\n\t'''\n\treturn x",
        "kernel f(x: int8) -> int8:\n    \"\"\"One.\n\n      Two.\n    Three.\n    \"\"\"\n    return x\n",
    );
}

#[test]
fn a_statement_has_a_line_and_no_spare_parentheses() {
    body_gives(
        "if((a)): b = (1); c = (1, 2);  # why\nelse: return(\n  a +\n b)",
        "if a:\n    b = 1\n    c = (1, 2)  # why\nelse:\n    return a + b",
    );
    body_gives("for i in (x): y = \\\n  (a) * (b)", "for i in x:\n    y = (a) * (b)");
    gives("from a import (b,\n c)\nA = 1", "from a import b, c\n\nA = 1\n");
}

#[test]
fn blank_lines_and_comments() {
    gives(
        "\n\n#!one\nA = 1 #two  \n#three\n@contract\n\nkernel f(x: int8) -> int8:\n\n  if x:\n   y = 1\n   # four\n\n\n  # five\n  return x\n # six\nB = 2\n\n\n\n#",
        "#!one\nA = 1  # two\n\n\n# three\n@contract\nkernel f(x: int8) -> int8:\n    if x:\n        y = 1\n        # four\n\n    # five\n    return x\n\n\n# six\nB = 2\n\n\n#\n",
    );
    gives("", "");
    gives("\n \n", "");
    gives("\u{feff}A=1\r\nB=2\n", "\u{feff}A = 1\r\nB = 2\r\n");
}

#[test]
fn comments_inside_brackets() {
    body_gives(
        "y = f(  # a\n b, # c\n # d\n e\n # f\n)  # g",
        "y = f(  # a\n    b,  # c\n    # d\n    e,\n    # f\n)  # g",
    );
    body_gives("y = (a +  # one\n b  # two\n)", "y = (\n    a  # one\n    + b  # two\n)");
    body_gives("y = [a  # one\n, b]", "y = [\n    a,  # one\n    b,\n]");
    body_gives("y = f(\n# none\n)", "y = f(\n    # none\n)");
}

#[test]
fn long_lines() {
    body_gives("y = 1  # £ £", "y = 1  # £ £");
    body_gives("$ = f($, $)  # why", "$ = f(\n    $, $\n)  # why");
    body_gives("y = f($, $, $)", "y = f(\n    $,\n    $,\n    $,\n)");
    body_gives("return $ * $ + $ - 1  # why", "return (\n    $ * $\n    + $\n    - 1\n)  # why");
    body_gives("return ($ + $ + $) / N", "return (\n    $\n    + $\n    + $\n) / N");
    body_gives("return $, $, $", "return (\n    $,\n    $,\n    $,\n)");
    body_gives("if £ and $: pass", "if (\n    £\n    and $\n):\n    pass");
    body_gives("y = [$ for i, j in $ if $]", "y = [\n    $\n    for i, j in $\n    if $\n]");
    body_gives("assert f($), \"£\"", "assert f($), (\n    \"£\"\n)");
    body_gives("y = ££", "y = ££");
    gives(
        "kernel f[T: float]($: ... * T, $2: ... * T) -> (... * T, ... * T): pass",
        "kernel f[T: float](\n    $: ... * T, $2: ... * T\n) -> (... * T, ... * T):\n    pass\n",
    );
}

#[test]
fn a_trailing_comma_keeps_items_apart() {
    body_gives("y = f(a, [[1, 2], [3, 4],])", "y = f(\n    a,\n    [\n        [1, 2],\n        [3, 4],\n    ],\n)");
    body_gives("y = f(a,)", "y = f(\n    a,\n)");
}

#[test]
fn numbers_fill_their_lines() {
    let row = |count: usize| "-1000000, ".repeat(count).trim_end().to_owned();
    gives(&format!("A = [{}]", row(25)), &format!("A = [\n    {}\n    {}\n    {}\n]\n", row(11), row(11), row(3)));
}
