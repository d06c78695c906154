//! The static library.

use std::io::Cursor;

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use target_lexicon::{BinaryFormat, Triple};

/// An archive of one object, with a symbol index and no dates or owners. The member's name must be ASCII, since
/// the writer pads it by characters and not by bytes.
pub fn write(name: String, object: &[u8], target: &Triple) -> std::io::Result<Vec<u8>> {
    let kind = match target.binary_format {
        BinaryFormat::Macho => ArchiveKind::Darwin,
        BinaryFormat::Coff => ArchiveKind::Coff,
        _ => ArchiveKind::Gnu,
    };
    let members = [NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, name)];
    let mut archive = Cursor::new(Vec::new());
    write_archive_to_stream(&mut archive, &members, kind, false, None)?;
    Ok(archive.into_inner())
}
