//! What Python's meaning costs, as the optimised code shows it.

use crate::shell::Shell;

fn optimised(signature: &str, body: &str) -> String {
    let shell = Shell::new();
    shell.write("k.k", format!("kernel f{signature}:\n    {}\n", body.replace('\n', "\n    ")));
    shell.run("kernelc dump k.k --stage opt")
}

/// The statements of the loop that has the lanes, and of no loop inside it.
fn in_lanes(code: &str) -> String {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let mut lines = code.lines().skip_while(|line| !line.contains("lanes"));
    let header = lines.next().unwrap_or_else(|| panic!("no loop has the lanes in\n{code}"));
    Vec::from_iter(lines.take_while(|line| indentation(line) > indentation(header))).join("\n")
}

#[test]
fn counters_and_masked_hashes_are_never_checked() {
    for body in [
        "n = 0\nfor v in x:\n    for w in x:\n        if v > w:\n            n += 2\nreturn n",
        "n, i = 0, 0\nwhile i < N:\n    n -= 1\n    i += 64\nreturn n",
        "lo, hi = 0, N - 1\nwhile lo <= hi:\n    mid = (lo + hi) // 2\n    lo, hi = (mid + 1, hi) if x[mid] < 0 else (lo, mid - 1)\nreturn lo",
        "h = 5381\nfor v in x:\n    h = h * 1099511628211 + int(v)\nreturn h & 0xFFFFFFFF",
        "return int(x[int(int64(x[0]) << 40) + 1])",
    ] {
        let code = optimised("(x: N * int32) -> int64", body);
        assert!(!code.contains("outgrown"), "{body}\n{code}");
    }
}

#[test]
fn what_may_overflow_is_checked_outside_the_loop() {
    let flat = optimised(
        "(x: L * int32, like: H * W * int32) -> H * W * int32",
        "return [[x[i * W + j] for j in range(W)] for i in range(H)]",
    );
    let total = optimised("(x: N * int32) -> int64", "s = 0\nfor v in x:\n    s += int(v)\nreturn s");
    for code in [flat, total] {
        assert!(code.contains("outgrown") && !in_lanes(&code).contains("check"), "{code}");
    }
}

#[test]
fn int64_of_bytes_is_computed_in_fewer_bits() {
    for (result, widest) in [
        ("where(x > 100, 255, 0)", "u8"),
        ("uint8(x - where(x > 100, 10, 20))", "u8"),
        ("clip(x + where(x > 100, 10, 20), 0, 255)", "u16"),
    ] {
        let code = in_lanes(&optimised("(x: ... * uint8) -> ... * uint8", &format!("return {result}")));
        let has =
            |scalar: &str| code.lines().any(|line| line.contains(&format!("{scalar} = ")) && !line.contains("mul"));
        assert!(has(widest) && !has("64") && !has("32") && !code.contains("check"), "{result}\n{code}");
    }
}

#[test]
fn a_name_with_two_types_keeps_the_lanes() {
    let greatest = "m = 0\nfor v in x:\n    m = __builtins__.max(m, v)\nreturn m";
    assert!(in_lanes(&optimised("(x: N * uint8) -> int64", greatest)).contains("u8 = max"));
    let clamped = "return exp(__builtins__.max(0, __builtins__.min(x, 1.0)) * 2)";
    let code = in_lanes(&optimised("(x: ... * float32) -> ... * float32", clamped));
    assert!(!code.contains("f64") && !code.contains("convert"), "{code}");
}

#[test]
fn a_while_that_may_not_end_stays() {
    let collatz = "n = x\nwhile n != 1:\n    n = n // 2 if n % 2 == 0 else 3 * n + 1\nreturn True";
    for body in [collatz, "while x > 0:\n    pass\nreturn True"] {
        assert!(optimised("(x: ... * int64) -> ... * bool", body).contains("while"), "{body}");
    }
}
