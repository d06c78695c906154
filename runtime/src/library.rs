//! A library's kernels, as its dispatch table describes them.

use alloc::vec::Vec;
use core::fmt;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::abi::{LoopFn, Variant};
use crate::error::joined;
use crate::spec::{FaultKind, Role, SIZER};
use crate::table::layout::{ArgumentRecord, DimensionRecord, KernelRecord, LoopRecord, Table, name_hash};
use crate::{Arg, Array, Backend, DType, Error, ErrorKind, Location, Options, Result, cpu, dispatch};

/// The kernels that one `kernelc build` compiled.
#[derive(Clone, Copy)]
pub struct Library<'a>(pub(crate) Table<'a>);

/// One kernel of a library, with all its loops.
#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    pub(crate) table: Table<'a>,
    pub(crate) record: &'a KernelRecord,
}

/// What a call would give as one result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ResultShape {
    pub dtype: DType,
    pub shape: Vec<usize>,
}

impl<'a> Library<'a> {
    /// Checks a dispatch table, which is then read in place.
    ///
    /// # Safety
    /// `table` is the address of a table that `kernelc` wrote, which stays loaded with its code for `'a`.
    pub unsafe fn from_table(table: *const u8) -> Result<Library<'a>> {
        // SAFETY: the caller's promise.
        unsafe { Table::check(table).map(Library) }
    }

    /// As `from_table`, but it remembers the tables that passed, so that bindings can afford it on every call.
    ///
    /// # Safety
    /// As for `from_table`.
    #[inline]
    pub unsafe fn linked(table: *const u8) -> Result<Library<'a>> {
        const WAYS: usize = 32;
        static PASSED: [AtomicU64; WAYS] = [const { AtomicU64::new(0) }; WAYS];
        // SAFETY: the caller's promise, and a table with this address and checksum has passed.
        unsafe {
            let key = (Table::identify(table)?.checksum ^ table.addr() as u64) | 1;
            if PASSED.iter().map(|way| way.load(Relaxed)).all(|passed| passed != key) {
                Table::check(table)?;
                let free = PASSED.iter().find(|way| way.load(Relaxed) == 0);
                free.unwrap_or(&PASSED[(key >> 32) as usize % WAYS]).store(key, Relaxed);
            }
            Ok(Library(Table::trusted(table)))
        }
    }

    /// As `kernelc build` named it.
    pub fn name(&self) -> &'a str {
        self.0.text(self.0.header().name)
    }

    /// In source order.
    pub fn kernels(&self) -> impl ExactSizeIterator<Item = Kernel<'a>> + Clone + use<'a> {
        let table = self.0;
        let records = table.list(table.header().kernels);
        let count = records.partition_point(|record| !table.text(record.name).ends_with(SIZER));
        records[..count].iter().map(move |record| Kernel { table, record })
    }

    /// The kernel of this name. The error lists those that there are.
    #[inline]
    pub fn kernel(&self, name: &str) -> Result<Kernel<'a>> {
        self.find(name.as_bytes()).ok_or_else(|| self.not_found(name))
    }

    #[inline]
    pub(crate) fn find(&self, name: &[u8]) -> Option<Kernel<'a>> {
        let (table, hash) = (self.0, name_hash(name));
        let (kernels, by_name) = (table.list(table.header().kernels), table.list(table.header().by_name));
        let from_first = &by_name[by_name.partition_point(|entry| entry.hash < hash)..];
        let candidates = from_first.iter().take_while(|entry| entry.hash == hash);
        let mut candidates = candidates.map(|entry| Kernel { table, record: &kernels[entry.kernel as usize] });
        candidates.find(|kernel| kernel.name().as_bytes() == name)
    }

    #[cold]
    pub(crate) fn not_found(&self, name: &str) -> Error {
        const SHOWN: usize = 40;
        let names = joined(self.kernels().take(SHOWN).map(|kernel| kernel.name()), ", ");
        let rest = match self.kernels().len() {
            0 => "none",
            1..=SHOWN => "",
            _ => ", ...",
        };
        error!(NotFound, "`{}` has no kernel named `{name}`; it has {names}{rest}", self.name())
    }
}

impl<'a> Kernel<'a> {
    #[inline]
    pub fn name(&self) -> &'a str {
        self.table.text(self.record.name)
    }

    /// Its docstring, which may be empty.
    pub fn doc(&self) -> &'a str {
        self.table.text(self.record.doc)
    }

    /// The signature of each loop, in the order that dispatch tries them.
    pub fn signatures(&self) -> impl ExactSizeIterator<Item = &'a str> + Clone + use<'a> {
        let table = self.table;
        self.loops().iter().map(move |record| table.text(record.signature))
    }

    /// Runs the kernel. `args` are its parameters, then any of its results that the caller has memory for. The other
    /// results are allocated and returned in order.
    #[inline]
    pub fn call(&self, args: &[Arg]) -> Result<Vec<Array>> {
        self.call_with(args, &Options::new())
    }

    /// As [`call`](Kernel::call), with options.
    pub fn call_with(&self, args: &[Arg], options: &Options) -> Result<Vec<Array>> {
        match dispatch::try_direct(*self, args.len(), |index| args[index].plain(), options) {
            Some(outcome) => outcome.map(|()| Vec::new()),
            None => dispatch::call(*self, args, options),
        }
    }

    /// The dtype and shape of every result of that call, which runs only as far as a size depends on it. A result that
    /// is ragged or has missing items has no shape, and is an error.
    pub fn result_shapes(&self, args: &[Arg], options: &Options) -> Result<Vec<ResultShape>> {
        dispatch::result_shapes(*self, args, options)
    }

    /// The variants that the table has of a loop.
    #[doc(hidden)]
    pub fn variants(&self, loop_index: usize) -> impl DoubleEndedIterator<Item = Variant> + use<'a> {
        let code = self.table.list(self.loops()[loop_index].code);
        Variant::ALL.into_iter().filter(|&variant| code.get(variant as usize).is_some_and(|&address| address != 0))
    }

    /// The code that `backend` runs for a loop on this CPU.
    #[doc(hidden)]
    #[inline]
    pub fn code(&self, loop_index: usize, backend: Backend) -> Result<LoopFn> {
        let supported = cpu::supported();
        let runs = |variant: &Variant| backend.allows(*variant) && supported & variant.bit() != 0;
        let Some(variant) = self.variants(loop_index).rfind(runs) else {
            if !Variant::ALL.iter().any(runs) {
                bail!(Backend, "this CPU cannot run the back end {backend}");
            }
            bail!(Backend, "`{}` has no code for the back end {backend} on this CPU", self.name());
        };
        let address = self.table.list(self.loops()[loop_index].code)[variant as usize];
        let code = core::ptr::with_exposed_provenance::<u8>(address as usize);
        // SAFETY: a slot that is not 0 holds the address of a loop.
        Ok(unsafe { core::mem::transmute::<*const u8, LoopFn>(code) })
    }

    /// The error that a loop's status and its context's details stand for.
    #[doc(hidden)]
    #[cold]
    pub fn fault(&self, loop_index: usize, status: i32, details: [i64; 2]) -> Error {
        let faults = self.table.list(self.loops()[loop_index].faults);
        let Some(fault) = faults.get((status as usize).wrapping_sub(1)) else {
            return error!(Table, "`{}` failed with the status {status}, which its table lacks", self.name());
        };
        let location = Location { file: self.table.text(fault.file), line: fault.line, column: fault.column };
        fault_error(fault.kind, self.table.text(fault.message), location, details)
    }

    #[inline]
    pub(crate) fn arguments(&self) -> &'a [ArgumentRecord] {
        self.table.list(self.record.arguments)
    }

    #[inline]
    pub(crate) fn dimensions(&self) -> &'a [DimensionRecord] {
        self.table.list(self.record.dimensions)
    }

    #[inline]
    pub(crate) fn loops(&self) -> &'a [LoopRecord] {
        self.table.list(self.record.loops)
    }

    #[inline]
    pub(crate) fn parameters(&self) -> usize {
        self.record.parameters as usize
    }

    #[inline]
    pub(crate) fn ellipsis_name(&self) -> Option<&'a str> {
        Some(self.table.text(self.record.ellipsis_name)).filter(|name| !name.is_empty())
    }

    /// The core dimensions of an argument.
    #[inline]
    pub(crate) fn core(&self, argument: usize) -> &'a [u32] {
        self.table.list(self.arguments()[argument].core)
    }

    /// The elements in the largest core, given the size of each dimension.
    #[inline]
    pub(crate) fn largest_core(&self, sizes: &[isize]) -> usize {
        let elements = |index| {
            let core = self.core(index).iter();
            core.fold(1usize, |elements, &dimension| elements.saturating_mul(sizes[dimension as usize].unsigned_abs()))
        };
        if sizes.is_empty() { 1 } else { (0..self.arguments().len()).map(elements).max().unwrap_or(1) }
    }

    /// Roughly a loop's operations for one outer position, whose largest core has this many elements.
    #[inline]
    pub(crate) fn work(&self, loop_index: usize, elements: usize) -> usize {
        elements.max(1).saturating_mul(self.loops()[loop_index].cost.max(1) as usize)
    }

    /// As [`crate::spec::Signature::has_sums`].
    #[inline]
    pub(crate) fn has_sums(&self) -> bool {
        self.arguments().last().is_some_and(|last| last.role == Role::Result && last.name.0.len > 0)
    }

    pub(crate) fn parameter_named_as(&self, result: usize) -> Option<usize> {
        let name = |argument: usize| self.table.text(self.arguments()[argument].name);
        (0..self.parameters()).find(|&parameter| name(parameter) == name(result))
    }

    /// How messages name an argument.
    pub(crate) fn label(self, argument: usize) -> impl fmt::Display {
        fmt::from_fn(move |f| match self.arguments()[argument] {
            ArgumentRecord { role: Role::Input | Role::InOut, name, .. } => write!(f, "`{}`", self.table.text(name)),
            _ if self.arguments().len() == self.parameters() + 1 => f.write_str("the result"),
            _ => write!(f, "result {}", argument - self.parameters() + 1),
        })
    }
}

impl fmt::Debug for Library<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Library").field(&self.name()).finish()
    }
}

impl fmt::Debug for Kernel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name()).finish()
    }
}

/// With the numbers that the message quotes.
pub(crate) fn fault_error(kind: FaultKind, message: &str, location: Location, details: [i64; 2]) -> Error {
    let kind = ErrorKind::from(kind);
    let message = fmt::from_fn(|f| {
        let mut rest = message;
        let placeholder = |text: &str| text.as_bytes().windows(3).position(|at| matches!(at, b"{0}" | b"{1}" | b"{u}"));
        while let Some(at) = placeholder(rest).filter(|_| kind != ErrorKind::Assertion) {
            let number = match rest.as_bytes()[at + 1] {
                b'u' => i128::from(details[0] as u64),
                digit => details[usize::from(digit - b'0')].into(),
            };
            write!(f, "{}{number}", &rest[..at])?;
            rest = &rest[at + 3..];
        }
        f.write_str(rest)
    });
    Error::at(kind, Some(location), format_args!("{message}"))
}
