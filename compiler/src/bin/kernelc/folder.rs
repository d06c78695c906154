//! The libraries that `kernelc build` left in a folder.

use std::fs;
use std::path::{Path, PathBuf};

use kernelc::package::Manifest;

use crate::console::{self, Result};

pub struct Built {
    pub manifest_path: PathBuf,
    pub manifest: Manifest,
}

/// Whether a path is a folder, one library's manifest or part of a web build, and not a source or data file.
pub fn is_built(path: &Path) -> bool {
    path.is_dir() || is_json(path) || is_for_the_web(path)
}

/// At least one, in the order of their names.
pub fn libraries(path: &Path) -> Result<Vec<Built>> {
    let at = |path: &Path, cause: &dyn std::fmt::Display| console::error(format!("{}: {cause}", path.display()));
    let mut paths = vec![path.to_owned()];
    if path.is_dir() {
        let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        paths = entries.map_err(|cause| at(path, &cause))?;
        // The folder may hold any other JSON too.
        paths.retain(|path| is_json(path) && is_beside_a_library(path) || is_for_the_web(path));
        paths.sort();
    }
    if paths.extract_if(.., |path| is_for_the_web(path)).count() > 0 && paths.is_empty() {
        let advice = "name the source file, or build it without --target";
        return Err(at(path, &format!("this was built for wasm32, so only a browser or Node can load it; {advice}")));
    }
    let read = |manifest_path: PathBuf| {
        let bytes = fs::read(&manifest_path).map_err(|cause| at(&manifest_path, &cause))?;
        let manifest = Manifest::parse(&bytes).map_err(|cause| at(&manifest_path, &cause))?;
        Ok(Built { manifest_path, manifest })
    };
    if paths.is_empty() {
        return Err(at(path, &"there is no library here; `kernelc build` makes one"));
    }
    paths.into_iter().map(read).collect()
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "json")
}

fn is_for_the_web(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "wasm" || suffix == "js") && path.with_extension("wasm").exists()
}

fn is_beside_a_library(manifest: &Path) -> bool {
    let name = manifest.file_stem().unwrap_or_default().to_string_lossy();
    let shared = kernelc::package::shared_library_name(&name, &target_lexicon::Triple::host());
    [shared, format!("lib{name}.a")].iter().any(|library| manifest.with_file_name(library).exists())
}
