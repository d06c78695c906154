//! Runs the code for Windows in this process, with its calling convention and a context that has it too.

use std::arch::asm;
use std::mem::offset_of;
use std::path::Path;

use cranelift_jit::{JITBuilder, JITModule};
use kernelrt::abi::{self, Variant};

use crate::{Sources, backend};

/// It takes heap memory, asks for threads with five arguments, and needs many registers.
const SOURCE: &str = "
kernel f(x: N * float64) -> N * float64:
    s = sin(x) ** 2 + cos(x) ** 2 + x
    return round(s + s[::-1])
";
const LENGTH: usize = 100_003;

type Task = unsafe extern "win64" fn(*const u8, isize, isize, *mut Context) -> i32;

#[repr(C)]
struct Context {
    size: usize,
    details: [i64; 2],
    allocate: extern "win64" fn(&mut Context, usize) -> *mut u8,
    release: extern "win64" fn(&mut Context, *mut u8),
    parallel: extern "win64" fn(&mut Context, Task, *const u8, isize, isize) -> i32,
    blocks: Vec<Vec<u8>>,
    costs: Vec<isize>,
}

extern "win64" fn allocate(context: &mut Context, bytes: usize) -> *mut u8 {
    context.blocks.push_mut(vec![0; bytes]).as_mut_ptr()
}

extern "win64" fn release(context: &mut Context, block: *mut u8) {
    context.blocks.retain(|kept| kept.as_ptr() != block);
}

extern "win64" fn parallel(context: &mut Context, task: Task, closure: *const u8, count: isize, cost: isize) -> i32 {
    context.costs.push(cost);
    // SAFETY: the loop passes a task with its own closure.
    unsafe { task(closure, 0, count, context) }
}

/// Calls a loop, and gives its status and what became of a mark in each register that it must preserve.
///
/// # Safety
/// `code` is a loop for Windows, and the arguments suit it.
unsafe fn call(code: *const u8, arguments: [usize; 4], mark: u64) -> (i32, [u64; 16]) {
    let (status, mut kept): (usize, _);
    kept = [mark; 16];
    // SAFETY: the caller vouches for the call, and the stack is aligned and has the callee's home area.
    unsafe {
        asm!(
            "sub rsp, 32", "call rax", "add rsp, 32",
            inout("rax") code => status,
            in("rcx") arguments[0], in("rdx") arguments[1], in("r8") arguments[2], in("r9") arguments[3],
            inout("rsi") kept[0], inout("rdi") kept[1], inout("r12") kept[2], inout("r13") kept[3],
            inout("r14") kept[4], inout("r15") kept[5], inout("xmm6") kept[6], inout("xmm7") kept[7],
            inout("xmm8") kept[8], inout("xmm9") kept[9], inout("xmm10") kept[10], inout("xmm11") kept[11],
            inout("xmm12") kept[12], inout("xmm13") kept[13], inout("xmm14") kept[14], inout("xmm15") kept[15],
            clobber_abi("win64"),
        );
    }
    (status as i32, kept)
}

#[test]
fn every_variant_keeps_the_convention() {
    assert_eq!(offset_of!(Context, parallel), offset_of!(abi::Context, parallel));
    let mut sources = Sources::default();
    let program = crate::Program::load(&mut sources, Path::new("f.k"), &mut |_| Ok(SOURCE.into())).unwrap();
    let library = crate::compile(&sources, &program, None).0.unwrap();
    let windows = "x86_64-pc-windows-msvc".parse().unwrap();
    for variant in Variant::ALL.into_iter().filter(|variant| variant.is_supported()) {
        let isa = backend::isa(&windows, variant, false).unwrap();
        let mut module = JITModule::new(JITBuilder::with_isa(isa, cranelift_module::default_libcall_names()));
        let code = backend::compile(&library.functions[0][0], &windows, variant, false).unwrap();
        let id = code.define(&mut module, &mut Default::default(), "f").unwrap()[0];
        module.finalize_definitions().unwrap();

        let (x, mut y): (Vec<f64>, _) = ((0..LENGTH).map(|n| n as f64).collect(), vec![0.0; LENGTH]);
        let (args, dimensions, steps) = ([x.as_ptr(), y.as_mut_ptr()], [1, LENGTH], [0usize, 0, 8, 8]);
        let size = offset_of!(Context, blocks);
        let mut context = Context { size, details: [0; 2], allocate, release, parallel, blocks: vec![], costs: vec![] };
        let arguments = [args.as_ptr() as usize, dimensions.as_ptr() as _, steps.as_ptr() as _, &raw mut context as _];
        // SAFETY: this CPU runs the variant, and the arrays have the sizes and steps that are given.
        let (status, kept) = unsafe { call(module.get_finalized_function(id), arguments, 0x1234_5678_9ABC) };

        assert_eq!((status, kept), (0, [0x1234_5678_9ABC; 16]), "{variant:?}");
        assert!(y.iter().all(|&sum| sum == (LENGTH + 1) as f64), "{variant:?}");
        assert!(context.blocks.is_empty() && context.blocks.capacity() > 0, "{variant:?}");
        assert!(matches!(context.costs[..], [64..100_000, 64..100_000]), "{variant:?}: {:?}", context.costs);
    }
}
