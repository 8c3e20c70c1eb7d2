use std::io::{self, Write};

use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipWriter};

use crate::format::{CONTENTS, ENDING, FORMAT, IDENTITY, RESERVED, STEP, TOKENS, VERSION};
use crate::header::NpyHeader;
use crate::{Array, Identity, Scalar, write_npy_header};

/// Writes a checkpoint entry by entry, so that no array need be in memory. It never seeks, so a pipe will do.
pub struct CheckpointWriter<'a> {
    members: Members<'a>,
    contents: String,
}

impl<'a> CheckpointWriter<'a> {
    /// Begins the checkpoint of a simulation that has run `step` steps.
    pub fn new(out: &'a mut dyn Write, identity: &Identity, step: u64) -> io::Result<Self> {
        let zip = ZipWriter::new_stream(UntilFailure(Some(out)));
        let mut writer =
            Self { members: Members { zip, sum: crc32fast::Hasher::new() }, contents: format!("{TOKENS}\n") };
        for (name, number) in [(FORMAT, VERSION), (STEP, step)] {
            let member = writer.member(name)?;
            write_npy_header(member, Scalar::U64, &[])?;
            member.write_all(&number.to_le_bytes())?;
        }
        for (name, text) in [IDENTITY, TOKENS].into_iter().zip(identity.to_texts()) {
            write_text(writer.member(name)?, &text)?;
        }
        Ok(writer)
    }

    /// Begins an entry, and returns where to write it: [`write_npy_header`], and then all of its numbers.
    ///
    /// Each name can be used once. Those that start with `checkpoint/` are the file's own.
    pub fn entry(&mut self, name: &str) -> io::Result<&mut dyn Write> {
        if name.starts_with(RESERVED) || name.contains(char::is_control) {
            let why = format!(
                "{name:?} cannot name an entry: it starts with {RESERVED} or has a control character"
            );
            return Err(io::Error::new(io::ErrorKind::InvalidInput, why));
        }
        self.contents.extend([name, "\n"]);
        self.member(name)
    }

    /// Adds an array.
    pub fn array(&mut self, name: &str, array: &Array) -> io::Result<()> {
        array.write_npy(self.entry(name)?)
    }

    /// Adds numbers with this shape. `bytes` must be exactly as long as that needs.
    pub fn numbers(&mut self, name: &str, scalar: Scalar, shape: &[u64], bytes: Vec<u8>) -> io::Result<()> {
        self.array(name, &Array::new(scalar, shape, bytes).map_err(io::Error::other)?)
    }

    /// Adds bytes, such as an instrument's saved state. NumPy sees a `uint8` array.
    pub fn bytes(&mut self, name: &str, bytes: Vec<u8>) -> io::Result<()> {
        self.numbers(name, Scalar::U8, &[bytes.len() as u64], bytes)
    }

    /// Adds a text.
    pub fn text(&mut self, name: &str, text: &str) -> io::Result<()> {
        write_text(self.entry(name)?, text)
    }

    /// A checksum of all the entries so far, which tells one state from another.
    pub fn checksum(&self) -> u32 {
        self.members.sum.clone().finalize()
    }

    /// Ends the file. Without this, what was written is refused as incomplete.
    pub fn finish(mut self) -> io::Result<()> {
        let contents = std::mem::take(&mut self.contents);
        write_text(self.member(CONTENTS)?, &contents)?;
        self.members.zip.finish()?;
        Ok(())
    }

    fn member(&mut self, name: &str) -> io::Result<&mut dyn Write> {
        // Always ZIP64, as NumPy does, so that small files take the same path as those over 4 GiB.
        let options =
            SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
        self.members.zip.start_file(format!("{name}{ENDING}"), options)?;
        Ok(&mut self.members)
    }
}

impl std::fmt::Debug for CheckpointWriter<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CheckpointWriter").finish_non_exhaustive()
    }
}

fn write_text(out: &mut dyn Write, text: &str) -> io::Result<()> {
    let utf32: Vec<u8> = text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
    NpyHeader::write(out, &py_literal::Value::String(format!("<U{}", utf32.len() / 4)), &[])?;
    out.write_all(&utf32)
}

struct Members<'a> {
    zip: ZipWriter<StreamWriter<UntilFailure<'a>>>,
    sum: crc32fast::Hasher,
}

impl Write for Members<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.zip.write(bytes).inspect(|&written| self.sum.update(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.zip.flush()
    }
}

/// Fails once, and then discards: a dropped `ZipWriter` writes on, and prints any error that it meets.
struct UntilFailure<'a>(Option<&'a mut dyn Write>);

impl Write for UntilFailure<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(out) = self.0.take() {
            out.write_all(bytes)?;
            self.0 = Some(out);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
