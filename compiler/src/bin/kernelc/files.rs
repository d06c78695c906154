//! Writes a command's files, all or none.

use std::fs;
use std::path::PathBuf;

use kernelrt_io::AtomicFile;

use crate::console::{self, Result};

/// Makes their folders too. No file is replaced until all have been written.
pub fn replace(files: impl IntoIterator<Item = (PathBuf, Vec<u8>)>) -> Result<()> {
    let files = Vec::from_iter(files);
    for folder in files.iter().filter_map(|(path, _)| path.parent()) {
        let cannot = |cause| console::error(format!("cannot make {}: {cause}", folder.display()));
        fs::create_dir_all(folder).map_err(cannot)?;
    }
    Ok(AtomicFile::write_all(&files)?)
}
