//! The JavaScript host of `runtime/js`, as one module for `kernels.js` to start with.

macro_rules! source {
    ($file:expr) => {
        include_str!(concat!(env!("KERNELRT_SOURCE_FOLDER"), "/js/src/", $file))
    };
}

macro_rules! modules {
    ($($name:ident)*) => { [$(source!(concat!(stringify!($name), ".js"))),*] };
}

/// The declarations of all that the host exports.
pub const TYPES: &str = source!("types.d.ts");

/// Each comes after its imports. Their top-level names are unique, since they share one scope here.
const MODULES: &[&str] = &modules![
    errors description dtypes casts operands select broadcast cores overlap call found nest library
    sources reader npy safetensors stored files stream
    heap wasm_device wasm_load
    gpu formula gpu_sums gpu_launch gpu_device gpu_load
];

/// The host without its doc comments. `loadWasm` and `loadWebGpu` are in its scope, and are not exported.
pub fn script() -> String {
    let mut script = String::new();
    for module in MODULES {
        let mut lines = module.lines();
        while let Some(line) = lines.next() {
            let code = line.trim_start();
            if line.starts_with("import ") {
                skip_through(";", line, &mut lines);
            } else if code == "/**" || code.starts_with("/** ") && code.find("*/") == Some(code.len() - 2) {
                skip_through("*/", line, &mut lines);
            } else if !(line.is_empty() && script.ends_with("\n\n")) {
                script.extend([line.strip_prefix("export ").unwrap_or(line), "\n"]);
            }
        }
        script.push('\n');
    }
    let declared =
        TYPES.lines().filter_map(|line| line.strip_prefix("export class ").or(line.strip_prefix("export function ")));
    let mut names = Vec::from_iter(declared.filter_map(|rest| rest.split([' ', '(', '<']).next()));
    names.dedup();
    script + &format!("export {{ {} }};\n", names.join(", "))
}

fn skip_through<'a>(end: &str, first: &str, rest: &mut impl Iterator<Item = &'a str>) {
    if !first.ends_with(end) {
        rest.find(|line| line.ends_with(end));
    }
}
