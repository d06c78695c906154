//! Diagnostics and their fixes.

use serde_json::json;

use super::client::Client;

/// The place of each.
fn places(diagnostics: Vec<String>) -> Vec<String> {
    diagnostics.iter().map(|it| it.split(": ").next().unwrap().into()).collect()
}

#[test]
fn they_follow_edits_of_a_kernel_and_of_what_it_uses() {
    let mut client = Client::new();
    let text = "kernel f(a: uint8) -> uint8:\n    return (a + a) // 2\n";
    assert_eq!(places(client.set("k.k", text)), ["2:a + a"]);
    assert_eq!(places(client.set("k.k", &format!("# é\nA = 1\n{text}"))), ["4:a + a"]);
    let text = "def first(x):\n    return x[K]\nK = 1\nkernel f(x: 2 * int8) -> int8:\n    return first(x)\n";
    assert_eq!(client.set("k.k", text), [""; 0]);
    assert!(client.set("k.k", &text.replace("K = 1", "K = 2"))[0].contains("index 2 is out of bounds for size 2"));
    let text = "kernel f(x: int8) -> int8:\n    return abs(x)\n";
    assert_eq!(client.set("k.k", text), [""; 0]);
    assert_eq!(client.set("k.k", &format!("{text}def abs(x):\n    return 0.5\n")).len(), 1);
    client.tell("textDocument/didClose", json!({"textDocument": {"uri": client.uri("k.k")}}));
    assert_eq!(client.diagnostics("k.k"), [""; 0]);
}

#[test]
fn a_syntax_error_hides_only_what_may_follow_from_it() {
    let mut client = Client::new();
    let text = "def broken(a:\n    return a\nkernel f(x: int8) -> int8:\n    y = x +\n    return y\n\
                kernel g(x: int8) -> int8:\n    return broken(x) + z\n";
    assert_eq!(places(client.set("k.k", text)), ["1:(", "4:", "7:z"]);
}

#[test]
fn an_imported_file_counts_as_the_editor_has_it() {
    let mut client = Client::new();
    client.shell.write("common.k", "def twice(a):\n    return a + a\n");
    let text = "from common import twice\nkernel g(a: int32) -> int32:\n    return twice(a)\n";
    assert_eq!(client.set("k.k", text), [""; 0]);
    client.set("common.k", "def twice(a):\n    return a[0]\n");
    let found = client.diagnostics("k.k");
    assert!(found[0].starts_with("3:twice(a): ") && found[0].contains("common.k:2"), "{found:?}");
    client.set("common.k", "def twice(a:\n");
    assert_eq!(places(client.diagnostics("k.k")), ["1:common"]);
}

#[test]
fn the_help_is_a_quick_fix() {
    let mut client = Client::new();
    let kernel =
        |line: &str| format!("kernel f(x: N * float32, out: inout N * int8) -> int8:\n    {line}\n    return 0\n");
    for (wrong, right) in [
        ("y = sqrtt(x)", "y = sqrt(x)"),
        ("y = x.shap", "y = x.shape"),
        ("y = (lambda scale: 1)(scael=x)", "y = (lambda scale: 1)(scale=x)"),
        ("retrun x", "return x"),
        ("y = x × 2", "y = x * 2"),
        ("y = 1.5f", "y = 1.5"),
        ("if N = 1: pass", "if N == 1: pass"),
        ("while N  # why\n        pass", "while N:  # why\n        pass"),
        ("if N: pass\n    else if N: pass", "if N: pass\n    elif N: pass"),
        ("out[0] = x[0] * 2", "out[0] = int8(x[0] * 2)"),
        ("return x[0] * 2", "return int8(x[0] * 2)"),
        ("return x[0]", "return int8(x[0])"),
        ("out += x", "out += x"),
        ("out[0] = 1j", "out[0] = 1j"),
    ] {
        assert_eq!(client.set("k.k", &kernel(wrong)).len(), 1, "{wrong}");
        let place = format!("|{}", wrong.rsplit("pass\n    ").next().unwrap());
        let actions = client.at("codeAction", "k.k", &place, json!({"context": {"diagnostics": []}})).unwrap();
        let fixed = actions.get(0).map_or(kernel(wrong), |action| client.edited(&action["edit"])["k.k"].clone());
        assert_eq!(fixed, kernel(right));
    }
}
