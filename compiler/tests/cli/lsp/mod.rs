//! `kernelc lsp`, through the protocol and through Neovim.

mod client;
mod diagnostics;
mod hover;
mod names;

use std::fs;

use serde_json::{Value, json};

use self::client::{Client, applied};
use crate::shell::{Shell, repository};

#[test]
fn neovim_works_with_the_manuals_set_up() {
    let shell = Shell::new();
    if shell.has("nvim --clean --headless '+if !has(\"nvim-0.11\") | cquit | endif' +quit") {
        let manual = fs::read_to_string(repository().join("docs/editors.md")).unwrap();
        shell.write("init.lua", manual.split("```lua\n").nth(1).unwrap().split("```").next().unwrap());
        shell.write("session.lua", include_str!("session.lua"));
        shell.ends(0, "XDG_STATE_HOME=. nvim --clean --headless -u init.lua -l session.lua");
    }
}

#[test]
fn a_bad_request_is_refused_and_the_session_goes_on() {
    let mut client = Client::new();
    assert_eq!(client.ask("no/such", json!({})), Err("kernelc does not answer `no/such`".into()));
    assert!(client.ask("textDocument/hover", json!({"position": 1})).is_err());
    client.tell("textDocument/didOpen", json!([]));
    let far = |name| json!({"textDocument": {"uri": client.uri(name)}, "position": {"line": 900, "character": 900}});
    let (missing, present) = (far("missing.k"), far("kernels.k"));
    assert!(client.ask("textDocument/hover", missing).unwrap_err().contains("cannot read"));
    assert_eq!(client.ask("textDocument/hover", present), Ok(Value::Null));
    assert_eq!(client.ask("shutdown", Value::Null), Ok(Value::Null));
    assert_eq!(client.exit(), Some(0));
    assert_eq!(Client::new().exit(), Some(1));
}

#[test]
fn columns_count_utf16_units() {
    let mut client = Client::new();
    let text = "\u{feff}A = ('😀é', 𐐀)\r\nB = 1\r\n";
    assert!(client.set("an é.k", text)[0].starts_with("1:𐐀: there is nothing named"));
    let range = json!({"start": {"line": 0, "character": 13}, "end": {"line": 0, "character": 15}});
    let document = json!({"uri": client.uri("an é.k"), "version": 100});
    client.tell(
        "textDocument/didChange",
        json!({"textDocument": document, "contentChanges": [{"range": range, "text": "B"}]}),
    );
    assert_eq!(client.diagnostics("an é.k"), [""; 0]);
}

#[test]
fn formatting_leaves_a_file_with_an_error() {
    let mut client = Client::new();
    let options = json!({"options": {"tabSize": 8, "insertSpaces": false}});
    client.set("k.k", "A=1\r\nB  = '😀'");
    let edits = client.at("formatting", "k.k", "|A", options.clone()).unwrap();
    assert_eq!(applied(client.text("k.k"), &edits), "A = 1\r\nB = \"😀\"\r\n");
    client.set("k.k", "A=(1");
    assert_eq!(client.at("formatting", "k.k", "|A", options), Ok(Value::Null));
}

#[test]
fn hints_say_what_became_of_each_loop() {
    let mut client = Client::new();
    let mut hints = |text: &str| {
        client.set("k.k", text);
        let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}});
        let hints =
            client.ask("textDocument/inlayHint", json!({"textDocument": {"uri": client.uri("k.k")}, "range": range}));
        let show = |hint: &Value| {
            let line = text.lines().nth(hint["position"]["line"].as_u64().unwrap() as usize).unwrap();
            assert_eq!(hint["position"]["character"], line.len());
            format!("{}  {}\n", line.trim(), hint["label"].as_str().unwrap())
        };
        hints.unwrap().as_array().unwrap().iter().map(show).collect::<String>()
    };
    let text = "kernel f[T: int8 | float](x: N * T) -> N * T:\n    return x + x\n\
                kernel g(x: N * float64) -> float64:\n    y = 0.0\n    for v in x:\n        y = y * y + v\n    return y\n";
    let shown = hints(text);
    assert!(
        shown.contains("return x + x  lanes: ") && shown.contains("for v in x:  not vectorised, because"),
        "{shown}"
    );
    assert_eq!(hints(&format!("kernel h(x: int8 ->\n# moved\n{text}")), shown);
    assert!(!hints(&text.replace("y + v", "y + w")).contains("for v in x"));
}

/// Typing a file passes through every start of it, and none may bring out a bug.
#[test]
fn a_file_can_be_typed() {
    let text = "from shapes import *\nimport numpy as np\nK = [1, 2]\n\ndef g(v, k=2):\n    f = lambda a: a * k\n    return f(v[1:]), \
                \"é\"\n\n@contract\nkernel f[T: float](x: inout ... * N * T) -> ... * T:\n    for i in range(N):\n        \
                x[i] += np.sum(g(x, k=K[0])[0])\n    return sum(v for v in x if v > 0)\n";
    let mut client = Client::new();
    for (end, _) in text.char_indices() {
        let typed = format!("{}§", &text[..end]);
        let reports = [client.set("k.k", &typed[..end]), client.set("k.k", &typed)].concat();
        assert!(!reports.concat().contains("bug"), "{typed}");
        for method in ["hover", "completion", "definition", "documentSymbol"] {
            client.at(method, "k.k", "|§", json!({})).expect(&typed);
        }
    }
}
