//! Makes kernels callable in this process: compiled in memory, interpreted, or from a shared library.

use std::fmt::Display;
use std::fs;
use std::path::Path;

use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::default_libcall_names;
use kernelrt::abi::Variant;
use kernelrt::table::{self, Slot};
use kernelrt::{Arg, Array, Backend, Options};
use target_lexicon::Triple;

use crate::package::{Error, Manifest, Stamp, machine_code, shared_library_name};
use crate::{Library, backend, ir};

/// A library's table and the code behind it.
pub struct Loaded(Code);

enum Code {
    Interpreted { table: table::Loaded, library: Library },
    Compiled { table: table::Loaded, _memory: Memory },
    Shared { table: kernelrt::Library<'static>, _handle: libloading::Library },
}

impl Loaded {
    /// Runs the IR as it stands. Calls use only their own thread, which needs [`STACK_BYTES`](crate::STACK_BYTES).
    pub fn interpreted(name: &str, library: Library) -> Result<Loaded, Error> {
        let encoded = table::encode(name, &library.kernels, &[]).map_err(Error::new)?;
        // SAFETY: the table has no slots, and `call` interprets the functions that it describes.
        let table = unsafe { table::Loaded::new(&encoded, |_| std::ptr::null()) };
        Ok(Loaded(Code::Interpreted { table, library }))
    }

    /// Compiles into memory the one variant that `backend` would choose on this CPU.
    pub fn compiled(name: &str, library: &Library, backend: Backend) -> Result<Loaded, Error> {
        let host = Triple::host();
        let mut allowed = backend::variants(&host).iter().filter(|&&variant| backend.allows(variant)).peekable();
        if allowed.peek().is_none() {
            return Err(Error::new(format!("this kernelc has no back end {backend} for {host}")));
        }
        let variant = allowed.rfind(|variant| variant.is_supported());
        let variant = *variant.ok_or_else(|| Error::new(format!("this CPU cannot run the back end {backend}")))?;

        let encoded = table::encode(name, &library.kernels, &[variant]).map_err(Error::new)?;
        let isa = backend::isa(&host, Variant::Baseline, false).map_err(Error::new)?;
        let mut builder = JITBuilder::with_isa(isa, default_libcall_names());
        // The C library's maths may not be linked into this process.
        builder.symbols([("fma", fma as *const u8), ("fmaf", fmaf as *const u8)]);
        builder.symbol(kernelrt::printing::SYMBOL, crate::printer::print as *const u8);
        let mut memory = Memory(None);
        let module = &mut **memory.0.insert(Box::new(JITModule::new(builder)));
        let symbol = |slot: &Slot| format!("loop{}", slot.offset);
        let mut functions = machine_code::define(module, library, &encoded.slots, symbol)?.into_iter();
        module.finalize_definitions().map_err(Error::new)?;
        let address = |_: &Slot| module.get_finalized_function(functions.next().expect("each slot was compiled")[0].0);
        // SAFETY: each address is the code of its slot's loop, and `memory` lives as long as the table.
        let table = unsafe { table::Loaded::new(&encoded, address) };
        Ok(Loaded(Code::Compiled { table, _memory: memory }))
    }

    /// Opens the shared library of a manifest in `folder`, unless the folder has files of another build of it.
    ///
    /// # Safety
    /// `kernelc build` wrote the library. Opening any other runs whatever code it has.
    pub unsafe fn shared(folder: &Path, manifest: &Manifest) -> Result<Loaded, Error> {
        let Manifest { name, table_symbol, stamp, .. } = manifest;
        let path = folder.join(shared_library_name(name, &Triple::host()));
        let at = |path: &Path, cause: &dyn Display| Error::new(format!("{}: {cause}", path.display()));
        let fail = |cause: &dyn Display| at(&path, cause);
        // The system's loader would end the process with a signal on a file that is cut short.
        let bytes = fs::read(&path).map_err(|cause| fail(&cause))?;
        object::File::parse(&*bytes).map_err(|cause| fail(&format!("the library is truncated or damaged: {cause}")))?;
        for binary in [path.clone(), folder.join(format!("{name}.o")), folder.join(format!("lib{name}.a"))] {
            if binary.exists() && !Stamp::is_on(stamp.as_ref(), &fs::read(&binary).map_err(|it| at(&binary, &it))?) {
                return Err(at(&binary, &"it and its manifest are of different builds; run `kernelc build` again"));
            }
        }
        // A path without a folder would be searched for elsewhere.
        let absolute = std::path::absolute(&path).map_err(Error::new)?;
        // SAFETY: the caller's promise. The table is lent out for no longer than `handle` keeps it loaded.
        unsafe {
            let handle = libloading::Library::new(absolute).map_err(Error::new)?;
            let address = *handle.get::<*const u8>(table_symbol.as_bytes()).map_err(Error::new)?;
            let table = kernelrt::Library::from_table(address).map_err(|cause| fail(&cause))?;
            Ok(Loaded(Code::Shared { table, _handle: handle }))
        }
    }

    /// For names, signatures and result shapes. Run kernels with [`Loaded::call`], which knows of the interpreter.
    pub fn library(&self) -> kernelrt::Library<'_> {
        match &self.0 {
            Code::Interpreted { table, .. } | Code::Compiled { table, .. } => table.library(),
            Code::Shared { table, .. } => *table,
        }
    }

    /// As [`kernelrt::Kernel::call_with`].
    pub fn call(&self, kernel: &str, args: &[Arg], options: Options) -> kernelrt::Result<Vec<Array>> {
        let found = self.library().kernel(kernel)?;
        match &self.0 {
            Code::Interpreted { library, .. } => {
                let interpreter = |position: Option<usize>| {
                    move |index: usize, args, dimensions, steps, context| {
                        let function = &library.functions[position.expect("the table has the kernel")][index];
                        // SAFETY: the runtime passes what the loop with this index requires.
                        unsafe { ir::interpret(function, args, dimensions, steps, context) }
                    }
                };
                let own = interpreter(library.kernels.iter().position(|described| described.name == kernel));
                let sizer = interpreter(library.sizer_of(kernel));
                found.call_with(args, &options.interpreter(&own).sizer_interpreter(&sizer).threads(1))
            }
            // The table has one variant, whatever the environment asks for.
            Code::Compiled { .. } => found.call_with(args, &options.backend(Backend::Auto)),
            Code::Shared { .. } => found.call_with(args, &options),
        }
    }
}

/// Frees a module's code, which dropping the module alone would leak.
struct Memory(Option<Box<JITModule>>);

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(module) = self.0.take() {
            // SAFETY: every call borrowed the `Loaded` that is being dropped.
            unsafe { module.free_memory() }
        }
    }
}

extern "C" fn fma(a: f64, b: f64, c: f64) -> f64 {
    a.mul_add(b, c)
}

extern "C" fn fmaf(a: f32, b: f32, c: f32) -> f32 {
    a.mul_add(b, c)
}
