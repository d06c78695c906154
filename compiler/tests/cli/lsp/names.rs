//! Definitions, references, renaming, completion and symbols.

use serde_json::{Value, json};

use super::client::Client;

const COMMON: &str = "K = 2\ndef scale(a, by=K):\n    return a * by\n";
const OTHER: &str = "from ..common import scale as grow\nB = grow(1, by=3)\n";
const MAIN: &str = "import common\nimport numpy as np\nfrom common import scale, K\n\
                    kernel f[T: float](x: ... * N * T, half: K * T) -> ... * (N - 1) * T:\n    \
                    i = [scale(x, by=2) for x in x]\n    twice = lambda x, i=i: x + i\n    \
                    return np.abs(common.scale(twice(x)[1:])) + sum(half)\n";

fn project() -> Client {
    let mut client = Client::new();
    client.shell.run("mkdir 'sub é'");
    client.shell.write("common.k", COMMON);
    client.shell.write("sub é/other.k", OTHER);
    assert_eq!(client.set("k.k", MAIN), [""; 0]);
    client
}

fn rename(client: &mut Client, place: &str, name: &str) -> Result<Vec<String>, String> {
    let edit = client.at("rename", "k.k", place, json!({"newName": name}))?;
    Ok(client.edited(&edit).into_values().collect())
}

#[test]
fn definitions_and_references_cross_imports() {
    let mut client = project();
    for (place, expected) in [
        ("[sca|le(", "common.k:2:scale"),
        ("common.scale|(", "common.k:2:scale"),
        ("|by=2", "common.k:2:by"),
        ("half: |K", "common.k:1:K"),
        ("from |common", "common.k:1:"),
        ("(|N - 1)", "k.k:4:N"),
        ("scale(|x, by", "k.k:5:x"),
        ("in |x]", "k.k:4:x"),
        ("i=|i", "k.k:5:i"),
        ("x + |i", "k.k:6:i"),
        ("|sum", ""),
    ] {
        let found = client.at("definition", "k.k", place, json!({})).unwrap();
        assert_eq!(client.locations(&found).concat(), expected, "{place}");
    }
    let found = client.at("references", "k.k", "[|scale", json!({"context": {"includeDeclaration": false}})).unwrap();
    let elsewhere = ["1:scale", "1:grow", "2:grow"].map(|place| format!("sub é/other.k:{place}"));
    assert_eq!(client.locations(&found), [["3", "5", "7"].map(|line| format!("k.k:{line}:scale")), elsewhere].concat());
}

#[test]
fn renaming_changes_every_use_and_nothing_else() {
    let mut client = project();
    for (place, old) in [("[|scale", "scale"), ("|by=2", "by")] {
        assert_eq!(rename(&mut client, place, "z").unwrap(), [COMMON, MAIN, OTHER].map(|text| text.replace(old, "z")));
    }
    let renamed = MAIN.replace("(x: ", "(z: ").replace("in x]", "in z]").replace("twice(x)", "twice(z)");
    assert_eq!(rename(&mut client, "in |x]", "z").unwrap(), [renamed]);
    assert_eq!(rename(&mut client, "* |N", "M").unwrap(), [MAIN.replace('N', "M")]);
    let broken = "kernel f[T: half](half: T) -> T:\n    y = (half +\n    return half\n";
    client.set("k.k", broken);
    assert_eq!(rename(&mut client, "(|half +", "z").unwrap(), [broken.replace("half", "z").replace("T: z", "T: half")]);
}

#[test]
fn renaming_never_changes_a_meaning() {
    let mut client = project();
    for (place, name, reason) in [
        ("|half:", "sum", "`sum` already has a meaning"),
        ("|half:", "x", "`x` already has a meaning"),
        ("[|scale", "K", "`K` already has a meaning"),
        ("[|scale", "twice", "`twice` already has a meaning"),
        ("|half:", "for", "`for` is not a name"),
        ("|half:", "a b", "`a b` is not a name"),
        ("|half:", "", "`` is not a name"),
        ("|sum", "total", "it is built in"),
    ] {
        let refusal = rename(&mut client, place, name).unwrap_err();
        assert!(refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn completion_knows_its_place() {
    let mut client = project();
    for (typed, present, absent) in [
        ("    y = su", "half twice N T scale np sum float32 for", "a by kernel"),
        ("    y = exp(", "half exp", "kernel"),
        ("    y = x.", "shape T sum", "exp half"),
        ("    y = np.s", "sum sqrt float32", "half for"),
        ("    y = common.", "scale K", "sum"),
        ("    y = 1  # s", "", "sum"),
        ("    y = 1.", "", "shape"),
        ("from common import s", "scale K", "sum"),
        ("kernel g[U: ", "signed int8", "sum inout"),
        ("kernel g(a: M * ", "M float32 inout", "sum signed"),
        ("k", "kernel def", "sum"),
    ] {
        client.set("k.k", &format!("{MAIN}{typed}\n\n"));
        let items = client.at("completion", "k.k", &format!("{typed}|\n\n"), json!({})).unwrap();
        let has = |name: &str| items.as_array().unwrap().iter().any(|item| item["label"] == name);
        assert!(present.split_whitespace().all(has) && !absent.split_whitespace().any(has), "{typed}: {items}");
    }
}

#[test]
fn symbols_include_what_does_not_parse() {
    let mut client = project();
    client.set("k.k", "A = 1\n@contract\nkernel f(x: int8 ->:\n    return x\n\n# end\ndef g(): pass");
    let show = |client: &Client, symbols: Value| {
        client.locations(&symbols.as_array().unwrap().iter().map(|symbol| symbol["location"].clone()).collect())
    };
    let symbols = client.at("documentSymbol", "k.k", "|A", json!({})).unwrap();
    let kernel = "k.k:2:@contract\nkernel f(x: int8 ->:\n    return x";
    assert_eq!(show(&client, symbols), ["k.k:1:A = 1", kernel, "k.k:7:def g(): pass"]);
    let symbols = client.ask("workspace/symbol", json!({"query": "Scle"})).unwrap();
    assert_eq!(show(&client, symbols), ["common.k:2:def scale(a, by=K):\n    return a * by"]);
}
