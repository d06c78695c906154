//! The static library.

use std::io::{self, Cursor};

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use object::read::archive::{self as read, ArchiveFile};
use target_lexicon::{BinaryFormat, Triple};

/// An archive of one object, with a symbol index and no dates or owners. The member's name must be ASCII, since
/// the writer pads it by characters and not by bytes.
pub fn write(name: String, object: &[u8], target: &Triple) -> io::Result<Vec<u8>> {
    let kind = match target.binary_format {
        BinaryFormat::Macho => ArchiveKind::Darwin,
        BinaryFormat::Coff => ArchiveKind::Coff,
        _ => ArchiveKind::Gnu,
    };
    assemble(&[NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, name)], kind)
}

/// An archive of the objects of two, in the format of the second.
pub fn join_archives(first: &[u8], second: &[u8]) -> io::Result<Vec<u8>> {
    let (mut members, mut kind) = (vec![], ArchiveKind::Gnu);
    for bytes in [first, second] {
        let archive = ArchiveFile::parse(bytes).map_err(io::Error::other)?;
        if archive.is_thin() {
            return Err(io::Error::other("a thin archive holds no objects"));
        }
        kind = match archive.kind() {
            read::ArchiveKind::Bsd | read::ArchiveKind::Bsd64 => ArchiveKind::Darwin,
            read::ArchiveKind::Coff => ArchiveKind::Coff,
            _ => ArchiveKind::Gnu,
        };
        for member in archive.members() {
            let member = member.map_err(io::Error::other)?;
            let object = member.data(bytes).map_err(io::Error::other)?;
            members.push(NewArchiveMember::new(
                object,
                &DEFAULT_OBJECT_READER,
                member.name().escape_ascii().to_string(),
            ));
        }
    }
    assemble(&members, kind)
}

fn assemble<'a>(members: &'a [NewArchiveMember<'a>], kind: ArchiveKind) -> io::Result<Vec<u8>> {
    let mut archive = Cursor::new(Vec::new());
    write_archive_to_stream(&mut archive, members, kind, false, None)?;
    Ok(archive.into_inner())
}
