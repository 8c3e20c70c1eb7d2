use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use crate::format::{CONTENTS, ENDING, FORMAT, IDENTITY, RESERVED, STEP, TOKENS, VERSION};
use crate::header::NpyHeader;
use crate::pieces::{self, Data};
use crate::records::Matching;
use crate::{Array, Error, Field, Identity, Result, Scalar, Underflow, input};

const MAGIC: &[u8] = b"PK";

/// An open checkpoint, whose entries are read as they are asked for.
///
/// It may have been edited and saved again by NumPy: numbers of any type, order and compression are converted, as
/// [`NpyFile`](crate::NpyFile) does.
#[derive(Debug)]
pub struct CheckpointFile {
    path: PathBuf,
    zip: ZipArchive<BufReader<File>>,
    /// Of the entries that hold numbers, records or one text.
    headers: BTreeMap<String, NpyHeader>,
    identity: Identity,
    step: u64,
}

impl CheckpointFile {
    /// Verifies the file's version and all its checksums. Compare [`identity`](Self::identity) next.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let refuse = |reason: String| Error::unreadable(path, reason);
        let mut file = BufReader::new(input::open(path, MAGIC).map_err(|error| Error::io(path, error))?);
        let mut start = Vec::new();
        (&mut file)
            .take(MAGIC.len() as u64)
            .read_to_end(&mut start)
            .map_err(|error| Error::io(path, error))?;
        if !MAGIC.starts_with(&start) {
            return Err(refuse("is not a checkpoint".into()));
        }
        let zip = ZipArchive::new(file).map_err(|_| {
            refuse("is truncated or damaged: the table of contents at its end is missing".into())
        })?;
        let mut this =
            Self { path: path.into(), zip, headers: BTreeMap::new(), identity: Identity::new(), step: 0 };
        if !this.has_member(FORMAT) {
            return Err(refuse(format!("is not a checkpoint: it has no `{FORMAT}` entry")));
        }
        this.verify(FORMAT)?;
        let version = this.whole_number(FORMAT)?;
        if version != VERSION {
            return Err(refuse(format!(
                "is in checkpoint format {version}, and this version reads format {VERSION}"
            )));
        }
        [STEP, IDENTITY, CONTENTS].into_iter().try_for_each(|name| this.verify(name))?;
        this.text(CONTENTS)?.lines().try_for_each(|name| this.verify(name))?;
        // What a user has added counts too, and is passed over only if it is no array of ours.
        let members =
            this.zip.file_names().flatten().filter_map(|name| Some(name.strip_suffix(ENDING)?.to_owned()));
        for name in members.collect::<Vec<_>>() {
            if !this.contains(&name) && this.read_header(&name).is_ok() {
                this.verify(&name)?;
            }
        }
        this.step = this.whole_number(STEP)?;
        let tokens = if this.contains(TOKENS) { this.text(TOKENS)? } else { String::new() };
        this.identity = Identity::from_texts([&this.text(IDENTITY)?, &tokens]);
        Ok(this)
    }

    /// What wrote this checkpoint.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// How many steps had run, which is also the number of the next one.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// The names of the entries, without the file's own.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.headers.keys().map(String::as_str).filter(|name| !name.starts_with(RESERVED))
    }

    /// Whether there is an entry of this name.
    pub fn contains(&self, name: &str) -> bool {
        self.headers.contains_key(name)
    }

    /// The type and the shape that an array is stored with.
    pub fn layout(&self, name: &str) -> Result<(Scalar, &[u64])> {
        let header = self.header(name)?;
        Ok((header.scalar().map_err(|why| self.about(name, why))?, &header.shape))
    }

    /// The shape of an array of numbers or of records.
    pub fn shape(&self, name: &str) -> Result<&[u64]> {
        Ok(&self.header(name)?.shape)
    }

    /// An array, with its numbers as `scalar`.
    pub fn array(&mut self, name: &str, scalar: Scalar) -> Result<Array> {
        let shape = self.layout(name)?.1.to_vec();
        pieces::collect(scalar, &shape, |take| self.read_in_pieces(name, scalar, take))
    }

    /// As [`array`](Self::array), but gives `take` a few megabytes of whole numbers at a time, in row order.
    pub fn read_in_pieces<E: From<Error>>(
        &mut self,
        name: &str,
        scalar: Scalar,
        take: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<Option<Underflow>, E> {
        self.with_data(name, |header, data, refuse| pieces::read(header, data, scalar, refuse, take))
    }

    /// As [`NpyFile::read_records`](crate::NpyFile::read_records), for an entry.
    pub fn read_records<E: From<Error>>(
        &mut self,
        name: &str,
        wanted: &[Field],
        take: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<Option<Underflow>, E> {
        self.with_data(name, |header, data, refuse| {
            Matching::new(header, wanted).map_err(refuse)?.read(header, data, refuse, take)
        })
    }

    fn with_data<T, E: From<Error>>(
        &mut self,
        name: &str,
        read: impl FnOnce(&NpyHeader, Data<'_>, &dyn Fn(String) -> Error) -> Result<T, E>,
    ) -> Result<T, E> {
        let (header, path) = (self.header(name)?.clone(), self.path.clone());
        let refuse = |why: String| about(&path, name, why);
        let mut member = self.member(name)?;
        if header.fortran_order {
            let mut copy = input::spool(&mut member).map_err(|error| refuse(pieces::unread(&error)))?;
            return read(&header, Data::Columns(&mut copy), &refuse);
        }
        NpyHeader::read(&mut member).map_err(refuse)?;
        let outcome = read(&header, Data::Rows(&mut member), &refuse)?;
        // The read that finds the end compares the checksum, in case the file has been written over since.
        member.read(&mut [0]).map_err(|error| refuse(pieces::unread(&error)))?;
        Ok(outcome)
    }

    /// An entry that is one number.
    pub fn number(&mut self, name: &str) -> Result<f64> {
        self.single(name, Scalar::F64).map(f64::from_le_bytes)
    }

    /// An entry that is one whole number, from 0 up.
    #[doc(hidden)]
    pub fn whole_number(&mut self, name: &str) -> Result<u64> {
        self.single(name, Scalar::U64).map(u64::from_le_bytes)
    }

    /// Stored bytes.
    pub fn bytes(&mut self, name: &str) -> Result<Vec<u8>> {
        self.array(name, Scalar::U8).map(Array::into_bytes)
    }

    /// A stored text.
    pub fn text(&mut self, name: &str) -> Result<String> {
        let header = self.header(name)?.clone();
        let unit = text_unit(&header).ok_or_else(|| self.about(name, "is not a text".into()))?;
        let mut stored = Vec::new();
        let read = self.member(name)?.read_to_end(&mut stored);
        read.map_err(|error| self.about(name, pieces::unread(&error)))?;
        let bytes = stored.get(header.size as usize..).unwrap_or_default();
        let text = if unit == 1 {
            String::from_utf8(bytes.to_vec()).ok()
        } else {
            let code = if header.big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
            bytes.as_chunks().0.iter().map(|&unit| char::from_u32(code(unit))).collect()
        };
        // NumPy pads a text with zeros, and does not show them.
        let text = text.map(|text| text.trim_end_matches('\0').to_owned());
        text.ok_or_else(|| self.about(name, "is not valid text".into()))
    }

    fn single(&mut self, name: &str, scalar: Scalar) -> Result<[u8; 8]> {
        match self.layout(name)?.1 {
            shape if shape.iter().all(|&axis| axis == 1) => {
                Ok(bytemuck::pod_read_unaligned(self.array(name, scalar)?.bytes()))
            }
            shape => Err(self.about(name, format!("has shape {shape:?}, but must be one number"))),
        }
    }

    fn header(&self, name: &str) -> Result<&NpyHeader> {
        self.headers.get(name).ok_or_else(|| {
            let names: Vec<_> = self.names().collect();
            Error::unreadable(
                &self.path,
                format!("has no numbers or text named {name:?}; it holds {names:?}"),
            )
        })
    }

    fn has_member(&self, name: &str) -> bool {
        self.zip.index_for_name(&format!("{name}{ENDING}")).is_some()
    }

    fn member(&mut self, name: &str) -> Result<zip::read::ZipFile<'_, BufReader<File>>> {
        if !self.has_member(name) {
            return Err(Error::unreadable(
                &self.path,
                format!("is incomplete: its entry {name:?} is missing"),
            ));
        }
        let member = self.zip.by_name(&format!("{name}{ENDING}"));
        member.map_err(|error| about(&self.path, name, format!("cannot be read ({error})")))
    }

    /// Fails unless the entry holds numbers, records or one text.
    fn read_header(&mut self, name: &str) -> Result<NpyHeader> {
        let header = NpyHeader::read(&mut self.member(name)?);
        let header = header.map_err(|why| self.about(name, why))?;
        if text_unit(&header).is_none() {
            header.item_size().map_err(|why| self.about(name, why))?;
        }
        Ok(header)
    }

    /// Reads an entry through for its checksum, and notes its header.
    fn verify(&mut self, name: &str) -> Result<()> {
        let length = io::copy(&mut BufReader::with_capacity(1 << 20, self.member(name)?), &mut io::sink());
        let damaged =
            |path, why: &str| Error::unreadable(path, format!("is damaged: its entry {name:?} {why}"));
        let length = length.map_err(|error| damaged(&self.path, &pieces::unread(&error)))?;
        let header = self.read_header(name)?;
        let text_size = || header.code[1..].parse::<usize>().ok()?.checked_mul(text_unit(&header)?);
        let item_size = header.item_size().ok().or_else(text_size);
        if item_size.and_then(|size| header.data_size(size)) != Some(length.saturating_sub(header.size)) {
            return Err(self.about(name, "has a header that does not match its contents".into()));
        }
        self.headers.insert(name.to_owned(), header);
        Ok(())
    }

    fn about(&self, name: &str, why: String) -> Error {
        about(&self.path, name, why)
    }
}

fn about(path: &Path, name: &str, why: String) -> Error {
    Error::unreadable(path, format!("cannot be used: its entry {name:?} {why}"))
}

/// The bytes of one character, if the entry is one text.
fn text_unit(header: &NpyHeader) -> Option<usize> {
    let unit = match header.code.chars().next()? {
        'U' => 4,
        'S' => 1,
        _ => return None,
    };
    header.shape.iter().all(|&axis| axis == 1).then_some(unit)
}
