//! The link line, for pkg-config. Its paths are relative to the file, so the folder can move.

/// There is none for a name that needs quoting: pkgconf would hand `$(...)` to a shell as it is.
pub fn write(name: &str) -> Option<String> {
    let text = format!(
        "Name: {name}
Description: Kernels that kernelc compiled, and their runtime
Version: {}
Cflags: -I${{pcfiledir}}
Libs: ${{pcfiledir}}/lib{name}.a -L${{pcfiledir}} -lkernelrt -lm
",
        env!("CARGO_PKG_VERSION")
    );
    name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)).then_some(text)
}
