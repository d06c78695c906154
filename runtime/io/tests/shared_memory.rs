//! Segments of shared memory, under names of this process's own.
#![cfg(target_os = "linux")]

use std::fs;

use kernelrt::DType;
use kernelrt_io::{Location, Segment};

/// Unlinks its name when it is dropped.
struct Name(String);

impl Name {
    fn new(test: &str) -> Name {
        Name(format!("kernelrt-io-{}-{test}", std::process::id()))
    }

    fn path(&self) -> String {
        format!("/dev/shm/{}", self.0)
    }
}

impl Drop for Name {
    fn drop(&mut self) {
        let _ = Segment::unlink(&self.0);
    }
}

#[test]
fn every_dtype_is_shared_in_place() {
    let name = Name::new("shared");
    for dtype in DType::ALL {
        let created = Segment::create(&name.0, dtype, &[2, 3]).unwrap();
        let mut attached = Segment::attach(&name.0).unwrap();
        assert_eq!((attached.view().dtype(), attached.view().shape()), (dtype, &[2, 3][..]));
        attached.bytes_mut().fill(1);
        drop(attached);
        assert_eq!(created.bytes(), vec![1; 6 * dtype.size()]);
        assert_eq!(
            Location::Shared(name.0.clone()).load().unwrap().view().to_array().unwrap().as_bytes(),
            created.bytes()
        );
    }
}

#[test]
fn a_segment_may_be_too_long_but_not_too_short() {
    let name = Name::new("sizes");
    let header = |dtype: &str| format!("\x01\0\0\0\x02\0\0\0{dtype:\0<16}L").into_bytes();
    fs::write(name.path(), [header("byte"), vec![9; 16]].concat()).unwrap();
    assert_eq!(Segment::attach(&name.0).unwrap().bytes(), [9, 9]);
    let whole = [header("complex128"), vec![0; 32]].concat();
    for length in 0..whole.len() {
        fs::write(name.path(), &whole[..length]).unwrap();
        let message = Segment::attach(&name.0).unwrap_err().to_string();
        assert!(message.starts_with(&format!("shm:{}: truncated", name.0)), "{message}");
    }
}

#[test]
fn a_name_is_not_a_path() {
    assert!(Segment::attach("a/b").unwrap_err().to_string().contains("one word"));
}
