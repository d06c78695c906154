//! Types, shapes and documentation.

use serde_json::json;

use super::client::Client;

fn hover(client: &mut Client, name: &str, place: &str) -> String {
    let hover = client.at("hover", name, place, json!({})).unwrap();
    hover["contents"]["value"].as_str().unwrap_or_default().replace("```kernelc\n", "").replacen("\n```", "", 1)
}

#[test]
fn sizes_go_by_their_names() {
    let mut client = Client::new();
    let cases = [
        ("x", "N * float32"),
        ("exp(x) + x[0]", "N * float32"),
        ("x[1:] - x[:-1]", "(N - 1) * float32"),
        ("x[k : k + K] * w", "K * float32"),
        ("x[k + 1 :]", "(N - k - 1) * float32"),
        ("x[::2]", "((N + 1) // 2) * float32"),
        ("x[::-1], x[-3:], w[K - 2 :: -1]", "(N * float32, 3 * float32, (K - 1) * float32)"),
        ("x[:, None] * w", "N * K * float32"),
        ("m.T", "3 * M * uint8"),
        ("m[:, :9] > 0", "M * 3 * bool"),
        ("sum(m, axis=0)", "3 * uint64"),
        ("m @ m.T", "M * M * uint8"),
        ("x[m]", "M * 3 * float32"),
        ("[x[i] for i in range(N - K + 1)]", "(N - K + 1) * float32"),
        ("zeros((2 * N, M * K), int8)", "(2 * N) * (K * M) * int8"),
        ("zeros(m[0, 0], int8)", "_ * int8"),
        ("cumsum(m)", "(3 * M) * uint64"),
        ("sort(w)", "K * float32"),
        ("tail(x), tail(w)", "((N - 1) * float32, (K - 1) * float32)"),
        ("x if k else x * 2", "N * float32"),
        ("x if k else w", "_ * float32"),
        ("TABLE", "2 * 2 * float"),
        ("-1 if k else m[0, 0]", "int | uint8"),
        ("2**4", "int = 16"),
        ("N / 2", "float"),
    ];
    let shown = cases.map(|(expression, _)| {
        let text = "TABLE = [[1.0, 2.0], [3.0, 4.0]]\ndef tail(a):\n    return a[1:]\n\
                    kernel f(x: ... * N * float32, w: K * float32, m: M * 3 * uint8, k: int64) -> ... * int8:\n";
        client.set("k.k", &format!("{text}    y = {expression}\n    return 0\n"));
        (expression, hover(&mut client, "k.k", "|y = "))
    });
    assert_eq!(shown, cases.map(|(expression, kind)| (expression, format!("y: {kind}"))));
}

#[test]
fn any_expression_has_its_type_beside_errors() {
    let mut client = Client::new();
    let text = "K = 3\ndef scale(a, by):\n    \"\"\"Scale ```it```.\"\"\"\n    return a * by\n\n\
                kernel f[T: float](x: inout ... * N * T, w: K * int8) -> ... * T:\n    bad = (1 +\n    pass\n    \
                total, rest = 0, w\n    for v in x:  # each\n        total = scale(total, by=2) + v\n        rest = rest[1:]\n    \
                e = w - max(w) + nothing\n    return total\n";
    client.set("k.k", text);
    for (place, expected) in [
        ("w |- max", "w - max(w): 3 * int8"),
        ("for |v", "v: float32  # T = float32\nv: float64  # T = float64"),
        ("return |total", "total: int | float32  # T = float32\ntotal: int | float64  # T = float64"),
        ("|rest[1:]", "rest: _ * int8"),
        ("|by=2", "by: int = 2"),
        ("a * |by", "by: int = 2"),
        ("(|a, by", "a: int | float32  # in f T = float32\na: int | float64  # in f T = float64"),
        ("def |scale", "def scale(a, by)\n\n````text\nScale ```it```.\n````"),
        ("|x: inout", "x: inout ... * N * T"),
        ("* |N", "N: int  # a core dimension"),
        ("N * |T", "T: float"),
        ("T: |float", "float32 | float64"),
        ("w: |K", "K: int = 3"),
        ("|nothing", ""),
        ("# |each", ""),
    ] {
        assert_eq!(hover(&mut client, "k.k", place), expected, "{place}");
    }
    let max = kernelc::Builtin::find("max").unwrap();
    assert_eq!(hover(&mut client, "k.k", "m|ax(w)"), format!("{}\nmax(w): int8\n\n{}", max.signature(), max.doc()));
}

#[test]
fn a_helper_has_the_types_that_an_importer_gives_it() {
    let mut client = Client::new();
    client.shell.write("k.k", "import common\nkernel f(x: N * int8) -> int8:\n    return common.last(x)\n");
    client.set("common.k", "def last(a):\n    return a[-1]\n");
    assert_eq!(hover(&mut client, "common.k", "|a[-1]"), "a: N * int8");
}
