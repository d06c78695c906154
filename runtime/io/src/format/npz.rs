//! NumPy's .npz: a zip archive of .npy files.

use std::io;

use miniz_oxide::inflate::{DecompressError, decompress_to_vec_with_limit};
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipLocator};

use super::{Entry, choose, npy};
use crate::bytes::{Bytes, reserve};
use crate::{Array, Result, Source};

/// The most that deflate can expand its input by.
const MAX_EXPANSION: u64 = 1032;

pub(super) fn load(source: &Source, name: Option<&str>) -> Result<Array> {
    let archive = Archive::open(source)?;
    let member = &archive.members[choose(source, archive.members.iter().map(|member| &*member.name), name)?];
    let stored = archive.stored(member)?;
    if member.method == CompressionMethod::STORE {
        let bytes = stored.read(0, stored.size(), "the member")?;
        return member.load(source, bytes);
    }
    // A header that lies is refused before anything large is allocated.
    archive.describe_deflated(member, &stored)?;
    let size = usize::try_from(member.size).map_err(|_| stored.error("the member is too large to address"))?;
    let mut bytes = reserve(size).map_err(|cause| stored.error(cause))?;
    bytes.resize(size, 0);
    let input = stored.read(0, stored.size(), "the member")?;
    let inflated = miniz_oxide::inflate::decompress_slice_iter_to_slice(&mut bytes, [&*input].into_iter(), false, true);
    if inflated != Ok(size) {
        return Err(stored.error("the compressed data is damaged"));
    }
    member.load(source, Bytes::new(bytes))
}

pub(super) fn list(source: &Source) -> Result<Vec<Entry>> {
    let archive = Archive::open(source)?;
    let describe = |member: &Member| match (archive.stored(member)?, member.method) {
        (stored, CompressionMethod::STORE) => npy::describe(&stored),
        (stored, _) => archive.describe_deflated(member, &stored),
    };
    Ok(archive.members.iter().map(|member| Entry { name: member.name.clone(), datashape: describe(member) }).collect())
}

struct Archive<'a> {
    source: &'a Source,
    zip: ZipArchive<Reader<'a>>,
    members: Vec<Member>,
}

struct Member {
    name: String,
    method: CompressionMethod,
    encrypted: bool,
    size: u64,
    checksum: u32,
    place: ZipArchiveEntryWayfinder,
}

impl Member {
    /// `bytes` are its .npy file.
    fn load(&self, archive: &Source, bytes: Bytes) -> Result<Array> {
        let is_intact = crc32fast::hash(&bytes) == self.checksum;
        let file = Source::resident(archive.member_name(&self.name), bytes);
        if is_intact { npy::load(&file) } else { Err(file.error("the member is damaged: its checksum is wrong")) }
    }
}

impl<'a> Archive<'a> {
    fn open(source: &'a Source) -> Result<Self> {
        let damaged = |cause: rawzip::Error| source.error(format!("the zip archive is truncated or damaged: {cause}"));
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let located = ZipLocator::new().locate_in_reader(Reader(source), &mut buffer, source.size());
        let zip = located.map_err(|(_, cause)| damaged(cause))?;
        let mut members = Vec::new();
        let mut entries = zip.entries(&mut buffer);
        while let Some(entry) = entries.next_entry().map_err(damaged)? {
            let path = String::from_utf8_lossy(entry.file_path().as_bytes());
            members.push(Member {
                name: path.strip_suffix(".npy").unwrap_or(&path).to_string(),
                method: entry.compression_method(),
                encrypted: entry.flags().is_encrypted(),
                size: entry.uncompressed_size_hint(),
                checksum: entry.crc32(),
                place: entry.wayfinder(),
            });
        }
        Ok(Archive { source, zip, members })
    }

    /// The member's bytes as they are in the archive.
    fn stored(&self, member: &Member) -> Result<Source> {
        let entry = self.zip.get_entry(member.place);
        let entry = entry.map_err(|cause| self.source.error(format!("the zip archive is damaged: {cause}")))?;
        let (start, end) = entry.compressed_data_range();
        let name = self.source.member_name(&member.name);
        let stored = self.source.part(name, start, end.wrapping_sub(start), "a member")?;
        match member.method {
            _ if member.encrypted => Err(stored.error("the member is encrypted")),
            CompressionMethod::STORE | CompressionMethod::DEFLATE => Ok(stored),
            method => Err(stored.error(format!("the compression method {method} is not supported, only deflate"))),
        }
    }

    /// Inflates just the header, and checks it against the sizes that the archive states.
    fn describe_deflated(&self, member: &Member, stored: &Source) -> Result<String> {
        let enough = 2 * npy::MAX_HEADER;
        let input = stored.read(0, stored.size().min(enough), "the member")?;
        let (Ok(output) | Err(DecompressError { output, .. })) = decompress_to_vec_with_limit(&input, enough as usize);
        let (layout, start) = npy::read_header(&Source::memory(self.source.member_name(&member.name), output))?;
        let (needed, stated, packed) = (start + layout.size as u64, member.size, stored.size());
        if needed != stated {
            return Err(stored.error(format!("its header needs {needed} bytes, but the member has {stated}")));
        }
        if stated / MAX_EXPANSION > packed {
            return Err(stored.error(format!("{packed} compressed bytes cannot hold the {stated} that it claims")));
        }
        Ok(layout.datashape())
    }
}

struct Reader<'a>(&'a Source);

impl rawzip::ReaderAt for Reader<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let offset = offset.min(self.0.size());
        let length = (self.0.size() - offset).min(buffer.len() as u64);
        let bytes = self.0.read(offset, length, "the zip directory").map_err(io::Error::other)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}
