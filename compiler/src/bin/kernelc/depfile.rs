//! The rule that tells Make and Ninja which sources a library came from.

use std::path::{Path, PathBuf};

use crate::console::{self, Result};

/// Each import also gets an empty rule, so that Make carries on when one has been deleted.
pub fn write(target: &Path, sources: &[PathBuf]) -> Result<Vec<u8>> {
    let words = sources.iter().map(|path| word(path)).collect::<Result<Vec<_>>>()?;
    let imports: String = words.iter().skip(1).map(|import| format!("{import}:\n")).collect();
    Ok(format!("{}: {}\n{imports}", word(target)?, words.join(" ")).into())
}

fn word(path: &Path) -> Result<String> {
    // Make has no way to quote these, or none that Ninja shares.
    let is_unquotable = |c: char| c.is_control() || "\\;=|%".contains(c) || c == ':' && cfg!(unix);
    let text = path.to_str().map(|text| text.replace(std::path::MAIN_SEPARATOR, "/"));
    match text.filter(|text| !text.contains(is_unquotable)) {
        Some(text) => Ok(text.replace('$', "$$").replace('#', "\\#").replace(' ', "\\ ")),
        None => Err(console::error(format!(
            "a depfile cannot name {}: Make would misread a path that is not UTF-8 or has any of \\ : ; = | %",
            path.display()
        ))),
    }
}
