//! Files that NumPy, safetensors and pyarrow write are read here, and written again for them to read.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use kernelrt::View;
use kernelrt_io::Location;

fn python() -> Command {
    Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()))
}

fn script(step: &str, folder: &Path) {
    let done =
        python().arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/interop.py")).arg(step).arg(folder).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
}

#[test]
fn real_writers_and_readers_agree_with_ours() {
    let imports = python().args(["-c", "import numpy, pyarrow, safetensors"]).output();
    if !imports.is_ok_and(|done| done.status.success()) {
        assert!(std::env::var_os("CI").is_none(), "this test needs $PYTHON with numpy, pyarrow and safetensors");
        // The test harness would hide `eprintln!`.
        return writeln!(std::io::stderr(), "SKIPPED: $PYTHON lacks numpy, pyarrow or safetensors").unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    script("write", folder.path());
    let copies = fs::read_to_string(folder.path().join("copies.txt")).unwrap();
    assert!(copies.lines().count() > 100);
    for (from, to) in copies.lines().map(|line| line.split_once(' ').unwrap()) {
        let [from, to] = [from, to].map(|name| Location::parse(folder.path().join(name)));
        to.save(from.load().unwrap().view()).unwrap();
        assert!(!from.list().unwrap().is_empty());
    }
    let at = |name: &str| Location::parse(folder.path().join(name));
    for noted in ["noted.safetensors:x", "noted.arrow:x"] {
        at(noted).save(View::from(&[7i64, 8])).unwrap();
    }
    let message = at("noted.arrow:x").save(View::from(&[0.5, 1.5])).unwrap_err().to_string();
    assert!(message.contains("metadata would be lost, as it describes a column of another type"), "{message}");
    let message = at("annotated.arrow:x").save(View::from(&[1i8])).unwrap_err().to_string();
    assert!(message.contains("metadata would be lost, as some is not text"), "{message}");
    script("check", folder.path());

    for (n, cause) in fs::read_to_string(folder.path().join("refusals.txt")).unwrap().lines().enumerate() {
        let message = at(&format!("refused-{n}.arrow:x")).load().unwrap_err().to_string();
        assert!(message.contains(cause), "{message:?} lacks {cause:?}");
    }
    for table in ["plain.arrow", "plain-stream.arrow"] {
        let videos = at(table).list().unwrap().into_iter().find(|entry| entry.name == "videos").unwrap();
        assert_eq!(videos.datashape, Ok("5 * var * ?4 * 2 * 3 * ?int16".into()));
        let column = at(&format!("{table}:list")).load().unwrap();
        assert!(at(table).save(column.view()).unwrap_err().to_string().contains("would be lost"));
    }
}
