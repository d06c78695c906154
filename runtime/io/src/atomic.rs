//! Files that appear whole or not at all.

use std::collections::HashSet;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::{Error, Location, Result};

/// A file that replaces its destination when it is committed, and leaves nothing behind when it is dropped. On Linux
/// it has no name until then, so that not even a killed process leaves anything.
#[derive(Debug)]
pub struct AtomicFile {
    file: File,
    /// None while the file has no name.
    temporary: Option<TempPath>,
    prefix: &'static str,
    destination: PathBuf,
    label: String,
    /// The array that it holds, if it is a data file.
    location: Option<Location>,
}

/// How the temporary name of an array's file starts.
const ARRAY_PREFIX: &str = ".kernelrt-";

impl AtomicFile {
    /// Puts the files in place. Whatever can fail for want of room is done for all of them before the first is.
    pub fn commit(files: impl IntoIterator<Item = AtomicFile>) -> Result<()> {
        Staged::new(files.into_iter().map(AtomicFile::close).collect::<Result<_>>()?)?.commit()
    }

    pub(crate) fn create(path: &Path) -> Result<AtomicFile> {
        AtomicFile::create_as(path, path.display().to_string())
    }

    pub(crate) fn create_as(path: &Path, label: String) -> Result<AtomicFile> {
        AtomicFile::start(path, label, ARRAY_PREFIX)
    }

    /// Other arrays may reach the destination while this one is written, so committing looks for them again.
    pub(crate) fn holding(self, location: &Location) -> AtomicFile {
        AtomicFile { location: Some(location.clone()), ..self }
    }

    fn start(path: &Path, label: String, prefix: &'static str) -> Result<AtomicFile> {
        let fail = |cause: io::Error| cannot_write(&label, cause);
        let destination = resolve(path).map_err(fail)?;
        let existing = destination.metadata().ok();
        let Some(folder) = destination.parent().filter(|_| existing.as_ref().is_none_or(fs::Metadata::is_file)) else {
            return Err(Error::new(label, "cannot write: this is not a regular file"));
        };
        let (file, temporary) = match unnamed::create(folder) {
            Some(file) => (file, None),
            None => {
                let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
                let (file, path) = temporary_names(prefix).make_in(folder, create).map_err(fail)?.into_parts();
                (file, Some(path))
            }
        };
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions()).map_err(fail)?;
        }
        Ok(AtomicFile { file, temporary, prefix, destination, label, location: None })
    }

    /// Appends bytes.
    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).map_err(|cause| self.error(cause))
    }

    /// Takes the disk space now, so that a full disk is an error here and not a signal in a mapping.
    pub(crate) fn reserve(&self, size: u64) -> Result<()> {
        reserve(&self.file, size).map_err(|cause| self.error(cause))
    }

    pub(crate) fn map(&self) -> Result<memmap2::MmapMut> {
        // SAFETY: nobody else knows of the file before it is committed.
        let mapping = unsafe { memmap2::MmapMut::map_mut(&self.file) }.map_err(|cause| self.error(cause))?;
        // Only a hint, which saves most page faults where the file system has large pages.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(memmap2::Advice::HugePage);
        Ok(mapping)
    }

    pub(crate) fn error(&self, cause: impl Display) -> Error {
        cannot_write(&self.label, cause)
    }

    fn close(self) -> Result<Closed> {
        // Otherwise a power failure could leave neither the old contents nor the new.
        if self.destination.exists() {
            self.file.sync_all().map_err(|cause| self.error(cause))?;
        }
        let AtomicFile { file, temporary, prefix, destination, label, location } = self;
        location.iter().try_for_each(Location::refuse_to_drop_others)?;
        let folder = destination.parent().expect("it was created in a folder");
        let link = || temporary_names(prefix).make_in(folder, |path| unnamed::link(&file, path));
        let temporary = temporary.map_or_else(|| link().map(NamedTempFile::into_temp_path), Ok);
        Ok(Closed { temporary: temporary.map_err(|cause| cannot_write(&label, cause))?, destination, label })
    }
}

/// A whole file under a temporary name.
struct Closed {
    temporary: TempPath,
    destination: PathBuf,
    label: String,
}

/// Whole files under temporary names, beside those that they will replace. Dropping it removes them.
#[doc(hidden)]
pub struct Staged(Vec<Closed>);

impl Staged {
    /// How the names that [`Staged::write`] gives start. A process that is killed leaves such files behind.
    pub const PREFIX: &str = ".kernelc-";

    /// Writes any number of files.
    pub fn write(files: &[(PathBuf, Vec<u8>)]) -> Result<Staged> {
        /// A process may have few files open, and one that is closed needs a name.
        const OPEN_AT_ONCE: usize = 32;
        let write = |(path, bytes): &(PathBuf, Vec<u8>)| {
            let mut file = AtomicFile::start(path, path.display().to_string(), Staged::PREFIX)?;
            file.write(bytes).map(|()| file)
        };
        let mut closed = Vec::new();
        for batch in files.chunks(OPEN_AT_ONCE) {
            for file in batch.iter().map(write).collect::<Result<Vec<_>>>()? {
                closed.push(file.close()?);
            }
        }
        Staged::new(closed)
    }

    fn new(files: Vec<Closed>) -> Result<Staged> {
        let mut destinations = HashSet::new();
        match files.iter().find(|file| !destinations.insert(&file.destination)) {
            Some(second) => Err(Error::new(&second.label, "two outputs cannot be written to one file")),
            None => Ok(Staged(files)),
        }
    }

    /// Renames them in their order.
    pub fn commit(self) -> Result<()> {
        self.0.into_iter().try_for_each(|Closed { temporary, destination, label }| {
            temporary.persist(destination).map_err(|failure| cannot_write(&label, failure.error))
        })
    }
}

/// The one spelling of a file that need not exist. A symbolic link is followed, so that it keeps pointing at the file.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let absent = match fs::canonicalize(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => cause,
        outcome => return outcome,
    };
    let path = std::path::absolute(path)?;
    let Some((folder, name)) = path.parent().zip(path.file_name()) else { return Err(absent) };
    match path.read_link() {
        Ok(target) => resolve(&folder.join(target)),
        Err(_) => Ok(folder.canonicalize()?.join(name)),
    }
}

fn cannot_write(label: &str, cause: impl Display) -> Error {
    Error::new(label, format!("cannot write: {cause}"))
}

fn temporary_names(prefix: &'static str) -> tempfile::Builder<'static, 'static> {
    let mut names = tempfile::Builder::new();
    names.prefix(prefix);
    names
}

fn reserve(mut file: &File, size: u64) -> io::Result<()> {
    use io::{Read, Seek};
    #[cfg(target_os = "linux")]
    match rustix::io::retry_on_intr(|| rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, size)) {
        Err(rustix::io::Errno::OPNOTSUPP) => {}
        result => return Ok(result?),
    }
    let position = file.stream_position()?;
    io::copy(&mut io::repeat(0).take(size - position), &mut file)?;
    file.seek(io::SeekFrom::Start(position)).map(drop)
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// None where the file system has no such files, or there is no /proc through which to name one.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        handle(&file).exists().then_some(file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
