//! Writes a command's files, all or none.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use kernelrt_io::AtomicFile;

use crate::console::{self, Result};

/// Makes their folders too. No file is replaced until all have been written.
pub fn replace(files: impl IntoIterator<Item = (PathBuf, Vec<u8>)>) -> Result<()> {
    let files = Vec::from_iter(files);
    files.iter().filter_map(|(path, _)| path.parent()).try_for_each(make_folder)?;
    Ok(AtomicFile::write_all(&files)?)
}

/// Makes a folder, and keeps other builds out of it until the result is dropped. Where the system cannot lock a folder,
/// each file is still whole, but builds that race may each leave some.
pub fn lock(folder: &Path) -> Result<Option<File>> {
    make_folder(folder)?;
    Ok(File::open(folder).ok().filter(|folder| folder.lock().is_ok()))
}

fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| console::error(format!("cannot make {}: {cause}", folder.display())))
}
