//! Encoding, reading and refusing tables; choosing variants; faults.

use kernelrt::DType::*;
use kernelrt::abi::Variant;
use kernelrt::table::{Loaded, encode};
use kernelrt::{Backend, ErrorKind, Library, Location, Options, spec};

use crate::support::{describe, kernel, load};
use crate::{args, assert_fails, each, whole_loop};

fn sample() -> Vec<spec::Kernel> {
    vec![
        describe("smooth", "x: ... N, w: K -> ... (N-K+5000000000)", &[&[Float32; 3], &[Float64; 3]]),
        describe("append", "cache: inout Dims... S 3, at: ()", &[&[Float16, Int64]]),
        describe("größe", "n: () -> (n*2), M", &[&[Int32, Bool, Complex128]]),
    ]
}

fn words(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)).collect()
}

fn open(words: &[u64]) -> kernelrt::Result<Library<'_>> {
    // SAFETY: it is a table, and none of its code is called.
    unsafe { Library::from_table(words.as_ptr().cast()) }
}

#[test]
fn a_table_gives_back_its_description() {
    let encoded = encode("lib", &sample(), &Variant::ALL).unwrap();
    assert_eq!(encoded.bytes[..8], [(encoded.bytes.len() as u32).to_le_bytes(), [1, 0, 0, 0]].concat());
    assert_eq!(encoded, encode("lib", &sample(), &Variant::ALL).unwrap());
    let table = words(&encoded.bytes);
    let library = open(&table).unwrap();
    assert_eq!(Vec::from_iter(library.kernels().map(|kernel| kernel.to_spec())), sample());
    assert_eq!(
        Vec::from_iter(library.kernels().map(|kernel| kernel.signatures().next().unwrap())),
        [
            "... * N * float32, K * float32 -> ... * (N-K+5000000000) * float32",
            "inout Dims... * S * 3 * float16, int64 -> void",
            "int32 -> ((n*2) * bool, M * complex128)"
        ]
    );
    let message = "`lib` has no kernel named `smoth`; it has smooth, append, größe";
    assert_fails(library.kernel("smoth"), ErrorKind::NotFound, message);
}

#[test]
fn every_name_is_found() {
    let kernels = Vec::from_iter((0..500).map(|n| describe(&format!("f{n}"), "x: ...", &[])));
    let library = load(&kernels, &[]).library();
    kernels.iter().for_each(|kernel| assert_eq!(library.kernel(&kernel.name).unwrap().doc(), kernel.doc));
}

#[test]
fn damage_to_any_byte_but_the_code_slots_is_refused() {
    let encoded = encode("lib", &sample(), &Variant::ALL).unwrap();
    let in_slot = |at: &usize| encoded.slots.iter().any(|slot| slot.offset == at / 8 * 8);
    for at in (0..encoded.bytes.len()).filter(|at| !in_slot(at)) {
        let mut bytes = encoded.bytes.clone();
        bytes[at] ^= 1 << (at % 8);
        assert_eq!(open(&words(&bytes)).unwrap_err().kind(), ErrorKind::Table, "byte {at}");
    }
}

#[test]
fn a_right_checksum_does_not_excuse_a_wrong_record() {
    let (encoded, mut refused) = (encode("lib", &sample(), &[]).unwrap().bytes, 0);
    // The fields before this give the table's size and its checksum.
    for (at, byte) in (28..encoded.len()).flat_map(|at| [1, 3, 7, 0x80, 0xFF].map(|byte| (at, byte))) {
        let mut bytes = encoded.clone();
        bytes[at] = byte;
        kernelrt::table::seal(&mut bytes);
        match open(&words(&bytes)) {
            Ok(library) => library.kernels().for_each(|kernel| assert_eq!(kernel.to_spec().name, kernel.name())),
            Err(error) => refused += usize::from(error.kind() == ErrorKind::Table),
        }
    }
    assert!(refused > encoded.len(), "{refused}");
}

#[test]
fn a_newer_table_is_refused() {
    let mut bytes = encode("lib", &sample(), &[]).unwrap().bytes;
    bytes[4] = 2;
    let message = "the dispatch table has format 2, newer than this runtime's 1: update kernelrt";
    assert_fails(open(&words(&bytes)), ErrorKind::Table, message);
}

#[test]
fn the_encoder_refuses_what_the_dispatcher_could_not_run() {
    let racy = describe("f", "x: ... -> N", &[]);
    assert_fails(encode("lib", &[racy], &[]), ErrorKind::Table, "the kernel `f` has an output that lacks the ellipsis");
}

#[test]
fn a_back_end_runs_its_variant_or_fails() {
    let code = [
        each!(|f, i| f.set(0, i, &[], 0u8)),
        each!(|f, i| f.set(0, i, &[], 1u8)),
        each!(|f, i| f.set(0, i, &[], 2u8)),
        each!(|f, i| f.set(0, i, &[], 3u8)),
    ];
    let run = |variants: &[Variant], backend| {
        let encoded = encode("lib", &[describe("f", " -> ()", &[&[UInt8]])], variants).unwrap();
        // SAFETY: each variant writes one byte.
        let table = unsafe { Loaded::new(&encoded, |slot| code[slot.variant as usize] as *const u8) };
        let results = table.library().kernel("f").unwrap().call_with(&[], &Options::new().backend(backend));
        results.map(|results| Variant::ALL[results[0].as_bytes()[0] as usize]).map_err(|error| error.kind())
    };
    let best =
        |variants: &[Variant]| variants.iter().copied().rfind(|one| one.is_supported()).ok_or(ErrorKind::Backend);
    assert_eq!(run(&Variant::ALL, Backend::Auto), best(&Variant::ALL));
    assert_eq!(run(&Variant::ALL, Backend::Cranelift), best(&Variant::ALL[..2]));
    assert_eq!(run(&Variant::ALL, Backend::Baseline), Ok(Variant::Baseline));
    assert_eq!(run(&Variant::ALL, Backend::Avx2), best(&[Variant::Avx2]));
    assert_eq!(run(&Variant::ALL[..2], Backend::Avx2), Err(ErrorKind::Backend));
    assert_eq!(run(&Variant::ALL, Backend::Avx512), best(&[Variant::Avx512]));
    assert_eq!(run(&Variant::ALL[..3], Backend::Avx512), Err(ErrorKind::Backend));
    assert_eq!(run(&Variant::ALL[..3], Backend::Auto), best(&Variant::ALL[..3]));
    assert_eq!(run(&[Variant::Baseline], Backend::Auto), Ok(Variant::Baseline));
}

#[test]
#[cfg(all(target_arch = "x86_64", not(miri)))]
fn cpu_detection_agrees_with_the_standard_library() {
    use std::arch::is_x86_feature_detected as has;
    let avx_fma = has!("avx") && has!("fma") && has!("sse4.2") && has!("popcnt");
    assert_eq!(Variant::AvxFma.is_supported(), avx_fma);
    let avx2 = avx_fma && has!("avx2") && has!("f16c") && has!("bmi1") && has!("bmi2");
    assert_eq!(Variant::Avx2.is_supported(), avx2);
    let avx512 = has!("avx512f") && has!("avx512dq") && has!("avx512bw") && has!("avx512vl");
    assert_eq!(Variant::Avx512.is_supported(), avx2 && avx512);
}

#[test]
fn a_status_becomes_a_located_error() {
    let f = kernel("status: ()", &[(&[Int32], whole_loop!(|f| f.fail(f.get(0, 0, &[]), [-7, 3])))]);
    assert_fails(f.call(args![1]), ErrorKind::Index, "k.k:2:5: index -7 is out of bounds for size 3");
    let error = f.call(args![2]).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Assertion, "not {0} positive"));
    assert_eq!(error.location(), Some(Location { file: "k.k", line: 3, column: 5 }));
    assert_eq!(f.call(args![-1]).unwrap_err().kind(), ErrorKind::Table);
}

#[test]
fn an_interpreter_stands_in_for_code() {
    let encoded = encode("lib", &[describe("f", "x: ()", &[&[Int8], &[Float32]])], &[]).unwrap();
    // SAFETY: there is no code, and the interpreter touches nothing.
    let table = unsafe { Loaded::new(&encoded, |_| std::ptr::null()) };
    let f = table.library().kernel("f").unwrap();
    let outcome = f.call_with(args![0.5], &Options::new().interpreter(&|index, _, _, _, _| index as i32 + 1));
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Assertion);
    assert_eq!(f.call(args![0.5]).unwrap_err().kind(), ErrorKind::Backend);
}
