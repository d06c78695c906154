//! Random functions of a number, two vectors and a matrix. `derivatives/_checks.k` holds their forward mode to
//! differences, and their reverse mode to that.
//!
//! Whatever is stored is squashed, and conditions compare with odd constants, so a small step stays on one path.

use fastrand::Rng;

pub const CHECKS: &str = include_str!("../../derivatives/_checks.k");

/// In each form, `S`, `V` and `M` stand for a number, a vector and a matrix, `I` for an index and `C` for a condition.
#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "(S * S)", "(S - S)", "tanh(S)", "(S / (2 + S**2))", "sum(V)", "max(V)", "(V @ V)", "V[I]", "M[I, I]", "prod(V)",
    "(S if C else S)", "minimum(S, S)", "mean(M)", "sum(V[k] * M[k, I] for k in range(len(a)))", "abs(S + 0.123)",
    "sum(V[a > 0.137] ** 2)", "var(V)", "trace(M)", "sqrt(1 + sum(V ** 2))", "settled(V, S)", "sum(kept(V)[-2:])", "least(V)",
    "grad(lambda s: squash(S * s))(S)", "jvp(lambda a: S * a[1], (V,), (V,))[1]",
];
#[rustfmt::skip]
const VECTORS: &[&str] = &[
    "(V * V)", "(V + S)", "(V - V)", "exp(-V**2)", "(M @ V)", "(V @ M)", "sum(M, axis=0)", "min(M, axis=1)", "M[I]",
    "M[:, I]", "V[::-1]", "V[at]", "sort(V)", "cumsum(V)", "where(V > 0.137, V, V)", "roll(V, 1)", "diagonal(M)",
    "convolve(V, V[:3], 'same')", "array([sum(V[:k]) * S for k in range(len(a))])", "(V if C else V)",
    "cumprod(squash(V))", "concatenate([V[2:], V[:2]])", "(V * 1j * (V + 1j)).real", "einsum('ij,ij->j', M, M)",
    "linalg.solve(squash(M) + 9 * eye(len(a)), V)", "pad(diff(V), (0, 1))", "clip(V, -0.271, 0.137)", "bincount(at, V, len(a))[:len(a)]",
    "grad(lambda a: squash(V @ a))(V)", "vjp(lambda b: V * b, V)[1](V)[0]",
];
#[rustfmt::skip]
const MATRICES: &[&str] = &[
    "(M * M)", "(M + V)", "(M * V[:, None])", "M.T", "(M @ M)", "outer(V, V)", "squash(M + S)", "M[at]", "M[:, ::-1]",
    "M.reshape(-1)[::-1].reshape(m.shape)", "tril(M)", "diag(V)", "cumsum(M, axis=0)", "stack([V, V])[at % 2]",
];
const CONDITIONS: &[&str] = &["S > 0.137", "S < -0.271", "I % 2 == 0"];
#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "s = squash(S)", "a = squash(V)", "b = squash(V)", "m = squash(M)", "a[I] = squash(S)", "b[I] *= squash(S)", "m[I, I] += squash(S)",
    "m[I] = squash(V)", "m[:, I] *= squash(V)", "a[1:] = squash(V[:-1])", "b[1:-1] += squash(V[2:] - V[:-2])", "a, b = b, a",
    "a *= squash(V)", "m[...] = squash(M)", "b[at] = squash(V)", "add.at(a, at, squash(V))",
    "a[a > 0.137] *= squash(S)", "multiply(a, squash(V), out=b, where=a < -0.271)", "a[0], b[I] = b[I] * s, a[0]", "damp(m[I], S)",
    "a = m[I] * 1", "m = m.T",
];
const HELPERS: &str = "
def settled(v, s):
    while abs(s) > 0.137:
        s = squash(s * squash(v[1]))
    return s * v[0]


def kept(v):
    found = [v[0]]
    for x in v:
        if x > 0.137:
            found.append(x * found[-1])
    return array(found)


def least(v):
    best = None
    for x in v:
        if best is None or x < best:
            best = x
    return best


def damp(row, s):
    row *= squash(s)
";
const BLOCKS: &[&str] = &["if C:", "for I in range(len(a)):", "for I in range(at[1] % 3):", "while"];

pub fn program(seed: u64) -> String {
    let mut writer = Writer { rng: Rng::with_seed(seed), text: String::new(), indices: Vec::new() };
    writer.block(1);
    let Writer { mut rng, text: body, .. } = writer;
    // With few digits two would now and then tie, and `sort` has no derivative there.
    let mut numbers = |count| Vec::from_iter((0..count).map(|_| format!("{:.9}", 2.0 * rng.f64() - 1.0))).join(", ");
    let call = |n: usize| {
        let rows = Vec::from_iter((0..n).map(|_| format!("[{}]", numbers(n)))).join(", ");
        let at = Vec::from_iter((0..n).map(|k| ((k * k + 2) % n).to_string())).join(", ");
        format!(
            "# f({}, float64[{}], float64[{}], float64[{rows}], int64[{at}]) -> bool(True)\n",
            numbers(1),
            numbers(n),
            numbers(n)
        )
    };
    // One in four is itself a gradient.
    let function = match seed % 4 {
        3 => "grad(lambda s, a, b, m: sum(squash(g(s, a, b, m, at))), 3)",
        _ => "lambda s, a, b, m: g(s, a, b, m, at)",
    };
    format!(
        "{CHECKS}\n{HELPERS}\n\ndef g(s, a, b, m, at):\n    a, b, m = copy(a), copy(b), copy(m)\n{body}    return s * a + m @ b\n\n\n\
         kernel f(s: float64, a: N * float64, b: N * float64, m: N * N * float64, at: N * int64) -> bool:\n    \
         check({function}, s, a, b, m)\n    return True\n\n\n{}",
        [4, 9].map(call).concat()
    )
}

struct Writer {
    rng: Rng,
    text: String,
    indices: Vec<String>,
}

impl Writer {
    fn block(&mut self, depth: usize) {
        for _ in 0..self.rng.usize(1..=4 - depth) {
            if depth == 3 || self.rng.u8(..3) > 0 {
                let form = self.pick(STATEMENTS);
                self.line(depth, form);
                continue;
            }
            let (header, index) = (self.pick(BLOCKS), format!("i{depth}"));
            match header {
                "if C:" => self.line(depth, header),
                "while" => {
                    self.line(depth, &format!("{index} = 0"));
                    self.line(depth, &format!("while {index} < 2 and (C or {index} == 0):"));
                    self.line(depth + 1, &format!("{index} += 1"));
                }
                _ => self.line(depth, &header.replace('I', &index)),
            }
            let outer = self.indices.len();
            self.indices.extend((header != "if C:").then_some(index));
            if !self.indices.is_empty() && self.rng.u8(..4) == 0 {
                let exit = self.pick(&["if C: break", "if C: continue", "if C: return V + 0"]);
                self.line(depth + 1, exit);
            }
            self.block(depth + 1);
            self.indices.truncate(outer);
        }
    }

    fn line(&mut self, depth: usize, form: &str) {
        let line = self.expand(form, 2);
        self.text += &format!("{}{line}\n", "    ".repeat(depth));
    }

    fn expand(&mut self, form: &str, depth: u32) -> String {
        let part = |letter: char| {
            let (leaves, forms): (&[&str], _) = match letter {
                'S' => (&["s"], NUMBERS),
                'V' => (&["a", "b"], VECTORS),
                'M' => (&["m"], MATRICES),
                'C' => (&["s > 0.137"], CONDITIONS),
                'I' if !self.indices.is_empty() && self.rng.bool() => {
                    return self.indices[self.rng.usize(..self.indices.len())].clone();
                }
                'I' => (&["0", "2", "at[0]"], &[][..]),
                _ => return letter.into(),
            };
            if depth == 0 || forms.is_empty() || self.rng.u8(..3) == 0 {
                return self.pick(leaves).into();
            }
            let form = self.pick(forms);
            self.expand(form, depth - 1)
        };
        form.chars().map(part).collect()
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }
}
