//! `kernels.d.ts`: the host's types, and a documented method for each kernel.

use kernelrt::spec::{Kernel, Role};
use serde_json::json;

use crate::Library;
use crate::package::names::Scope;
use crate::package::{host, prose};

/// The host's names for the types of a call on one platform.
struct Platform {
    interface: &'static str,
    input: &'static str,
    output: &'static str,
    /// The options that leave results where the kernel ran, and the type of those results.
    keeping: &'static str,
    kept: &'static str,
    is_async: bool,
}

const PLATFORMS: [Platform; 2] = [
    Platform {
        interface: "Kernels extends OnWasm",
        input: "Input",
        output: "Output",
        keeping: "{ keep: true }",
        kept: "Resident",
        is_async: false,
    },
    Platform {
        interface: "GpuKernels extends OnGpu",
        input: "GpuInput",
        output: "GpuOutput",
        keeping: "({ keep: true } | { out: GpuArray | readonly GpuArray[] })",
        kept: "GpuArray",
        is_async: true,
    },
];

const LOADERS: &str = "
/** Fetches and compiles the WebAssembly module. */
export function load(options?: LoadOptions): Promise<Kernels>;

/** Finds a WebGPU adapter, and rejects if there is none. */
export function loadGpu(options?: GpuOptions): Promise<GpuKernels>;
";

pub(super) fn write(library: &Library) -> String {
    let interface = |platform: &Platform| {
        let methods = Vec::from_iter(library.exported().iter().map(|kernel| method(library, kernel, platform)));
        format!("\nexport interface {} {{\n{}}}\n", platform.interface, methods.join("\n"))
    };
    [host::TYPES, &String::from_iter(PLATFORMS.iter().map(interface)), LOADERS].concat()
}

fn method(library: &Library, kernel: &Kernel, platform: &Platform) -> String {
    let arguments = &kernel.signature.arguments;
    let count = arguments.iter().take_while(|argument| argument.role != Role::Result).count();
    let mut scope = Scope::typescript();
    let names = scope.arguments(kernel);
    let parameter = |n: usize| {
        format!("{}: {}, ", names[n], if arguments[n].role == Role::InOut { platform.output } else { platform.input })
    };
    let (parameters, options) = (String::from_iter((0..count).map(parameter)), scope.claim("options"));
    let may_be_ragged = !platform.is_async && library.sizer_of(&kernel.name).is_some();
    let returned = |array: &str| {
        let result = |n: usize| match format!("{array}<{}>", dtypes(kernel, n)) {
            array if may_be_ragged && arguments[n].outer => format!("Ragged<{array}>"),
            array => array,
        };
        let results = Vec::from_iter((count..arguments.len()).map(result));
        let value = match &results[..] {
            [] => "void".into(),
            [one] => one.clone(),
            _ => format!("[{}]", results.join(", ")),
        };
        if platform.is_async { format!("Promise<{value}>") } else { value }
    };
    // The host renames what would make the library look like a promise. Quotes keep `new` from being a constructor.
    let name = json!(kernel.name.clone() + if kernel.name.trim_end_matches('_') == "then" { "_" } else { "" });
    let (start, all) = (format!("{}    {name}({parameters}{options}", comment(kernel)), platform.output);
    // `stream` infers its type from the last overload.
    format!("{start}: CallOptions<{all}> & {}): {};\n", platform.keeping, returned(platform.kept))
        + &format!("{start}?: CallOptions<{all}>): {};\n", returned("Dense"))
}

/// The union of an argument's dtypes in every loop.
fn dtypes(kernel: &Kernel, argument: usize) -> String {
    let mut names = Vec::from_iter(kernel.loops.iter().map(|it| format!("\"{}\"", it.dtypes[argument])));
    names.sort();
    names.dedup();
    names.join(" | ")
}

fn comment(kernel: &Kernel) -> String {
    let lines = [prose::lines(&kernel.doc), vec!["```text".into()], prose::signatures(kernel), vec!["```".into()]];
    let line = |line: &String| format!("     * {}", line.replace("*/", "*\\/")).trim_end().to_string() + "\n";
    format!("    /**\n{}     */\n", String::from_iter(lines.iter().flatten().map(line)))
}
