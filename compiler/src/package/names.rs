//! What things are called in the object file, in C and in Rust.

use std::collections::HashSet;

use kernelrt::spec::{Kernel, Loop, Role};
use kernelrt::{DType, Kind};

use super::Error;

/// The names that follow from a library's own, which may be any file name.
pub struct Names<'a> {
    pub library: &'a str,
    /// What every exported symbol starts with.
    stem: String,
}

impl<'a> Names<'a> {
    pub fn new(library: &'a str) -> Result<Names<'a>, Error> {
        let problem = if library.is_empty() || library.contains(['/', '\\']) || library.contains(char::is_control) {
            "it must be a file name"
        } else if library.eq_ignore_ascii_case("kernelrt") {
            "its files would replace the runtime's"
        } else {
            return Ok(Names { library, stem: mangle(library) });
        };
        Err(Error::new(format!("a library cannot be named {library:?}: {problem}; choose another with --name")))
    }

    pub fn table_symbol(&self) -> String {
        format!("{}__table", self.stem)
    }

    pub fn stamp_symbol(&self) -> String {
        format!("{}__stamp", self.stem)
    }

    pub fn loop_symbol(&self, kernel: &Kernel, one_loop: &Loop) -> String {
        let dtypes: Vec<String> = one_loop.dtypes.iter().map(|&dtype| abbreviation(dtype)).collect();
        format!("{}__{}__{}", self.stem, mangle(&kernel.name), dtypes.join("_"))
    }

    /// What the C functions start with. They are `static`, so only a reader has to tell two libraries' apart.
    pub fn c_prefix(&self) -> String {
        simplify(self.library)
    }

    /// A warning if a file would hide one of C's from a program that is compiled with `-I` or linked with `-L`.
    pub fn hidden_file(&self) -> Option<String> {
        const HEADERS: &str = "assert complex ctype errno features fenv float inttypes limits locale math memory \
            pthread search signal stdarg stdbool stddef stdint stdio stdlib string strings threads time unistd";
        const LIBRARIES: &str = "c dl gcc m rt util";
        let name = self.library;
        let clash = match (has_word(HEADERS, name), has_word(LIBRARIES, name)) {
            (true, _) => format!("{name}.h will hide C's <{name}.h>"),
            (_, true) => format!("lib{name}.a will hide C's -l{name}"),
            _ => return None,
        };
        Some(clash + "; choose another name with --name")
    }
}

/// A part of a symbol, from which the name could be read back, so that two names never share one. A name of ASCII
/// words joined by single underscores is itself. Any other has its bytes in hexadecimal after three underscores.
fn mangle(name: &str) -> String {
    match simplify(name) {
        simple if simple == name => simple,
        simple => format!("{simple}___{}", name.bytes().map(|byte| format!("{byte:02x}")).collect::<String>()),
    }
}

fn simplify(name: &str) -> String {
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let joined = words.join("_");
    if joined.starts_with(|c: char| c.is_ascii_alphabetic()) { joined } else { format!("k{joined}") }
}

fn abbreviation(dtype: DType) -> String {
    let letters = match dtype.kind() {
        Kind::Bool => return "bool".into(),
        Kind::Signed => "i",
        Kind::Unsigned => "u",
        Kind::Float if dtype == DType::BFloat16 => "bf",
        Kind::Float => "f",
        Kind::Complex => "c",
    };
    format!("{letters}{}", 8 * dtype.size())
}

/// Identifiers that differ from each other and from a language's own.
pub struct Scope {
    reserved: fn(&str) -> bool,
    taken: HashSet<String>,
}

impl Scope {
    /// For C and C++.
    pub fn c() -> Scope {
        const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t \
            char16_t char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr \
            constinit continue decltype default delete do double dynamic_cast else enum explicit export extern false \
            float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or \
            or_eq private protected public register reinterpret_cast requires restrict return short signed sizeof \
            static static_assert static_cast struct switch template this thread_local throw true try typedef typeid \
            typename typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq";
        const MACROS: &str = "I complex errno far i386 imaginary interface linux near noreturn small stderr stdin \
            stdout unix";
        const RUNTIME: &str = "kernelrt_array kernelrt_call";
        let reserved = |name: &str| {
            let like_a_macro = name.len() > 1 && !name.contains(char::is_lowercase) && !name.ends_with('_');
            like_a_macro || name.ends_with("_t") || [KEYWORDS, MACROS, RUNTIME].iter().any(|list| has_word(list, name))
        };
        Scope { reserved, taken: HashSet::new() }
    }

    pub fn rust() -> Scope {
        const KEYWORDS: &str = "_ Err None Ok Self Some abstract as async await become box break const continue crate \
            do dyn else enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
            pub ref return self static struct super trait true try type typeof unsafe unsized use virtual where while \
            yield";
        Scope { reserved: |name| has_word(KEYWORDS, name), taken: HashSet::new() }
    }

    pub fn typescript() -> Scope {
        const KEYWORDS: &str = "arguments await break case catch class const continue debugger default delete do else \
            enum eval export extends false finally for function if implements import in instanceof interface let new \
            null package private protected public return static super switch this throw true try typeof var void \
            while with yield";
        Scope { reserved: |name| has_word(KEYWORDS, name), taken: HashSet::new() }
    }

    /// For the dimensions of a gufunc.
    pub fn plain() -> Scope {
        Scope { reserved: |_| false, taken: HashSet::new() }
    }

    /// The wanted name, with underscores after it until it is free.
    pub fn claim(&mut self, wanted: impl Into<String>) -> String {
        let mut name = wanted.into();
        while (self.reserved)(&name) || !self.taken.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    /// A name for each parameter and result.
    pub fn arguments(&mut self, kernel: &Kernel) -> Vec<String> {
        let arguments = &kernel.signature.arguments;
        let parameters = arguments.iter().take_while(|argument| argument.role != Role::Result);
        // Compilers keep names like `_Bool` and `__LINE__` for themselves.
        let visible = |name: &str| if name.starts_with('_') { format!("p{name}") } else { name.to_string() };
        let mut names: Vec<String> = parameters.map(|parameter| self.claim(visible(&parameter.name))).collect();
        match arguments.len() - names.len() {
            1 => names.push(self.claim("result")),
            results => names.extend((1..=results).map(|number| self.claim(format!("result{number}")))),
        }
        names
    }
}

fn has_word(words: &str, wanted: &str) -> bool {
    words.split(' ').any(|word| word == wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_libraries_or_kernels_share_a_symbol() {
        let names = ["a", "b", "a_b", "a-b", "a__b", "a_", "_b", "_", "2d", "k2d", "k", "é", "è", "a___615f", "table"];
        let mut symbols = HashSet::new();
        for library in names {
            assert!(symbols.insert(Names::new(library).unwrap().table_symbol()));
            for kernel in names {
                let symbol = format!("{}__{}__f32", mangle(library), mangle(kernel));
                assert!(symbol.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'));
                assert!(symbols.insert(symbol), "{library} {kernel}");
            }
        }
    }

    #[test]
    fn reserved_and_repeated_names_move_aside() {
        let mut scope = Scope::c();
        let claimed = ["x", "int", "int_", "EOF", "N"].map(|name| scope.claim(name));
        assert_eq!(claimed, ["x", "int_", "int__", "EOF_", "N"]);
    }
}
