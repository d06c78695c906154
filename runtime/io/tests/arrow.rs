//! Ragged and missing data, through IPC files and the C data interface.

use std::fs;

use kernelrt::{Axis, Bitmap, DType, Extent, View};
use kernelrt_io::{Appender, Array, ArrowArray, ArrowSchema, AtomicFile, Location, Source};

/// `[[[1, 2]], null, [], [[5, null], [7, 8]]]`, whose null row spans the values 3 and 4.
fn ragged() -> Array {
    let present = |bytes| Some(Bitmap { bytes, offset: 0 });
    let axes = [
        Axis { extent: Extent::Fixed(4), validity: present(&[0b1101]) },
        Extent::Offsets32(&[0, 1, 2, 2, 4]).into(),
        Axis { extent: Extent::Fixed(2), validity: present(&[0b1101_1111]) },
    ];
    View::from(&[1i16, 2, 3, 4, 5, 6, 7, 8]).with_axes(&axes).unwrap().to_array().unwrap().into()
}

const ROWS: [&str; 4] = ["[[1,2]]", "null", "[]", "[[5,null],[7,8]]"];

/// Reads every value that the array reaches.
fn text(array: &Array) -> String {
    fn row(axes: &[Axis], index: usize, values: &kernelrt::Array) -> String {
        let Some((axis, inner)) = axes.split_first() else {
            return values.as_bytes()[index * values.dtype().size()].to_string();
        };
        let item = |item| if axis.is_present(item) { row(inner, item, values) } else { "null".into() };
        format!("[{}]", Vec::from_iter(axis.extent.row(index).map(item)).join(","))
    }
    let copy = array.view().to_array().unwrap();
    let fixed = Vec::from_iter(copy.shape().iter().map(|&size| Axis::from(Extent::Fixed(size))));
    row(if copy.axes().is_empty() { &fixed } else { copy.axes() }, 0, &copy)
}

fn file(batches: &[Array]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.arrow");
    let mut appender = Appender::create(&Location::parse(&path), None).unwrap();
    batches.iter().for_each(|batch| appender.append(batch.view()).unwrap());
    AtomicFile::commit([appender.finish().unwrap()]).unwrap();
    fs::read(path).unwrap()
}

fn through_c(array: &Array) -> Array {
    let (schema, exported) = array.to_arrow().unwrap();
    // SAFETY: they were made together.
    unsafe { Array::from_arrow(&schema, exported) }.unwrap()
}

#[test]
fn every_slice_survives_a_file_and_the_c_interface() {
    for start in 0..=4 {
        for end in start..=4 {
            let (part, expected) = (ragged().rows(start..end), format!("[{}]", ROWS[start..end].join(",")));
            assert_eq!(text(&part), expected);
            assert_eq!(text(&through_c(&part)), expected);
            assert_eq!(text(&Source::memory("x", file(&[part])).load(None).unwrap()), expected);
        }
    }
}

#[test]
fn batches_load_apart_or_joined_from_any_source() {
    let bytes = file(&[ragged().rows(0..1), ragged().rows(1..1), ragged().rows(1..4)]);
    // One byte in front misaligns every offset.
    let shifted = [&[0], &bytes[..]].concat();
    struct Misaligned(Vec<u8>);
    impl AsRef<[u8]> for Misaligned {
        fn as_ref(&self) -> &[u8] {
            &self.0[1..]
        }
    }
    let served = Source::ranges("x", bytes.len() as u64, move |offset, buffer| {
        buffer.copy_from_slice(&bytes[offset as usize..][..buffer.len()]);
        Ok(())
    });
    for source in [served, Source::memory("x", Misaligned(shifted))] {
        assert_eq!(source.list().unwrap()[0].datashape, Ok("4 * ?var * 2 * ?int16".into()));
        assert_eq!(source.load_batches(Some("result")).unwrap().len(), 3);
        assert_eq!(text(&source.load(None).unwrap()), text(&ragged()));
    }
}

#[test]
fn lists_of_fixed_size_are_dense_and_values_are_not_copied() {
    let dense: Array = View::new(&[1u8, 2, 3, 4, 5, 6], &[3, 2]).unwrap().to_array().unwrap().into();
    let lent = through_c(&dense);
    assert_eq!(lent.view().as_ptr(), dense.view().as_ptr());
    drop(dense);
    assert_eq!((lent.view().shape(), lent.view().axes()), (&[3, 2][..], &[][..]));
    assert_eq!(text(&lent.rows(1..3)), "[[3,4],[5,6]]");
}

#[test]
fn bools_are_bits_in_arrow_and_bytes_here() {
    let bools: Array = View::from(&[true, false, true].repeat(3)).to_array().unwrap().into();
    for array in [through_c(&bools), Source::memory("x", file(&[bools])).load(None).unwrap()] {
        assert_eq!((array.view().dtype(), &*text(&array)), (DType::Bool, "[1,0,1,1,0,1,1,0,1]"));
    }
}

#[test]
fn a_released_array_is_refused() {
    // SAFETY: released structs have no buffers.
    let refusal = unsafe { Array::from_arrow(&ArrowSchema::default(), ArrowArray::default()) }.unwrap_err();
    assert!(refusal.to_string().contains("released"));
}

#[test]
fn what_a_format_cannot_hold_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |name: &str, view| Location::parse(folder.path().join(name)).save(view).unwrap_err().to_string();
    let missing = [Axis { extent: Extent::Fixed(2), validity: Some(Bitmap { bytes: &[1], offset: 0 }) }];
    let (ragged, complex) = (ragged(), kernelrt::Array::zeros(DType::Complex128, &[1]).unwrap());
    assert!(refusal("x.npy", ragged.view()).contains("is ragged"));
    assert!(refusal("x.npy", View::from(&[1, 2]).with_axes(&missing).unwrap()).contains("missing values"));
    assert!(refusal("x.arrow", complex.view()).contains("Arrow has no complex128"));
    assert!(refusal("x.safetensors", complex.view()).contains("has no complex128"));
    assert!(refusal("x.arrow", View::new(&[1], &[]).unwrap()).contains("no dimensions"));
    assert!(refusal("x.csv", complex.view()).contains("an output is"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn an_appender_says_why_it_cannot_finish() {
    let folder = tempfile::tempdir().unwrap();
    for (name, cause) in [("x.arrow", "the rows appended number 4, not 3"), ("x.npy", "an earlier append failed")] {
        let mut appender = Appender::create(&Location::parse(folder.path().join(name)), Some(3)).unwrap();
        assert_eq!(appender.append(ragged().view()).is_ok(), name == "x.arrow");
        assert!(appender.finish().unwrap_err().to_string().ends_with(cause));
    }
}

#[test]
fn bad_offsets_name_the_file_and_the_cause() {
    let good = file(&[ragged()]);
    let encode = |offsets: [i32; 5]| offsets.map(i32::to_le_bytes).concat();
    let at = good.windows(20).position(|window| window == encode([0, 1, 2, 2, 4])).unwrap();
    let cases = [([0, 2, 1, 2, 4], "out of order"), ([-1, 1, 2, 2, 4], "out of range"), ([0, 1, 2, 2, 999], "1998")];
    for (offsets, cause) in cases {
        let mut bytes = good.clone();
        bytes[at..at + 20].copy_from_slice(&encode(offsets));
        let message = Source::memory("x.arrow", bytes).load(None).unwrap_err().to_string();
        assert!(message.starts_with("x.arrow:result: ") && message.contains(cause), "{message}");
    }
}

/// A file is a stream between a signature and a footer.
fn stream(batches: &[Array]) -> Vec<u8> {
    let file = file(batches);
    let footer = u32::from_le_bytes(file[file.len() - 10..][..4].try_into().unwrap()) as usize;
    file[8..file.len() - 10 - footer].to_vec()
}

#[test]
fn a_stream_ends_only_after_a_whole_message() {
    let good = stream(&[ragged().rows(0..1), ragged().rows(1..4)]);
    let load = |bytes: &[u8]| Source::memory("x", bytes.to_vec()).load(None);
    let whole = Vec::from_iter((0..=good.len()).filter_map(|end| load(&good[..end]).ok()).map(|array| text(&array)));
    assert_eq!(whole, ["[]", "[[[1,2]]]", &text(&ragged()), &text(&ragged())]);
    assert!(load(&good.repeat(2)).unwrap_err().to_string().contains("but the file goes on"));
}

#[test]
fn damage_never_panics_and_a_truncated_file_is_always_refused() {
    let [file, stream] = [file, stream].map(|write| write(&[ragged(), ragged()]));
    assert!((0..file.len()).all(|end| Source::memory("x", file[..end].to_vec()).load(None).is_err()));
    for good in [file, stream] {
        for at in 0..good.len() {
            for value in [0, 1, 9, 0x7f, 0x80, 0xff] {
                let mut bytes = good.clone();
                bytes[at] = value;
                let source = Source::memory("x", bytes);
                let _ = source.list();
                if let Ok(array) = source.load(None) {
                    assert!(text(&array).starts_with('['));
                }
            }
        }
    }
}
