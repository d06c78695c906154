//! How a call runs: its options, and the environment's defaults for them.

use core::ffi::CStr;
use core::fmt;
use core::str::FromStr;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::abi::{Context, Variant};
use crate::error::joined;
use crate::{Error, Result, Workspace, sys};

/// Settings for one call. Those left out come from `KERNELRT_BACKEND` and `KERNELRT_THREADS`, which are read once.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    backend: Option<Backend>,
    threads: usize,
    pub(crate) sizes: &'a [(&'a str, usize)],
    pub(crate) workspace: Option<&'a Workspace>,
    pub(crate) interpreter: Option<Interpreter<'a>>,
    pub(crate) sizer_interpreter: Option<Interpreter<'a>>,
    pub(crate) interrupt: Option<Interrupt<'a>>,
}

/// Stands in for a kernel's code: the index of a loop, then the arguments of an [`abi::LoopFn`](crate::abi::LoopFn).
pub type Interpreter<'a> = &'a (dyn Fn(usize, *const *mut u8, *const isize, *const isize, *mut Context) -> i32 + Sync);

/// Whether a call should stop. Each of its threads asks several times a second, and the caller's does so even
/// while it waits for the others. After one yes, every answer must be yes.
pub type Interrupt<'a> = &'a (dyn Fn() -> bool + Sync);

/// Which code runs. One that this CPU or the library lacks is an error of the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// The best variant for this CPU.
    Auto,
    /// The best of Cranelift's variants.
    Cranelift,
    /// The variant for the architecture's oldest CPU.
    Baseline,
    /// 256-bit code for x86-64.
    Avx2,
    /// 512-bit code for x86-64.
    Avx512,
}

impl<'a> Options<'a> {
    pub fn new() -> Options<'a> {
        Options::default()
    }

    pub fn backend(self, backend: Backend) -> Options<'a> {
        Options { backend: Some(backend), ..self }
    }

    /// The most threads to use, the caller's included. 0 is the default: `KERNELRT_THREADS`, or one for each CPU.
    pub fn threads(self, threads: usize) -> Options<'a> {
        Options { threads, ..self }
    }

    /// Sizes of named dimensions, for those that appear only in results which the call allocates.
    pub fn sizes(self, sizes: &'a [(&'a str, usize)]) -> Options<'a> {
        Options { sizes, ..self }
    }

    /// Where to take scratch memory from, and to leave it for later calls.
    pub fn workspace(self, workspace: &'a Workspace) -> Options<'a> {
        Options { workspace: Some(workspace), ..self }
    }

    #[doc(hidden)]
    pub fn interpreter(self, interpreter: Interpreter<'a>) -> Options<'a> {
        Options { interpreter: Some(interpreter), ..self }
    }

    /// Without one, a call that has an interpreter finds no sizes.
    #[doc(hidden)]
    pub fn sizer_interpreter(self, interpreter: Interpreter<'a>) -> Options<'a> {
        Options { sizer_interpreter: Some(interpreter), ..self }
    }

    #[doc(hidden)]
    pub fn interrupt(self, interrupt: Interrupt<'a>) -> Options<'a> {
        Options { interrupt: Some(interrupt), ..self }
    }

    #[inline]
    pub(crate) fn resolved_backend(&self) -> Result<Backend> {
        static DEFAULT: Setting = Setting::new(c"KERNELRT_BACKEND");
        let parse = |text: &str| Ok(text.parse::<Backend>()? as usize);
        self.backend.map_or_else(|| Ok(Backend::ALL[DEFAULT.get(parse)?]), Ok)
    }

    /// The variant that a call would run from a library that has them all, if this CPU has one that the back end allows.
    pub fn variant(&self) -> Result<Option<Variant>> {
        let backend = self.resolved_backend()?;
        Ok(Variant::ALL.into_iter().rfind(|&variant| backend.allows(variant) && variant.is_supported()))
    }

    /// 0 for one thread on each CPU. Counting those is left until a call is large enough to care.
    #[inline]
    pub(crate) fn resolved_threads(&self) -> Result<usize> {
        static DEFAULT: Setting = Setting::new(c"KERNELRT_THREADS");
        let parse = |text: &str| match text.parse::<u32>() {
            Ok(threads) => Ok(threads as usize),
            Err(_) => Err(error!(Argument, "`{text}` is not a number of threads")),
        };
        if self.threads == 0 { DEFAULT.get(parse) } else { Ok(self.threads) }
    }
}

impl fmt::Debug for Options<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Options { backend, threads, sizes, .. } = self;
        f.debug_struct("Options").field("backend", backend).field("threads", threads).field("sizes", sizes).finish()
    }
}

impl Backend {
    pub(crate) const ALL: [Backend; 5] =
        [Backend::Auto, Backend::Cranelift, Backend::Baseline, Backend::Avx2, Backend::Avx512];

    /// As `KERNELRT_BACKEND` spells it.
    pub const fn name(self) -> &'static str {
        ["auto", "cranelift", "baseline", "avx2", "avx512"][self as usize]
    }

    /// Whether it may run this variant.
    #[doc(hidden)]
    pub const fn allows(self, variant: Variant) -> bool {
        match self {
            Backend::Auto => true,
            Backend::Cranelift => matches!(variant, Variant::Baseline | Variant::AvxFma),
            Backend::Baseline => matches!(variant, Variant::Baseline),
            Backend::Avx2 => matches!(variant, Variant::Avx2),
            Backend::Avx512 => matches!(variant, Variant::Avx512),
        }
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Backend> {
        let backend = Backend::ALL.into_iter().find(|backend| backend.name() == name);
        backend.ok_or_else(|| error!(Backend, "`{name}` is not one of {}", joined(Backend::ALL.iter(), ", ")))
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// An environment variable that is read once, without a lock. It is 0 when unset or empty.
struct Setting {
    name: &'static CStr,
    value: AtomicUsize,
}

impl Setting {
    const UNREAD: usize = usize::MAX;

    const fn new(name: &'static CStr) -> Setting {
        Setting { name, value: AtomicUsize::new(Setting::UNREAD) }
    }

    #[inline]
    fn get(&self, parse: fn(&str) -> Result<usize>) -> Result<usize> {
        match self.value.load(Relaxed) {
            Setting::UNREAD => self.read(parse),
            value => Ok(value),
        }
    }

    #[cold]
    fn read(&self, parse: fn(&str) -> Result<usize>) -> Result<usize> {
        let value = sys::with_variable(self.name, |text| match str::from_utf8(text) {
            Ok("") => Ok(0),
            text => parse(text.unwrap_or("(not UTF-8)")),
        });
        let name = self.name.to_str().unwrap_or_default();
        let value = value.map_err(|error| Error::new(error.kind(), format_args!("{name}: {error}")))?;
        self.value.store(value, Relaxed);
        Ok(value)
    }
}
