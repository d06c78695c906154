//! Writes a command's files, all or none.

use std::fs;
use std::path::{Path, PathBuf};

use kernelrt_io::Staged;

use crate::console::{self, Result};

/// Makes their folders too. No file is replaced until the result is committed.
pub fn stage(files: &[(PathBuf, Vec<u8>)]) -> Result<Staged> {
    files.iter().filter_map(|(path, _)| path.parent()).try_for_each(make_folder)?;
    Ok(Staged::write(files)?)
}

pub fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| console::error(format!("cannot make {}: {cause}", folder.display())))
}
