//! `kernelc explain`, on kernels that are slow for one reason each.

use serde_json::{Value, json};

use crate::shell::Shell;

const ROWS: &str = "(x: ... * N * float32) -> ... * N * float32";

fn explained(header: &str, body: &str, options: &str) -> Value {
    let shell = Shell::new();
    shell.write("k.k", format!("kernel f{header}:\n    {}\n", body.replace('\n', "\n    ")));
    serde_json::from_str(&shell.ends(0, &format!("kernelc explain k.k --cpu avx2 --json {options}")).0).unwrap()
}

/// The kind, the line and the help of each finding that has advice.
fn advice(header: &str, body: &str) -> Vec<(String, u64, String)> {
    let (report, text) = (explained(header, body, ""), |value: &Value| value.as_str().map(String::from));
    let one = |it: &Value| Some((text(&it["kind"])?, it["span"]["line"].as_u64()?, text(&it["help"])?));
    report["findings"].as_array().unwrap().iter().filter_map(one).collect()
}

fn messages(report: &Value) -> Vec<&str> {
    report["findings"].as_array().unwrap().iter().map(|finding| finding["message"].as_str().unwrap()).collect()
}

#[test]
fn the_cause_comes_first_and_its_cure_leaves_no_advice() {
    let matrix = "(x: M * N * float32) -> M * N * float32";
    let summed =
        |first, second| format!("y = copy(x)\nfor {first}:\n for {second}:\n  y[i, j] += y[i - 1, j]\nreturn y");
    let cases = [
        (
            "(x: N * float32) -> float32",
            "s = float32(0)\nfor v in x:\n s += v * v\nreturn s",
            ("serial", 3, "`sum(...)`"),
            "return sum(x * x)",
        ),
        (
            "(x: ... * N * float32) -> ... * float32",
            "s = float32(0)\nfor v in x:\n s += v * v\nreturn s",
            ("serial", 3, "`sum(...)`"),
            "return sum(x * x)",
        ),
        (
            matrix,
            &summed("j in range(N)", "i in range(1, M)"),
            ("strided", 5, "swap the loops"),
            &summed("i in range(1, M)", "j in range(N)"),
        ),
        ("(x: N * float32) -> float32", "return sort(x)[-1]", ("sort", 2, "`max`"), "return max(x)"),
        (
            "(x: N * uint8) -> 256 * int64",
            "return [sum(x == b) for b in range(256)]",
            ("repeated", 2, "`counts[v] += 1`"),
            "counts = zeros(256, int64)\nfor v in x:\n counts[v] += 1\nreturn counts",
        ),
        (
            "(x: ... * N * int64, k: ... * N * int64) -> ... * N * int64",
            "return x % k",
            ("division", 2, "a constant"),
            "return x % 8",
        ),
        (
            ROWS,
            "t = arange(N) * x\nreturn float32(exp(t))",
            ("wide", 2, "float32"),
            "return exp(float32(arange(N)) * x)",
        ),
        (ROWS, "return x ** 1.5", ("power", 2, "`sqrt`"), "return x * sqrt(x)"),
        (
            ROWS,
            "return [sum(x[: i + 1]) for i in range(N)]",
            ("repeated", 2, "a running result"),
            "y, s = empty(N, float32), float32(0)\nfor i in range(N):\n s += x[i]\n y[i] = s\nreturn y",
        ),
        (
            "(x: N * float32) -> N * float32",
            "y = copy(x)\nfor i in range(1, N):\n old = copy(y)\n y[i] = 1\n y[i // 2] += old[i]\nreturn y",
            ("repeated", 4, "in place"),
            "return x + 1",
        ),
        (
            "(x: inout ... * N * float32)",
            "for i in range(N):\n if x[i] < 0:\n  x[i] = 0",
            ("masked", 4, "every path"),
            "for i in range(N):\n x[i] = 0 if x[i] < 0 else x[i]",
        ),
    ];
    for (header, slow, (kind, line, words), fast) in cases {
        let found = advice(header, slow);
        assert!(
            found.first().is_some_and(|it| it.0 == kind && it.1 == line && it.2.contains(words)),
            "{slow}\n{found:?}"
        );
        assert_eq!(advice(header, fast), [], "{fast}");
    }
}

#[test]
fn a_window_that_is_made_anew_is_a_copy_and_a_row_is_not() {
    let window = "w, y = zeros(N, float32), zeros(N, float32)\nfor i in range(N):\n \
w = concatenate((w[1:], x[i : i + 1]))\n y[i] = w[0] + w[N // 2]\nreturn y";
    let found = advice("(x: N * float32) -> N * float32", window);
    assert!(matches!(&found[..], [(kind, 4, _)] if kind == "repeated"), "{found:?}");
    let rows = "y = copy(x)\nfor i in range(M):\n y[i] = y[at[i]]\nreturn y";
    assert_eq!(advice("(x: M * N * float32, at: M * int64) -> M * N * float32", rows), []);
}

#[test]
fn causes_that_overlap_waste_no_more_than_all_the_time() {
    let report = explained(ROWS, "return [float32(sum(float64(x[: i + 1]) ** 1.5)) for i in range(N)]", "");
    let wastes = Vec::from_iter(report["findings"].as_array().unwrap().iter().filter_map(|it| it["waste"].as_u64()));
    assert!(wastes[1] > 0 && wastes.iter().sum::<u64>() <= 100, "{wastes:?}");
}

#[test]
fn a_lookup_is_a_gather_with_a_check() {
    let found = advice("(x: N * int32, t: K * float32) -> N * float32", "return [t[v] for v in x]");
    assert_eq!(found[0].0, "gather");
    let report = explained("(x: N * int32, t: K * float32) -> N * float32", "return [t[v] for v in x]", "");
    assert!(messages(&report).iter().any(|message| message.starts_with("the index is checked in each iteration")));
}

#[test]
fn what_the_compiler_arranges_gets_no_advice() {
    let product = "(a: M * K * float32, b: K * N * float32) -> M * N * float32";
    assert_eq!(advice(product, "return a @ b"), []);
    assert!(messages(&explained(product, "return a @ b", "")).iter().any(|message| message.starts_with("tiles of")));
    let loops = "for i in range(M):\n for j in range(N):\n  for k in range(K):\n   y[i, j] += a[i, k] * b[k, j]";
    assert_eq!(advice(product, &format!("y = zeros((M, N), float32)\n{loops}\nreturn y")), []);
    assert_eq!(advice("(x: M * N * float32) -> N * float32", "return sum(x, axis=0)"), []);
    assert_eq!(advice("(x: N * float32) -> float32", "return std(x)"), []);
    assert_eq!(advice(ROWS, "e = exp(x - max(x))\nreturn e / sum(e)"), []);
}

#[test]
fn the_estimate_follows_the_sizes_and_the_cpu() {
    let body = "y = copy(x)\nfor i in range(1, N):\n y[i] += 0.5 * y[i - 1]\nreturn y";
    let has = |options, words| messages(&explained(ROWS, body, options)).iter().any(|message| message.contains(words));
    assert!(has("", "each of 8 lanes of float32 takes an outer position"));
    assert!(has("--outer 1", "this loop is not vectorised") && !has("--outer 1", "takes an outer position"));
    let report = explained(ROWS, body, "--size N=1000 --outer 3");
    assert_eq!([&report["sizes"], &report["outer"], &report["cpu"]], [&json!({"N": 1000}), &json!(3), &json!("avx2")]);

    let shell = Shell::new();
    assert!(shell.run("kernelc explain kernels.k abs --cpu neon").contains("2 lanes of float64"));
    shell.says(2, "kernelc explain kernels.k abs --size N=3", "a dimension named `N`");
}

#[test]
fn time_goes_to_the_users_lines_and_shapes_keep_their_brackets() {
    let header = "(x: H * W * float32) -> float32";
    let report = explained(header, "y = x[2:, 2:] + 1\ny[0, 0] = 0\nreturn sum(tanh(y) + y.T[0, 0] + y[::-1])", "");
    assert!(
        messages(&report).iter().any(|message| message.starts_with("`y` ((H - 2) * (W - 2) * float32)")),
        "{report}"
    );
    let lines = report["lines"].as_array().unwrap();
    let costliest = lines.iter().max_by_key(|line| line["time"].as_u64()).unwrap();
    assert!(lines.iter().all(|line| line["file"] == "k.k") && costliest["line"] == 4, "{report}");
}
