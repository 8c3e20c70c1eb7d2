//! The file: a ZIP of uncompressed `.npy` members, which is what NumPy calls `.npz`.
//!
//! ZIP gives each member a CRC-32 but leaves its directory unprotected, so one member lists all the others.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::checkpoint::Entry;
use crate::header::Header;
use crate::npy::read_exactly;
use crate::{Array, Checkpoint, Error, Identity, Result, Scalar, write_atomically};

const VERSION: u64 = 1;
const RESERVED: &str = "checkpoint/";
const FORMAT: &str = "checkpoint/format";
const STEP: &str = "checkpoint/step";
const IDENTITY: &str = "checkpoint/identity";
const CONTENTS: &str = "checkpoint/contents";

pub(crate) fn save(checkpoint: &Checkpoint, path: &Path) -> Result<()> {
    let unusable = |name: &&String| name.starts_with(RESERVED) || name.contains(char::is_control);
    if let Some(name) = checkpoint.entries.keys().find(unusable) {
        let message =
            format!("{name:?} cannot name an entry: it starts with {RESERVED} or has a control character");
        return Err(Error::Invalid(message));
    }
    let number = |value: u64| {
        Entry::Array(Array { scalar: Scalar::U64, shape: vec![], bytes: value.to_le_bytes().into() })
    };
    let own = [
        (FORMAT, number(VERSION)),
        (STEP, number(checkpoint.step)),
        (IDENTITY, Entry::Text(checkpoint.identity.to_text())),
        (CONTENTS, Entry::Text(checkpoint.entries.keys().map(|name| format!("{name}\n")).collect())),
    ];
    let own = own.iter().map(|(name, entry)| (*name, entry));
    let entries = own.chain(checkpoint.entries.iter().map(|(name, entry)| (name.as_str(), entry)));
    write_atomically(path, |file| {
        // Always ZIP64, as NumPy does, so that small files take the same path as those over 4 GiB.
        let options =
            SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
        let mut zip = ZipWriter::new(file);
        for (name, entry) in entries {
            zip.start_file(format!("{name}.npy"), options)?;
            write_entry(&mut zip, entry)?;
        }
        zip.finish()?;
        Ok(())
    })
}

fn write_entry(out: &mut dyn Write, entry: &Entry) -> io::Result<()> {
    match entry {
        Entry::Array(array) => array.write_npy(out),
        Entry::Text(text) => {
            let utf32: Vec<u8> = text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
            Header::write(out, &format!("U{}", utf32.len() / 4), &[])?;
            out.write_all(&utf32)
        }
    }
}

pub(crate) fn load(path: &Path) -> Result<Checkpoint> {
    let mut file = BufReader::new(File::open(path).map_err(|error| Error::io(path, error))?);
    let mut start = Vec::new();
    file.by_ref().take(2).read_to_end(&mut start).map_err(|error| Error::io(path, error))?;
    if !b"PK".starts_with(&start) {
        return Err(Error::unreadable(path, "is not a checkpoint"));
    }
    ZipArchive::new(file)
        .map_err(|_| "is truncated or damaged: the table of contents at its end is missing".to_owned())
        .and_then(|mut zip| read_checkpoint(&mut zip))
        .map_err(|reason| Error::unreadable(path, reason))
}

type Reasoned<T> = std::result::Result<T, String>;

fn read_checkpoint(zip: &mut ZipArchive<impl Read + Seek>) -> Reasoned<Checkpoint> {
    if zip.index_for_name(&format!("{FORMAT}.npy")).is_none() {
        return Err(format!("is not a checkpoint: it has no `{FORMAT}` entry"));
    }
    let version = number(zip, FORMAT)?;
    if version != VERSION {
        return Err(format!("is in checkpoint format {version}, and this version reads format {VERSION}"));
    }
    let step = number(zip, STEP)?;
    let identity = Identity::from_text(&text(zip, IDENTITY)?);
    let mut entries = BTreeMap::new();
    for name in text(zip, CONTENTS)?.lines() {
        entries.insert(name.to_owned(), entry(zip, name)?);
    }
    Ok(Checkpoint { identity, step, entries })
}

fn number(zip: &mut ZipArchive<impl Read + Seek>, name: &str) -> Reasoned<u64> {
    let bytes = match entry(zip, name)? {
        Entry::Array(array) => array.bytes,
        Entry::Text(_) => Vec::new(),
    };
    bytes
        .try_into()
        .map(u64::from_le_bytes)
        .map_err(|_| format!("is damaged: `{name}` is not a 64-bit number"))
}

fn text(zip: &mut ZipArchive<impl Read + Seek>, name: &str) -> Reasoned<String> {
    match entry(zip, name)? {
        Entry::Text(text) => Ok(text),
        Entry::Array(_) => Err(format!("is damaged: `{name}` is not a text")),
    }
}

fn entry(zip: &mut ZipArchive<impl Read + Seek>, name: &str) -> Reasoned<Entry> {
    let damaged = |reason: String| format!("is damaged: its entry {name:?} {reason}");
    let mut member =
        zip.by_name(&format!("{name}.npy")).map_err(|error| damaged(format!("cannot be read ({error})")))?;
    let size = member.size();
    read_entry(&mut member, size).map_err(damaged)
}

fn read_entry(member: &mut dyn Read, size: u64) -> Reasoned<Entry> {
    let header = Header::read(member)?;
    let scalar = Scalar::from_code(&header.code);
    let characters = header.code.strip_prefix('U').and_then(|count| count.parse::<usize>().ok());
    let item_size = scalar.map(Scalar::size).or(characters.and_then(|count| count.checked_mul(4)));
    let data_size = item_size
        .and_then(|item_size| header.data_size(item_size))
        .filter(|&data_size| Some(data_size) == size.checked_sub(header.size))
        .filter(|_| !header.big_endian && !header.fortran_order)
        .ok_or("has a header that does not match its contents")?;
    let failed = |error: io::Error| match error.kind() {
        io::ErrorKind::InvalidData => "fails its checksum".to_owned(),
        _ => format!("cannot be read ({error})"),
    };
    let bytes = read_exactly(member, data_size).map_err(failed)?;
    // The checksum is compared by the read that finds the end.
    if member.read(&mut [0]).map_err(failed)? != 0 {
        return Err("is longer than its header says".into());
    }
    if let Some(scalar) = scalar {
        return Ok(Entry::Array(Array { scalar, shape: header.shape, bytes }));
    }
    let characters = bytes.as_chunks().0.iter().map(|&unit| char::from_u32(u32::from_le_bytes(unit)));
    characters.collect::<Option<_>>().map(Entry::Text).ok_or_else(|| "is not valid text".into())
}
