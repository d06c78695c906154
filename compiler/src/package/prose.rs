//! What the header and the bindings say about a kernel.

use kernelrt::spec::{Kernel, Role};

/// The lines of a user's text, without the characters that could end a comment's line or reorder it on screen.
pub fn lines(text: &str) -> Vec<String> {
    let harmful = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.lines().map(|line| line.replace(harmful, " ").trim_end().to_string()).collect()
}

/// The signature of each loop, with the parameters' names, up to as many as anyone would read.
pub fn signatures(kernel: &Kernel) -> Vec<String> {
    const SHOWN: usize = 32;
    let parameters = kernel.signature.arguments.iter().filter(|argument| argument.role != Role::Result);
    let parameters: Vec<&str> = parameters.map(|parameter| &*parameter.name).collect();
    let mut lines = vec![format!("{}({})", kernel.name, parameters.join(", "))];
    let shown = kernel.loops.iter().take(SHOWN);
    lines.extend(shown.map(|one_loop| format!("    {}", kernel.signature.text(&one_loop.dtypes))));
    if kernel.loops.len() > SHOWN {
        lines.push(format!("    and {} more", kernel.loops.len() - SHOWN));
    }
    self::lines(&lines.join("\n"))
}
