//! IR to machine code, for one variant of one architecture.

mod code;
mod cranelift;
pub(crate) mod gpu;
mod listing;
mod sites;
mod unwind;
pub(crate) mod wasm;
#[cfg(all(test, target_arch = "x86_64"))]
mod windows_tests;
mod x86;

use std::fmt;
use std::sync::Mutex;

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use kernelrt::abi::Variant;
use target_lexicon::{Aarch64Architecture, Architecture, BinaryFormat, OperatingSystem, PointerWidth, Triple};

pub(crate) use code::Layout;
pub use code::{Code, Tables};
pub(crate) use sites::SiteId;
pub(crate) use unwind::{Step, prologue_of};

use self::sites::Sites;
use crate::ir::Function;
use crate::source::Sources;
use crate::target::Target;
use crate::{legalise, optimise};

/// Why there is no code.
#[derive(Debug)]
pub enum Error {
    /// The compiler has no back end for this target, or for this variant of it.
    Unsupported(String),
    /// A fault of the compiler's own, or a limit of Cranelift's.
    Internal(String),
}

/// The variants that each loop is compiled in, slowest first.
pub fn variants(triple: &Triple) -> &'static [Variant] {
    match triple.architecture {
        Architecture::X86_64 => &[Variant::Baseline, Variant::AvxFma, Variant::Avx2, Variant::Avx512],
        _ => &[Variant::Baseline],
    }
}

pub fn compile(function: &Function, triple: &Triple, variant: Variant, pic: bool) -> Result<Code, Error> {
    // These take up to a gigabyte each, so they wait their turn however many cores there are.
    static LARGE: Mutex<()> = Mutex::new(());
    let _turn = (function.value_count() > 100_000).then(|| LARGE.lock());
    let (isa, target) = (isa(triple, variant, pic)?, target(triple, variant)?);
    let compile = |function| {
        let sites = Sites::of(function);
        let mut blob = match target.has_own_emitter() {
            true => x86::compile(function, &sites, &*isa, target),
            false => cranelift::compile(function, &sites, &*isa),
        }?;
        (blob.layout.size, blob.layout.sites) = (blob.bytes.len() as u32, sites.list);
        Ok(blob)
    };
    Ok(Code { blobs: linked(function, target).iter().map(compile).collect::<Result<_, _>>()? })
}

/// What Cranelift is given.
pub(crate) fn clif(function: &Function, triple: &Triple, variant: Variant) -> Result<String, Error> {
    let (isa, target) = (isa(triple, variant, true)?, target(triple, variant)?);
    Ok(with_tasks(linked(function, target).iter().map(|function| cranelift::list(function, &*isa))))
}

pub(crate) fn assembly(
    sources: &Sources,
    function: &Function,
    triple: &Triple,
    variant: Variant,
) -> Result<String, Error> {
    let code = compile(function, triple, variant, true)?;
    Ok(with_tasks(code.blobs.iter().map(|blob| listing::write(sources, blob, triple.architecture))))
}

fn with_tasks(texts: impl Iterator<Item = String>) -> String {
    texts.enumerate().map(|(n, text)| if n == 0 { text } else { format!("\n; task {n}\n{text}") }).collect()
}

fn linked(function: &Function, target: Target) -> Vec<Function> {
    let linked = legalise::link(&legalise::legalise(&legalise::vector_code(function, target), target), target);
    linked.into_iter().map(|function| optimise::pass("sink", optimise::sink(function))).collect()
}

pub(crate) fn target(triple: &Triple, variant: Variant) -> Result<Target, Error> {
    let is_64_bit = triple.pointer_width() == Ok(PointerWidth::U64);
    let targets: &[Target] = match triple.architecture {
        Architecture::X86_64 if is_64_bit => &[Target::Sse2, Target::Avx, Target::Avx2, Target::Avx512],
        Architecture::Aarch64(Aarch64Architecture::Aarch64) if is_64_bit => &[Target::Neon],
        _ => return Err(Error::Unsupported(format!("{triple}; there are x86_64, aarch64 and wasm32"))),
    };
    check_system(triple).map_err(|known| Error::Unsupported(format!("{triple}; {known}")))?;
    let position = variants(triple).iter().position(|&known| known == variant);
    position
        .map(|n| targets[n])
        .ok_or_else(|| Error::Unsupported(format!("the {} variant of {triple}", variant.name())))
}

/// Cranelift takes the calling convention from the operating system, and System V for one that it does not know. The
/// object format must be the one that goes with that convention.
fn check_system(triple: &Triple) -> Result<(), &'static str> {
    let format = match triple.operating_system {
        OperatingSystem::Windows if triple.architecture == Architecture::X86_64 => BinaryFormat::Coff,
        OperatingSystem::Windows => return Err("on Windows there is only x86_64"),
        OperatingSystem::Cygwin | OperatingSystem::Uefi => {
            return Err("x86_64-pc-windows-gnu has that system's calling convention on x86_64");
        }
        OperatingSystem::Aix | OperatingSystem::Zos => return Err("that system does not run on this architecture"),
        system if system.is_like_darwin() => BinaryFormat::Macho,
        _ => BinaryFormat::Elf,
    };
    match triple.binary_format == format {
        true => Ok(()),
        false => Err("objects are COFF for Windows, Mach-O for Apple's systems and ELF for the others"),
    }
}

/// Cranelift's description of the CPUs that run a variant.
pub fn isa(triple: &Triple, variant: Variant, pic: bool) -> Result<OwnedTargetIsa, Error> {
    let features: &[&str] = match target(triple, variant)? {
        Target::Sse2 | Target::Neon | Target::Wasm | Target::RelaxedWasm => &[],
        Target::Avx | Target::Avx2 | Target::Avx512 => {
            &["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt", "has_avx", "has_fma"]
        }
    };
    let flags = [
        // The IR is optimised already, and Cranelift's optimiser would undo the interleaving of vectors.
        ("opt_level", "none"),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("is_pic", if pic { "true" } else { "false" }),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ];
    let mut shared = settings::builder();
    let mut builder = isa::lookup(triple.clone()).map_err(|_| Error::Unsupported(triple.to_string()))?;
    flags.iter().try_for_each(|(name, value)| shared.set(name, value)).map_err(Error::internal)?;
    features.iter().try_for_each(|feature| builder.enable(feature)).map_err(Error::internal)?;
    builder.finish(settings::Flags::new(shared)).map_err(Error::internal)
}

impl Error {
    fn internal(cause: impl fmt::Debug) -> Error {
        Error::Internal(format!("{cause:?}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Unsupported(what) => write!(f, "there is no back end for {what}"),
            Error::Internal(cause) => write!(f, "code generation failed, which is a fault of the compiler: {cause}"),
        }
    }
}

impl std::error::Error for Error {}
