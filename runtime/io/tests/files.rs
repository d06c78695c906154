//! Files made byte by byte: good ones, lying ones and damaged ones, over each kind of source.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use kernelrt::{DType, View};
use kernelrt_io::{Array, AtomicFile, Location, Source, Staged, Writer};

fn npy(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn plain(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    npy(&format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n"), data)
}

fn safetensors(header: &str, data: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn npz(member: &[u8], deflate: bool) -> Vec<u8> {
    zip(&["x.npy"], member, deflate)
}

fn zip(names: &[&str], member: &[u8], deflate: bool) -> Vec<u8> {
    use std::io::Write;
    let mut bytes = Vec::new();
    let mut archive = rawzip::ZipArchiveWriter::new(&mut bytes);
    let method = if deflate { rawzip::CompressionMethod::DEFLATE } else { rawzip::CompressionMethod::STORE };
    for &name in names {
        let (mut entry, config) = archive.new_file(name).compression_method(method).start().unwrap();
        let mut counted = config.wrap(std::io::sink());
        counted.write_all(member).unwrap();
        let packed = if deflate { miniz_oxide::deflate::compress_to_vec(member, 6) } else { member.to_vec() };
        entry.write_all(&packed).unwrap();
        entry.finish(counted.finish().unwrap().1).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

/// A source that counts the bytes asked of it.
fn served(bytes: Vec<u8>) -> (Source, Arc<AtomicUsize>) {
    let fetched = Arc::new(AtomicUsize::new(0));
    let count = fetched.clone();
    let source = Source::ranges("served", bytes.len() as u64, move |offset, buffer| {
        count.fetch_add(buffer.len(), Ordering::Relaxed);
        buffer.copy_from_slice(&bytes[offset as usize..][..buffer.len()]);
        Ok(())
    });
    (source, fetched)
}

fn bytes_of(array: &Array) -> Vec<u8> {
    array.view().to_array().unwrap().as_bytes().to_vec()
}

fn layout(view: View) -> (DType, Vec<usize>, Vec<isize>) {
    (view.dtype(), view.shape().to_vec(), (0..view.shape().len()).map(|dimension| view.stride(dimension)).collect())
}

fn refusal(bytes: Vec<u8>) -> String {
    Source::memory("bad", bytes).load(None).unwrap_err().to_string()
}

const DATA: [u8; 12] = [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0];

fn good_files() -> [Vec<u8>; 4] {
    let member = plain("'<i2'", "(2, 3)", &DATA);
    let tensor = safetensors(r#"{"x":{"dtype":"I16","shape":[2,3],"data_offsets":[0,12]}}"#, &DATA);
    [npz(&member, false), npz(&member, true), member, tensor]
}

#[test]
fn every_format_loads_from_every_source() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data");
    for bytes in good_files() {
        fs::write(&path, &bytes).unwrap();
        for source in [Source::map(&path).unwrap(), Source::memory("x", bytes.clone()), served(bytes).0] {
            assert_eq!(source.list().unwrap()[0].datashape, Ok("2 * 3 * int16".into()));
            let array = source.load(None).unwrap();
            drop(source);
            assert_eq!(layout(array.view()), (DType::Int16, vec![2, 3], vec![6, 2]));
            assert_eq!(bytes_of(&array), DATA);
        }
    }
}

#[test]
fn an_array_is_a_view_of_its_source() {
    let [stored, _, member, tensor] = good_files();
    for bytes in [stored, member, tensor] {
        let inside = bytes.as_ptr_range();
        assert!(inside.contains(&Source::memory("x", bytes).load(None).unwrap().view().as_ptr()));
    }
}

#[test]
fn only_the_wanted_range_is_fetched() {
    let header = r#"{"big":{"dtype":"U8","shape":[99996],"data_offsets":[0,99996]},
        "small":{"dtype":"F32","shape":[],"data_offsets":[99996,100000]}}"#;
    let (source, fetched) = served(safetensors(header, &[7; 100_000]));
    assert_eq!(bytes_of(&source.load(Some("small")).unwrap()), [7; 4]);
    assert!(fetched.load(Ordering::Relaxed) < 200);
}

#[test]
fn old_and_foreign_npy_headers() {
    let header = "{\"shape\": (2L, 1L), 'fortran_order': True, 'descr': '>c8'}";
    let array = Source::memory("x", npy(header, &std::array::from_fn::<u8, 16, _>(|n| n as u8))).load(None).unwrap();
    assert_eq!(layout(array.view()), (DType::Complex64, vec![2, 1], vec![8, 16]));
    assert_eq!(bytes_of(&array)[..8], [3, 2, 1, 0, 7, 6, 5, 4]);
}

#[test]
fn lying_headers_are_refused_with_their_cause() {
    let tensor = |fields: &str| safetensors(&format!(r#"{{"x":{{{fields}}}}}"#), &DATA);
    let cases = [
        (vec![], "the file is empty"),
        (b"1,2,3\n".to_vec(), "not a .npy"),
        (b"PK,price\n1,2\n".to_vec(), "not a .npy"),
        (br#"{"data":{"x":[1]}}"#.to_vec(), "not a .npy"),
        (b"PAR1".to_vec(), "Parquet is not read"),
        (b"x,y\n1,2\n3,4\n".to_vec(), "not a .npy"),
        (plain("'|O'", "(1,)", &DATA), "pickled"),
        (plain("[('a', '<i4')]", "(1,)", &DATA), "structured"),
        (plain("'<U3'", "(1,)", &DATA), "\"<U3\" is not supported"),
        (plain("'<f8'", "(-1,)", &DATA), "expected a size"),
        (plain("'<f8'", "(1000000000000,)", &DATA), "truncated"),
        (plain("'<f8'", "(4294967296, 4294967296)", &DATA), "overflows"),
        (plain("'<f8'", "(0, 4294967296, 4294967296)", &DATA), "overflows"),
        (plain("'<f8'", &format!("({})", "1,".repeat(65)), &DATA), "65 dimensions"),
        (npy("{'descr': '<f8'}", &DATA), "lacks"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "the limit"),
        (b"\x93NUMPY\x09\x00\x00\x00".to_vec(), "version 9.0"),
        (npz(&plain("'<f8'", "(1000000000000,)", &DATA), true), "header needs"),
        (tensor(r#""dtype":"F8_E4M3","shape":[12],"data_offsets":[0,12]"#), "not supported"),
        (tensor(r#""dtype":"I16","shape":[5],"data_offsets":[0,12]"#), "takes 10 bytes"),
        (tensor(r#""dtype":"I16","shape":[6],"data_offsets":[12,0]"#), "takes 12 bytes"),
        (tensor(r#""dtype":"I16","shape":[6],"data_offsets":[2,14]"#), "truncated"),
        (tensor(r#""dtype":"I16","shape":[-6],"data_offsets":[0,12]"#), "not a list of sizes"),
        ([&[255, 255, 255, 255, 0, 0, 0, 0][..], b"{}"].concat(), "the limit"),
    ];
    for (bytes, cause) in cases {
        let message = refusal(bytes);
        assert!(message.starts_with("bad") && message.contains(cause), "{message:?} lacks {cause:?}");
    }
}

#[test]
fn damage_never_panics_and_truncation_is_always_refused() {
    for good in good_files() {
        for at in 0..good.len() {
            assert!(refusal(good[..at].to_vec()).starts_with("bad"));
            for value in [0, 1, 0x7f, 0x80, 0xff] {
                let mut bytes = good.clone();
                bytes[at] = value;
                let source = Source::memory("bad", bytes);
                let _ = source.list();
                if let Ok(array) = source.load(None) {
                    assert!(bytes_of(&array).len() <= good.len());
                }
            }
        }
    }
}

#[test]
fn any_damage_to_a_stored_member_is_refused() {
    let [stored, _, member, _] = good_files();
    let start = stored.windows(member.len()).position(|window| window == member).unwrap();
    for at in start..start + member.len() {
        let mut bytes = stored.clone();
        bytes[at] ^= 1;
        assert_eq!(refusal(bytes.clone()), "bad:x: the member is damaged: its checksum is wrong");
        assert!(served(bytes).0.load(None).is_err());
    }
}

#[test]
fn a_name_that_two_arrays_have_is_refused() {
    let tensor = r#"{"dtype":"I16","shape":[6],"data_offsets":[0,12]}"#;
    let tensors = safetensors(&format!(r#"{{"x":{tensor},"y":{tensor},"x":{tensor}}}"#), &DATA);
    for bytes in [tensors, zip(&["x.npy", "y.npy", "x.npy"], &plain("'<i2'", "(6,)", &DATA), false)] {
        let source = Source::memory("file", bytes);
        let refusal = source.load(Some("x")).unwrap_err();
        assert_eq!(refusal.to_string(), "file: 2 arrays are called `x`; give each a name of its own");
        let listed = Vec::from_iter(source.list().unwrap().into_iter().map(|entry| entry.datashape));
        assert_eq!(listed, [Err(refusal.clone()), Ok("6 * int16".into()), Err(refusal)]);
        assert_eq!(bytes_of(&source.load(Some("y")).unwrap()), DATA);
    }
}

#[cfg(unix)]
#[test]
fn a_file_of_any_name_takes_an_arrays_name() {
    let folder = tempfile::tempdir().unwrap();
    let load = |text: &str| Location::parse(folder.path().join(text)).load();
    let [.., unnamed, named] = good_files();
    for file in ["t.ipc", "model.bin", "MODEL.SAFETENSORS", "weights", "12:30", "a.npz:b"] {
        fs::write(folder.path().join(file), &named).unwrap();
        assert_eq!(bytes_of(&load(file).unwrap()), DATA);
        assert_eq!(bytes_of(&load(&format!("{file}:x")).unwrap()), DATA);
        assert!(load(&format!("{file}:y")).unwrap_err().to_string().contains("there is no array `y`"));
    }
    fs::write(folder.path().join("x.npy"), unnamed).unwrap();
    assert!(load("x.npy:x").unwrap_err().to_string().contains("has no names"));
    assert!(load("absent.ipc:x").unwrap_err().to_string().contains("absent.ipc: No such file"));
}

#[test]
fn an_absent_name_lists_those_present() {
    let [stored, ..] = good_files();
    let message = Source::memory("a.npz", stored).load(Some("y")).unwrap_err().to_string();
    assert_eq!(message, "a.npz: there is no array `y`; it holds `x`");
}

#[test]
fn a_colon_starts_a_name_only_after_a_known_suffix() {
    let file = |path: &str, name: Option<&str>| Location::File { path: path.into(), name: name.map(String::from) };
    assert_eq!(Location::parse("12:30/x.npy"), file("12:30/x.npy", None));
    assert_eq!(Location::parse("C:\\x.safetensors:a:0"), file("C:\\x.safetensors", Some("a:0")));
    assert_eq!(Location::parse("shm:x.npz:y"), Location::Shared("x.npz:y".into()));
}

#[test]
fn an_output_appears_only_when_committed_and_may_replace_its_input() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["x.npy", "x.safetensors"] {
        let location = Location::parse(folder.path().join(name));
        let write = |value: u8| {
            let mut writer = Writer::create(&location, DType::UInt8, &[3]).unwrap();
            writer.write_rows(0, View::from(&[value; 3])).unwrap();
            writer.finish()
        };
        AtomicFile::commit([write(1)]).unwrap();
        drop(write(2));
        assert!(AtomicFile::commit([write(3), write(4)]).unwrap_err().to_string().contains("two outputs"));
        let input = location.load().unwrap();
        AtomicFile::commit([write(5)]).unwrap();
        assert_eq!((bytes_of(&input), bytes_of(&location.load().unwrap())), (vec![1; 3], vec![5; 3]));
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn an_output_keeps_its_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real"), folder.path().join("link"));
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&real, &link).unwrap();
    Staged::write(&[(link.clone(), b"new".into())]).unwrap().commit().unwrap();
    assert_eq!(fs::read(&real).unwrap(), b"new");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    fs::remove_file(&real).unwrap();
    Staged::write(&[(link, b"again".into())]).unwrap().commit().unwrap();
    assert_eq!(fs::read(&real).unwrap(), b"again");
}

#[test]
fn two_spellings_of_a_new_file_are_one_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("inner")).unwrap();
    let files = ["x", "inner/../x"].map(|name| (folder.path().join(name), Vec::new()));
    assert!(Staged::write(&files).err().unwrap().to_string().contains("two outputs"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn an_output_never_drops_another_array() {
    let folder = tempfile::tempdir().unwrap();
    let tensors = |names: &[&str]| {
        let entry = |name| format!(r#""{name}":{{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}"#);
        safetensors(&format!("{{{}}}", Vec::from_iter(names.iter().map(entry)).join(",")), &[1])
    };
    let [archive, ..] = good_files();
    let cases = [
        (tensors(&["a", "b"]), "m.safetensors:a", "`b` would be lost"),
        (tensors(&["a", "b"]), "m.safetensors", "`a` and 1 more would be lost"),
        (tensors(&["a"]), "m.safetensors", "`a` would be lost"),
        (tensors(&["a"]), "m.safetensors:b", "m.safetensors:a` replaces it"),
        (plain("'|O'", "()", b"\x80\x04"), "m.npy", "pickled"),
        (b"\x80\x04\x95 a bare pickle".to_vec(), "m.npy", "pickled"),
        (plain("[('a', '|u1'), ('b', '|u1')]", "(1,)", &[1, 2]), "m.npy", "structured"),
        (plain("'|u1'", "(1,)", &[1]).repeat(2), "m.npy", "a second array"),
        (plain("'|u1'", "(1,)", b"1 and notes"), "m.npy", "10 bytes follow the array"),
        (tensors(&["result", "result"]), "m.safetensors", "`result` would be lost"),
        (archive, "m.npy", "`x` would be lost"),
        (b"ARROW1\0\0 and no footer".to_vec(), "m.arrow", "there is no telling"),
        (b"FEA1\0\0\0\0".to_vec(), "m.feather:x", "there is no telling"),
    ];
    for (bytes, output, cause) in cases {
        let path = folder.path().join(output.split(':').next().unwrap());
        fs::write(&path, &bytes).unwrap();
        let message = Location::parse(folder.path().join(output)).save(View::from(&[7u8])).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
    fs::write(folder.path().join("m.safetensors"), tensors(&["a"])).unwrap();
    let only = Location::parse(folder.path().join("m.safetensors:a"));
    only.save(View::from(&[7u8])).unwrap();
    assert_eq!(bytes_of(&only.load().unwrap()), [7]);
}

#[test]
fn a_npy_file_of_two_arrays_is_not_read_as_one() {
    let source = Source::memory("two.npy", plain("'|u1'", "(1,)", &[1]).repeat(2));
    for error in [source.load(None).unwrap_err(), source.list().unwrap_err()] {
        assert!(error.to_string().contains("a second array starts at byte"), "{error}");
    }
    let padded = Source::memory("padded.npy", plain("'|u1'", "(1,)", &[7, 0, 0, 0, 0, 0, 0, 0]));
    assert_eq!(bytes_of(&padded.load(None).unwrap()), [7]);
}

#[test]
fn an_array_that_arrives_while_another_is_written_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let [slow, quick] = ["m.safetensors:a", "m.safetensors:b"].map(|name| Location::parse(folder.path().join(name)));
    let writer = Writer::create(&slow, DType::UInt8, &[1]).unwrap();
    quick.save(View::from(&[7u8])).unwrap();
    assert!(AtomicFile::commit([writer.finish()]).unwrap_err().to_string().contains("`b` would be lost"));
    assert_eq!(bytes_of(&quick.load().unwrap()), [7]);
}
