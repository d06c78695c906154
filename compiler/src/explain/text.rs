//! An explanation as text: what to change first, and then each line with its share of the time.

use std::fmt::Write;

use super::{Explanation, Finding, Line};
use crate::source::{Sources, Span};

impl Explanation {
    pub fn render(&self, sources: &Sources) -> String {
        let mut text = String::from_iter(self.signatures.iter().map(|it| format!("{}: {it}\n", self.kernel)));
        let outer =
            self.call.outer.map(|count| format!(", {count} outer position{}", if count == 1 { "" } else { "s" }));
        let sizes = String::from_iter(self.call.sizes.iter().map(|(name, size)| format!(", {name} = {size}")));
        _ = writeln!(text, "Estimated for {}, C order{}{sizes}.", self.cpu.name(), outer.unwrap_or_default());

        let place = |span: Span| {
            let (line, column) = sources.position(span);
            format!("{}:{line}:{column}", sources.file(span.file).name)
        };
        let is_on = |finding: &Finding, line: &Line| {
            (&sources.file(finding.span.file).name, sources.position(finding.span).0) == (&line.file, line.number)
        };
        for (finding, n) in self.findings.iter().filter(|finding| finding.help.is_some()).zip(1..) {
            let Finding { span, kind, message, waste, help } = finding;
            let code = self.lines.iter().find(|line| is_on(finding, line)).map_or("", |line| line.text.trim());
            _ = writeln!(text, "\n  {n}. {} wastes about {waste}% of the time\n         {code}", place(*span));
            _ = writeln!(text, "     {kind}: {message}\n     help: {}", help.unwrap_or_default());
        }

        let mut file = None;
        for line in &self.lines {
            if file.replace(&line.file) != Some(&line.file) {
                _ = writeln!(text, "\n  time  {}", line.file);
            }
            _ = writeln!(text, "  {:3}%  {:4} | {}", line.time, line.number, line.text);
            let indentation = &line.text[..line.text.len() - line.text.trim_start().len()];
            for Finding { kind, message, .. } in self.findings.iter().filter(|finding| is_on(finding, line)) {
                _ = writeln!(text, "             | {indentation}^ {kind}: {message}");
            }
        }

        if !self.shaders.is_empty() {
            text += "\n  gpu:\n";
            self.shaders.iter().for_each(|line| _ = writeln!(text, "    {line}"));
            for &span in &self.serial_on_gpu {
                _ = writeln!(text, "    {}: loop: serial, since one invocation runs it in order", place(span));
            }
        }
        text
    }
}
