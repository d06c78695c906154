//! Every parser of ours, and valid inputs to start from. Any input may be refused, and none may panic.

use std::path::{Path, PathBuf};
use std::{fs, process, thread};

use kernelc::Sources;
use kernelc::package::{self, Manifest};
use kernelrt::abi::Variant;
use kernelrt::spec::{Argument, Role};
use kernelrt::{Arg, Array, Library, Options, View, table};
use kernelrt_io::{Location, Segment, Source};

pub struct Parser {
    pub name: &'static str,
    /// Whether it took the input.
    pub parse: fn(&[u8]) -> bool,
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub static PARSERS: [Parser; 5] = [
    Parser { name: "source", parse: |bytes| compile(bytes).is_some(), seeds: || programs("../programs") },
    Parser { name: "data", parse: data, seeds: data_files },
    Parser {
        name: "segment",
        parse: segment,
        seeds: || vec![saved(&Location::Shared(segment_name()), &segment_path())],
    },
    Parser { name: "table", parse: dispatch_table, seeds: tables },
    Parser { name: "manifest", parse: |bytes| Manifest::parse(bytes).is_ok(), seeds: manifests },
];

/// What any import finds.
const IMPORTED: &[u8] = b"A = 1\ndef f(x):\n    return x + A\n";

fn compile(bytes: &[u8]) -> Option<kernelc::Library> {
    let work = || {
        let mut sources = Sources::default();
        let mut read = |path: &Path| Ok(if path == "k.k" { bytes } else { IMPORTED }.into());
        let (library, diagnostics) = match kernelc::Program::load(&mut sources, Path::new("k.k"), &mut read) {
            Ok(program) => kernelc::compile(&sources, &program, None),
            Err(errors) => (None, errors),
        };
        assert!(library.is_some() || !diagnostics.is_empty());
        diagnostics.iter().for_each(|diagnostic| assert!(diagnostic.render(&sources, false).contains("k.k")));
        library
    };
    let builder = thread::Builder::new().stack_size(kernelc::STACK_BYTES);
    thread::scope(|scope| builder.spawn_scoped(scope, work).expect("a thread starts").join().expect("it ends"))
}

fn programs(folder: impl AsRef<Path>) -> Vec<Vec<u8>> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).expect("the folder is there");
    let mut paths = Vec::from_iter(entries.map(|entry| entry.expect("it can be listed").path()));
    paths.sort();
    let read = |path: PathBuf| if path.is_dir() { programs(path) } else { vec![fs::read(path).expect("it is a file")] };
    paths.into_iter().flat_map(read).collect()
}

/// Loads each array, and has it read whole by writing it again.
fn data(bytes: &[u8]) -> bool {
    let source = Source::memory("input", bytes.to_vec());
    let copy = std::env::temp_dir().join(format!("kernelc-fuzz-{}.arrow", process::id()));
    let load = |name: &str| {
        let array = source.load(Some(name).filter(|name| !name.is_empty())).ok()?;
        // A few bytes may describe any number of empty rows.
        let positions = array.view().shape().iter().fold(1, |count: usize, &size| count.saturating_mul(size.max(1)));
        if positions < 1 << 20 && Location::parse(&copy).save(array.view()).is_ok() {
            fs::remove_file(&copy).expect("it was written");
        }
        Some(())
    };
    source.list().is_ok_and(|entries| entries.iter().filter_map(|entry| load(&entry.name)).count() > 0)
}

fn data_files() -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let paths = ["x.npy", "x.safetensors", "x.arrow"].map(|name| folder.path().join(name));
    paths.iter().map(|path| saved(&Location::parse(path), path)).collect()
}

fn saved(location: &Location, path: &Path) -> Vec<u8> {
    location.save(View::new(&[1f32, 2.0, 3.0, 4.0, 5.0, 6.0], &[2, 3]).expect("it fits")).expect("it can be saved");
    let bytes = fs::read(path).expect("it was saved");
    fs::remove_file(path).expect("it was saved");
    bytes
}

fn segment(bytes: &[u8]) -> bool {
    fs::write(segment_path(), bytes).expect("there is shared memory");
    let attached = Segment::attach(&segment_name());
    Segment::unlink(&segment_name()).expect("it was written");
    attached.is_ok_and(|segment| segment.view().to_array().is_ok())
}

fn segment_name() -> String {
    format!("kernelc-fuzz-{}", process::id())
}

fn segment_path() -> PathBuf {
    Path::new("/dev/shm").join(segment_name())
}

/// Opens it, reads all of it, and matches arguments to each kernel.
fn dispatch_table(bytes: &[u8]) -> bool {
    // A table is as long as its header says, if that agrees with itself: a linker put it there.
    let number = |at: usize| bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |&word| u32::from_le_bytes(word));
    let Some(mut sealed) = bytes.get(..number(0) as usize).map(Vec::from) else { return false };
    table::seal(&mut sealed);
    sealed.resize(sealed.len().max(64).next_multiple_of(8), 0);
    let words = Vec::from_iter(sealed.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)));
    // SAFETY: as above, and no code is called.
    let Ok(library) = (unsafe { Library::from_table(words.as_ptr().cast()) }) else { return false };
    for kernel in library.kernels() {
        _ = library.kernel(kernel.name());
        let spec = kernel.to_spec();
        let Some(first) = spec.loops.first() else { continue };
        let parameters = spec.signature.arguments.iter().zip(&first.dtypes).filter(|(it, _)| it.role != Role::Result);
        let zeros = |(it, &dtype): (&Argument, _)| Array::zeros(dtype, &vec![1; it.core.len()]).expect("it is small");
        let mut arrays = Vec::from_iter(parameters.map(zeros));
        _ = kernel.result_shapes(
            &Vec::from_iter(arrays.iter_mut().map(|array| Arg::from(array.view_mut()))),
            &Options::new(),
        );
    }
    true
}

fn example() -> kernelc::Library {
    let kernel = "\nkernel cut[T: float](x: ... * N * T, n: int32) -> ... * (min(N, n) // 2 + 1) * T:\n    return 0\n";
    compile((include_str!("../../examples/histogram.k").to_owned() + kernel).as_bytes()).expect("the example compiles")
}

fn tables() -> Vec<Vec<u8>> {
    vec![table::encode("k", &example().kernels, &Variant::ALL).expect("it is small").bytes]
}

fn manifests() -> Vec<Vec<u8>> {
    let mut built =
        package::package(&example(), "k", &target_lexicon::Triple::host(), None).expect("the example builds");
    Vec::from_iter(built.others.pop().map(|manifest| manifest.bytes))
}
