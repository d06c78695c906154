//! Random nests of the kinds that have schedules of their own: contractions, sums down columns, pipelines of stencils,
//! updates in place, arrays built in steps or passes, periodic indices, scatters, small arrays, borders, recurrences,
//! stacked planes, short tables and lists of neighbours. Each is spelled in one of the ways that people write it.

use fastrand::Rng;

struct Nest {
    rng: Rng,
    dtype: &'static str,
}

pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let dtype = rng.choice(["float32", "float32", "float64", "int32", "int16", "uint8"]).expect("not empty");
    let mut nest = Nest { rng, dtype };
    let (result, body) = [
        Nest::contraction,
        Nest::columns,
        Nest::stencils,
        Nest::scatter,
        Nest::small_array,
        Nest::borders,
        Nest::recurrence,
        Nest::in_place,
        Nest::steps,
        Nest::phases,
        Nest::passes,
        Nest::planes,
        Nest::lookups,
        Nest::neighbours,
    ][seed as usize % 14](&mut nest);
    let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
    let parameters = "a: ... * M * K * T, b: K * N * T, c: ... * M * N * T";
    let mut text = format!("kernel f({parameters}) -> ... * {result}:\n{body}\n").replace(" T", &format!(" {dtype}"));
    for (seed, longest) in [3, 12, 12, 40].into_iter().enumerate() {
        let [m, k, n] = [0; 3].map(|_| nest.rng.usize(longest / 3 - 1..=longest));
        let k = if seed == 2 && nest.rng.bool() { 270 + k } else { k };
        text += &format!("# f agrees: outer={} M={m} K={k} N={n} seed={seed}\n", nest.rng.usize(1..=2));
    }
    text
}

impl Nest {
    fn pick(&mut self, options: &[&str]) -> String {
        options[self.rng.usize(..options.len())].to_string()
    }

    /// An expression of `x` that keeps its dtype. Products of such floats are exact, with FMA or without.
    fn operand(&mut self, x: &str) -> String {
        let x = self.pick(&["$", "$", "($ * $)", "maximum($, 1)", "where($ > 2, $, 1)"]).replace('$', x);
        if self.dtype.starts_with("float") { format!("( T(float16({x})))") } else { x }
    }

    fn term(&mut self, x: &str, y: &str) -> String {
        let (x, y) = (self.operand(x), self.operand(y));
        self.pick(&["$ * @", "$ * @", "($ - @) * ($ - @)", "minimum($, @)"]).replace('$', &x).replace('@', &y)
    }

    fn contraction(&mut self) -> (&'static str, String) {
        let (a, b, term) = (self.operand("a"), self.operand("b"), self.term("a[i, k]", "b[k, j]"));
        let start = self.pick(&["zeros((M, N), T)", "copy(c)"]);
        let total = match self.rng.u8(..9) {
            0 => format!("t = {a} @ {b}"),
            6 => format!("t = T(int32(int16({a})) @ int32(uint8({b})))"),
            1 => format!("t = ({b}.T @ {a}.T).T + {a}[:, 1:] @ {b}[1:]"),
            2 => format!("t = T([[sum({}) for j in range(N)] for i in range(M)])", self.term("a[i]", "b[:, j]")),
            3 => format!(
                "t = T([[sum({term} for n in range(min(K, 3)) for k in range(n, K, 3)) for j in range(N)] for i in range(M)])"
            ),
            4 => {
                let term = term.replace("a[i, k]", "a[i, k + n]");
                format!(
                    "t = T([[sum({term} for n in range(2) for k in range(K - 1)) for j in range(N)] for i in range(M)])"
                )
            }
            5 => format!(
                "t = {start}\nfor i in range(M):\n    for j in range(N):\n        s, most = c[i, j], T(0)\n        for k in range(K):\n            s += {term}\n            most = max(most, b[k, j])\n        t[i, j] = s + most"
            ),
            _ => {
                let mut loops = ["i in range(M)", "j in range(N)", "k in range(K)"];
                self.rng.shuffle(&mut loops);
                let [x, y, z] = loops;
                let first = if x.starts_with('i') { self.pick(&["", "    t[i] *= 2\n"]) } else { String::new() };
                format!("t = {start}\nfor {x}:\n{first}    for {y}:\n        for {z}:\n            t[i, j] += {term}")
            }
        };
        let result = self.pick(&["t", "maximum(t + c, 0)", "t - T(sum(t, axis=1))[:, None]", "t * t"]);
        ("M * N * T", format!("{total}\nreturn {result}"))
    }

    fn columns(&mut self) -> (&'static str, String) {
        let b = self.operand("b");
        let body = match self.rng.u8(..5) {
            0 => format!("return T(sum({b}, axis=0)) + T(sum(c, axis=0))"),
            1 => format!("return {} @ {b} if M > 0 else zeros(N, T)", self.operand("a[0]")),
            2 => format!("return max({b}, axis=0) if K > 0 else zeros(N, T)"),
            3 => format!("return T([sum({b}[:, j]) for j in range(N)])"),
            _ => {
                format!("t = ones(N, T)\nfor k in range(K):\n    t {} {b}[k]\nreturn t", self.pick(&["+=", "-=", "*="]))
            }
        };
        ("N * T", body)
    }

    fn stencils(&mut self) -> (&'static str, String) {
        let mut body = "s0 = c + 1\n".to_string();
        let stages = self.rng.usize(1..=3);
        for n in 1..=stages {
            let [rows, columns] = [0; 2].map(|_| self.rng.usize(..3));
            let part = |rng: &mut Rng| {
                let [i, j] = [rows, columns].map(|margin| rng.usize(..=margin));
                let stop = |start: usize, margin: usize| {
                    if start == margin { String::new() } else { format!("-{}", margin - start) }
                };
                format!("s{}[{i}:{}, {j}:{}]", n - 1, stop(i, rows), stop(j, columns))
            };
            let [x, y, z] = [0; 3].map(|_| part(&mut self.rng));
            body += &format!("s{n} = {x} * {y} + maximum({z}, {x}) * 3 - {z} * {y}\n");
            if self.rng.u8(..4) == 0 {
                body += &format!("s{n} = s{n} - T(sum(s{n}, axis=1))[:, None]\n");
            }
        }
        ("M * N * T", format!("{body}t = copy(c)\nh, w = s{stages}.shape\nt[:h, :w] = s{stages}\nreturn t"))
    }

    fn in_place(&mut self) -> (&'static str, String) {
        let mut part = |of: &[&str]| {
            let [rows, columns] = [["3:", "2:-1", "1:-2", ":-3"], ["1:", "1:", ":-1", ":-1"]].map(|it| self.pick(&it));
            format!("{}[{rows}, {columns}]", self.pick(of))
        };
        let (target, [x, y, z]) = (part(&["t"]), [0; 3].map(|_| part(&["t", "t", "old", "c"])));
        let (old, between) = (self.pick(&["copy(t)", "t + c"]), self.pick(&["", "", "", "    t[:1] += 1\n"]));
        let update = format!("{target} = maximum({x}, {y}) - {z}");
        let [low, high] = [["j", "j", "j + 1"], ["j + N // 2", "j + N // 2 - 1", "N - 1 - j"]].map(|it| self.pick(&it));
        let [low, high] = [low, high].map(|at| format!("t[0, {at}]"));
        let butterflies =
            format!("for j in range(min(M, 1) * (N // 2)):\n        {low}, {high} = {low} + {high}, {low} - {high}");
        let update = self.pick(&[
            &update,
            &update,
            "t = roll(old, 1, 0) - t",
            &butterflies,
            "t, old = old[::-1] + t, t\n    t = t - old[:, ::-1]",
        ]);
        let step = format!("    old = {old}\n{between}    {update}");
        ("M * N * T", format!("t = copy(c)\nfor k in range(min(K, 3)):\n{step}\nreturn t"))
    }

    fn steps(&mut self) -> (&'static str, String) {
        let mut body =
            format!("if N < 3:\n    return c\nt = zeros((M, {}), T)\nu = t + 1\n", self.pick(&["3", "3", "N"]));
        for _ in 0..self.rng.usize(2..6) {
            let mut column = |of: &[&str]| {
                format!("{}[{}, {}]", self.pick(of), self.pick(&[":", ":", ":", "::-1"]), self.rng.u8(..3))
            };
            let (target, x, y) = (column(&["t", "u"]), column(&["t", "u", "c"]), column(&["t", "u", "c"]));
            let step = format!("{target} = {x} * 2 + {y}");
            body += &self.pick(&[&step, &step, &step, "t += u", "u = t * u", "u[:] = t - c[:, :1]", "t[0] = 1"]);
            body += "\n";
        }
        ("M * N * T", format!("{body}return c + T(sum(t - u, axis=1))[:, None]"))
    }

    fn phases(&mut self) -> (&'static str, String) {
        let mut read = || {
            let part = self.pick(&["j // 2", "j >> 1", "(j + 1) // 2", "j % 2", "j & 3", "j // 3", "(j - 1) % 3", "j"]);
            self.pick(&["c[i, min($, N - 1)]", "c[i // 2, j // 2] * T($ % 5)", "c[i, $] if $ < N else c[i, j]"])
                .replace('$', &part)
        };
        let (x, y, fields) = (read(), read(), self.rng.u8(1..=4));
        let fill = format!("t[i, j, k] = T({x}) - T({y}) * T(k)");
        let nest = format!(
            "for i in range(M):\n    for j in range(N):\n        for k in range({fields}):\n            {fill}"
        );
        ("M * N * T", format!("t = empty((M, N, {fields}), T)\n{nest}\nreturn T(sum(t, axis=2))"))
    }

    fn passes(&mut self) -> (&'static str, String) {
        let mut body = format!("t = copy(c)\nfor k in range({}):\n", self.rng.u8(2..6));
        for _ in 0..self.rng.usize(1..3) {
            let term = self.pick(&["roll($, k, 0)", "roll($, -k, 1)", "roll($, 9 * k, 1)", "$ * T(k)", "$[::-1]"]);
            let term = term.replace('$', &self.pick(&["c", "c", "t"]));
            let step =
                ["t += $", "t = maximum(t, $)", "t[k:] -= ($)[k:]", "t[:] = $", "t = copy($) if k % 2 else t - c"];
            body += &format!("    {}\n", self.pick(&step).replace('$', &term));
        }
        ("M * N * T", body + "return t")
    }

    fn planes(&mut self) -> (&'static str, String) {
        let planes = Vec::from_iter((0..self.rng.usize(2..5)).map(|_| self.term("c", "c[::-1]")));
        let (axis, count) = (self.rng.usize(..2), planes.len());
        let change = self.pick(&["", "", "s[1] += s[0]\n", "s[0, :, 1:] = 1\n", "s[K % 2] = 0\n"]);
        let used = self.pick(&["s * s[::-1] + s", "s - roll(s, 1, 2)", "pad(s, 1)[1:-1, :-2, 2:] + s"]);
        let stack = format!("moveaxis(stack(({}), {axis}), {axis}, 0)", planes.join(", "));
        ("M * N * T", format!("s = {stack}\n{change}t = empty(({count}, M, N), T)\nt[:] = {used}\nreturn t[0] - t[-1]"))
    }

    fn lookups(&mut self) -> (&'static str, String) {
        let (length, scale) = (self.rng.choice([3, 8, 13, 16, 33, 200, 255]).expect("not empty"), self.rng.u32(..4));
        let table = format!("T(arange({length}) ** {scale} % 1001 - {})", self.rng.u8(..2));
        let index = self.pick(&["uint8(int32($)) % @", "(int32($) & 1) + 1", "clip(int32($), 0, @ - 1)"]);
        let index = index.replace('$', "c[i, j]").replace('@', &length.to_string());
        let entry = self.pick(&["t[$]", "t[$] if c[i, j] > 1 else c[i, j]", "t[$] - t[@ - 1 - $]"]);
        let entry = entry.replace('$', &format!("({index})")).replace('@', &length.to_string());
        ("M * N * T", format!("t = {table}\nreturn [[{entry} for j in range(N)] for i in range(M)]"))
    }

    fn neighbours(&mut self) -> (&'static str, String) {
        let near = self.pick(&["c[i, p]", "c[i, p + 1] - c[i, p]", "c[p % M, 0] + c[p % M, 1]"]);
        let costly = " T(float16(sqrt(abs(float32(b[k, 0]))) / 3 / (1 + sqrt(float32(k)))))";
        let (term, test) =
            (self.term(&format!("({near})"), "weight"), self.pick(&["p < N - 1", "p < N - 1 and k % 3"]));
        let (place, turns) =
            (self.pick(&["i, j", "i, j", "i, 0", "i, min(j, 1)"]), self.pick(&["K", "K", "min(K, j)"]));
        let body = format!(
            "t = copy(c)
for i in range(M):
    for j in range(N):
        for k in range({turns}):
            p, weight = (int32(c[i, j]) + int32(k)) & 15, {costly}
            if {test}:
                t[{place}] += {term}
return t"
        );
        ("M * N * T", body)
    }

    fn scatter(&mut self) -> (&'static str, String) {
        let bin = "(int32(c[i, j]) & 7) * (1 + j % 2)";
        let update = self.pick(&["t[$] += 1", "t[$] += c[i, j]", "t[$] = max(t[$], c[i, j])"]).replace('$', bin);
        let update = if self.rng.bool() { format!("if c[i, j] > 1:\n            {update}") } else { update };
        ("16 * T", format!("t = ones(16, T)\nfor i in range(M):\n    for j in range(N):\n        {update}\nreturn t"))
    }

    fn borders(&mut self) -> (&'static str, String) {
        let mut read = || {
            let at = self.pick(&["j - 1", "j + 2", "j + K - 3", "N - j", "j + i", "2 - j", "j - k", "j + k - 1"]);
            let forms = [
                "c[i, clip($, 0, N - 1)]",
                "c[i, ($) % N]",
                "(c[i, $] if 0 <= $ < N else T(1))",
                "(c[i, j] if $ == 0 or j == N - 1 or $ > 4 else c[i, 0])",
                "( T(2) if $ < 0 or $ >= N else c[i, $])",
            ];
            self.pick(&forms).replace('$', &at)
        };
        let (x, y) = (read(), read());
        let taps = self.pick(&["3", "K"]);
        let body = match self.rng.u8(..3) {
            0 => format!("return T([[sum({x} * {y} for k in range({taps})) for j in range(N)] for i in range(M)])"),
            1 => format!("k = 1\nreturn [[{x} - {y} for j in range(N)] for i in range(M)]"),
            _ => "p = c[:, :, None] * T([1, 2, 3])\nq = copy(p)\nq[:, 1:] += p[:, :-1]\nq[:, :, 0] += c.T.T\nreturn T(sum(q, axis=2))".into(),
        };
        ("M * N * T", body)
    }

    fn recurrence(&mut self) -> (&'static str, String) {
        let others = ["t[i, j - 1]", "t[i - 1, j]", "t[i - 1, j - 1]", "t[i - 1, N - j]", "t[i, 1]", "t[i, N - 1]"];
        let mut near = || self.pick(&[&others[..], &["t[i, j]", "t[i, 0]", "c[i, j]"]].concat());
        let (x, y, z) = (near(), near(), near());
        let value = self
            .pick(&["min($, @, #)", "max($, max(@, #)) - c[i, j]", "$ + @ + #"])
            .replace('$', &x)
            .replace('@', &y)
            .replace('#', &z);
        let target = self.pick(&["t[i, j]", "t[i, j]", "t[i, 0]", "t[0, j]"]);
        (
            "M * N * T",
            format!(
                "t = copy(c)\nfor i in range(1, M):\n    for j in range(1, N):\n        {target} = {value}\nreturn t"
            ),
        )
    }

    fn small_array(&mut self) -> (&'static str, String) {
        let (n, rounds) =
            (self.rng.usize(2..10), self.pick(&["for k in range(K):", "if K > 1:", "while v[0] < 0 and v[1] > 9:"]));
        let body = format!(
            "t = empty((M, N), T)
for i in range(M):
    for j in range(N):
        v = [c[i, j] * T(p) for p in range({n})]
        {rounds}
            for p in range({n} - 1):
                v[p], v[p + 1] = max(v[p], v[p + 1]), min(v[p], v[p + 1]) + 1
            v[0] = abs(v[0]) if v[0] > -99 else T(0)
        t[i, j] = v[{}]
return t",
            self.rng.usize(..n)
        );
        ("M * N * T", body)
    }
}
