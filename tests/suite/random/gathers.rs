//! Random nests that read a vector and a matrix at sums of their indices. Reverse mode adds to those elements, and has
//! many ways to turn that into sums. A third of the functions are gradients, so that second derivatives are checked too.

use fastrand::Rng;

use super::derivatives::CHECKS;

/// No loop goes past `N`, which is at most 5, so this many times `N` elements are room for every index.
const ROOM: usize = 6;

pub fn program(seed: u64) -> String {
    let mut writer = Writer { rng: Rng::with_seed(seed), indices: Vec::new() };
    let result = match writer.rng.u8(..3) {
        0 => writer.within(false, |this, i| format!("array([{} for {i}])", this.number(3))),
        1 => writer.within(false, |this, i| {
            this.within(false, |this, j| format!("array([[{} for {j}] for {i}])", this.number(2)))
        }),
        _ => writer.total(4),
    };
    let function = match writer.rng.u8(..6) {
        0 => "lambda a, m: grad(lambda a: inner(g(a, m, N), g(a, m, N)))(a)",
        1 => "lambda a, m: grad(lambda m: inner(g(a, m, N), g(a, m, N)))(m)",
        _ => "lambda a, m: g(a, m, N)",
    };
    let calls = [2, 3, 5].map(|n| format!("# f({n}, 0.9) -> bool(True)\n")).concat();
    format!(
        "{CHECKS}\n\ndef g(a, m, N):\n    return {result}\n\n\nkernel f(N: int64, seed: float64) -> bool:\n    \
         n = {ROOM} * N\n    check({function}, direction(zeros(n), seed), direction(zeros((n, n)), seed))\n    \
         return True\n\n\n{calls}"
    )
}

struct Writer {
    rng: Rng,
    indices: Vec<String>,
}

impl Writer {
    /// `body` gets the clause of a new loop, whose bounds may depend on those around it.
    fn within(&mut self, may_vary: bool, body: impl FnOnce(&mut Self, String) -> String) -> String {
        let bounds = match self.indices.last().filter(|_| may_vary && self.rng.u8(..5) == 0) {
            Some(outer) if self.rng.bool() => outer.clone(),
            Some(outer) => format!("{outer}, N"),
            None => self.pick(&["N", "N", "N", "3", "1, N", "N + 1", "N - 2", "0, N, 2", "N, 0, -1"]).into(),
        };
        let index = format!("i{}", self.indices.len());
        let clause = format!("{index} in range({bounds})");
        self.indices.push(index);
        let text = body(self, clause);
        self.indices.pop();
        text
    }

    fn total(&mut self, depth: u32) -> String {
        self.within(true, |this, clause| format!("sum({} for {clause})", this.number(depth - 1)))
    }

    fn number(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 4 } else { 14 }) {
            0 => format!("a[{}]", self.index()),
            1 => format!("m[{}, {}]", self.index(), self.index()),
            2 => format!("a[{}] * m[{}, {}]", self.index(), self.index(), self.index()),
            3 => format!("a[{0}] * a[{0} + 1]", self.index()),
            4..7 => format!("({} {} {})", self.number(depth - 1), self.pick(&["*", "*", "-"]), self.number(depth - 1)),
            7 => format!("squash({})", self.number(depth - 1)),
            8 => format!("({} if {} else {})", self.number(depth - 1), self.condition(), self.number(depth - 1)),
            9 => {
                let row = self.within(false, |this, clause| format!("array([{} for {clause}])", this.number(0)));
                format!("(lambda row: sum(squash(row * sum(row)) * row[::-1]))(squash({row}))")
            }
            _ => self.total(depth),
        }
    }

    fn condition(&mut self) -> String {
        let form = self.pick(&["I < N", "I % 2 == 0", "a[I] > 0.137", "N > 2"]);
        form.replace('I', &self.index())
    }

    fn index(&mut self) -> String {
        let form = self.pick(&[
            "I",
            "I",
            "I",
            "I",
            "I + 1",
            "I + I",
            "I + I",
            "I + I + 2",
            "2 * I + I",
            "N + 1 - I",
            "I - I + N + 1",
            "max(I - 1, 0)",
            "I // 2",
            "min(I + I, N)",
            "I * I",
            "1",
            "N",
        ]);
        let part = |letter: char| match letter {
            'I' => self.indices[self.rng.usize(..self.indices.len())].clone(),
            _ => letter.into(),
        };
        format!("({})", form.chars().map(part).collect::<String>())
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }
}
