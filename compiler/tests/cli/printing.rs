//! `print` in a body.

use crate::shell::Shell;

/// What `run` shows for a kernel `f`, which every back end agrees on.
fn printed(source: &str, inputs: &str) -> String {
    let shell = Shell::new();
    shell.write("k.k", source);
    let [first, others @ ..] = ["auto", "baseline", "interp"]
        .map(|backend| shell.run(&format!("kernelc run k.k f {inputs} --backend {backend}")));
    assert!(others.iter().all(|other| *other == first), "{first}\n{others:?}");
    first
}

#[test]
fn values_of_every_kind_are_shown() {
    let source = r#"
kernel f(x: M * N * float32) -> int8:
    print("x {0} %s", x.shape, x.dtype, None, sep="|")
    print(x.T * 2, x[0] > 1, x[:0, 0])
    print(int8(-3), uint64(2**64 - 1), 2**70, float16(x[0, 0] / 10), complex(x[0, 1], -1), ("a", (M,)), end="!\n")
    print()
    best = -1
    for v in x[0]:
        print(best, end=" ")
        best = v
    return 7
"#;
    let expected = "x {0} %s|(2, 2)|float32|None\n[[2.0, 6.0],\n [4.0, 8.0]] [False, True] []\n\
        -3 18446744073709551615 1180591620717411303424 0.1 2.0-1.0j ('a', (2,))!\n\n-1 1.0 7";
    assert_eq!(printed(source, "'[[1, 2], [3, 4]]'"), expected);
}

#[test]
fn lines_come_in_the_order_of_the_program() {
    let source = "
def halve(v):
    print('halve', v)
    return v // 2

kernel f(x: ... * N * int32) -> ... * N * int32:
    y = copy(x)
    print(y)
    for i in range(N):
        y[i] = halve(x[i])
        print('stored', i)
    print(y)
    return y
";
    let row =
        |a: i32, b: i32| format!("[{a}, {b}]\nhalve {a}\nstored 0\nhalve {b}\nstored 1\n[{}, {}]\n", a / 2, b / 2);
    assert_eq!(printed(source, "'[[2, 4], [6, 8]]'"), row(2, 4) + &row(6, 8) + "[[1, 2],\n [3, 4]]");
}

#[test]
fn a_large_call_prints_on_one_thread() {
    let shell = Shell::new();
    let source = "kernel f(i: ... * int64) -> ... * float64:\n    if i % 1000 == 0:\n        print(i)\n    return sin(i)\n\
        kernel count() -> 400000 * int64:\n    return arange(400000)\n";
    shell.write("k.k", source);
    let lines = shell.run("kernelc run k.k count -o i.npy && kernelc run k.k f i.npy -o y.npy --threads 4");
    assert!(lines.lines().eq((0..400).map(|n| (n * 1000).to_string())));
}

#[test]
fn what_comes_before_a_failure_is_shown() {
    let shell = Shell::new();
    let source = "kernel f(x: N * int64, k: int64) -> int64:\n    for v in x:\n        print(v)\n        \
        assert k > 0\n        print('lost', x[x])\n    return k\n";
    shell.write("k.k", source);
    for (k, error) in [(0, "an assertion failed"), (1, "index 5 is out of bounds")] {
        let (out, err) = shell.ends(1, &format!("kernelc run k.k f '[5, 6]' {k}"));
        assert!(out == "5\n" && err.contains(error), "{out}{err}");
    }
    shell.says(1, "kernelc run k.k f '[0]' 1 > /dev/full", "printing failed");
}

#[test]
fn an_index_fails_in_its_own_iteration() {
    let shell = Shell::new();
    let body = "t = 0\n    for i in range(N):\n        print(i)\n        t += x[i + 1]\n    return t";
    shell.write("k.k", format!("kernel f(x: N * int64) -> int64:\n    {body}\n"));
    assert_eq!(shell.run("kernelc run k.k f '[1, 2, 4]' 2>/dev/null || true"), "0\n1\n2");
}

#[test]
fn a_build_leaves_it_out() {
    let shell = Shell::new();
    let source = |line| format!("kernel f(x: ... * float32) -> ... * float32:\n    {line}\n    return x + 1\n");
    shell.write("k.k", source("pass"));
    shell.run("kernelc build k.k -o plain");
    shell.write("k.k", source("print(x)"));
    shell.says(0, "kernelc build k.k", "this `print` is left out");
    assert!(shell.files("build")["k.o"] == shell.files("plain")["k.o"]);
    shell.says(0, "kernelc build k.k -o web --target wasm32", "this `print` is left out");
}

#[test]
fn a_recipe_cannot_print() {
    let shell = Shell::new();
    let helper = "def g(v):\n    print(v)\n    return v\n";
    for (lines, words) in [
        ("kernel f(x: N * int8) -> N * int8:\n    return [g(v) for v in x]", "an element of an array cannot print"),
        ("C = g(1)\nkernel f(x: int8) -> int8:\n    return x + C", "a constant cannot print"),
        ("kernel f(x: inout int8):\n    print(x, sep=1)", "`sep` and `end` are strings"),
        ("kernel f(x: inout int8):\n    print(g)", "a function cannot be printed"),
    ] {
        shell.write("k.k", format!("{helper}{lines}\n"));
        shell.says(1, "kernelc check k.k", words);
    }
}
