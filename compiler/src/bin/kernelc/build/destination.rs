//! The folder that a build writes to, with what earlier builds left in it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use kernelc::package::Manifest;
use kernelrt_io::Staged;

use crate::console::{self, Result};
use crate::files;

/// Other builds are kept out until it is dropped.
pub struct Destination<'a> {
    folder: &'a Path,
    /// The temporary files of builds that were interrupted.
    leftovers: Vec<PathBuf>,
    _lock: Option<File>,
}

impl Destination<'_> {
    /// Where the system cannot lock a folder, a temporary file may be that of a build which still runs, so it stays.
    pub fn lock(folder: &Path) -> Result<Destination<'_>> {
        files::make_folder(folder)?;
        let lock = File::open(folder).ok().filter(|folder| folder.lock().is_ok());
        let entries = [folder, &folder.join("gpu")].map(fs::read_dir).into_iter().flatten().flatten().flatten();
        let temporary = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(Staged::PREFIX));
        let leftovers = temporary.map(|entry| entry.path()).filter(|path| lock.is_some() && path.is_file()).collect();
        Ok(Destination { folder, leftovers, _lock: lock })
    }

    /// The shaders that earlier builds of a library may have put here. A manifest is renamed last, so a build that was
    /// interrupted has its own among the leftovers.
    pub fn earlier_shaders(&self, library: &str) -> Vec<String> {
        let installed = self.folder.join(format!("{library}.json"));
        let manifests = self.leftovers.iter().chain([&installed]).filter_map(|path| read_manifest(path));
        let shaders = manifests.filter(|manifest| manifest.name == library).flat_map(|manifest| manifest.shader_files);
        shaders.map(|name| format!("gpu/{name}")).collect()
    }

    /// Puts a library's files in place. It removes the leftovers, and those of `optional` that are not among the files.
    pub fn install(self, library: &str, files: &[(PathBuf, Vec<u8>)], optional: &[String]) -> Result<()> {
        let staged = files::stage(files)?;
        let written: HashSet<_> = files.iter().map(|(path, _)| path).collect();
        let outdated = optional.iter().map(|name| self.folder.join(name)).filter(|path| !written.contains(path));
        // Another library's manifest stays, to tell its next build which shaders to remove.
        let is_spent = |path: &PathBuf| read_manifest(path).is_none_or(|manifest| manifest.name == library);
        // Each file goes before the manifest that names it does, in case this build is interrupted too.
        for path in outdated.chain(self.leftovers.into_iter().filter(is_spent)) {
            if let Err(cause) = fs::remove_file(&path)
                && cause.kind() != ErrorKind::NotFound
            {
                return Err(console::error(format!("cannot remove the outdated {}: {cause}", path.display())));
            }
        }
        Ok(staged.commit()?)
    }
}

fn read_manifest(path: &Path) -> Option<Manifest> {
    Manifest::parse(&fs::read(path).ok()?).ok()
}
