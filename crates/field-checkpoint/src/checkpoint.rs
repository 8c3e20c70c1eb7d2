use std::collections::BTreeMap;
use std::path::Path;

use bytemuck::Pod;
use field_core::Submit;
use field_memory::Buffer;

use crate::{Array, CheckpointFile, CheckpointWriter, Error, Identity, Result, Scalar, write_atomically};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    Array(Array),
    Text(String),
}

/// A simulation at one step: named arrays, texts and bytes, and the [`Identity`] of what made them.
///
/// All entries share one set of names, which are their keys in NumPy. Setting a name again replaces its entry.
/// Names that start with `checkpoint/` are the file's own. It is all in memory: for large arrays there are
/// [`CheckpointWriter`] and [`CheckpointFile`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    pub(crate) identity: Identity,
    pub(crate) step: u64,
    pub(crate) entries: BTreeMap<String, Entry>,
}

impl Checkpoint {
    /// An empty checkpoint of a simulation that has run `step` steps.
    pub fn new(identity: Identity, step: u64) -> Self {
        Self { identity, step, entries: BTreeMap::new() }
    }

    /// Reads a whole file and verifies its version and checksums. Compare [`identity`](Self::identity) next.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let mut file = CheckpointFile::open(path)?;
        let mut checkpoint = Self::new(file.identity().clone(), file.step());
        for name in file.names().map(str::to_owned).collect::<Vec<_>>() {
            let entry = match file.layout(&name) {
                Ok((scalar, _)) => Entry::Array(file.array(&name, scalar)?),
                Err(_) => Entry::Text(file.text(&name)?),
            };
            checkpoint.entries.insert(name, entry);
        }
        Ok(checkpoint)
    }

    /// Writes the file, atomically, under exactly this name.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path, |out| {
            let mut writer = CheckpointWriter::new(out, &self.identity, self.step)?;
            for (name, entry) in &self.entries {
                match entry {
                    Entry::Array(array) => writer.array(name, array)?,
                    Entry::Text(text) => writer.text(name, text)?,
                }
            }
            writer.finish()
        })
    }

    /// What wrote this checkpoint.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// How many steps had run, which is also the number of the next one.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// Whether there is an entry of this name.
    pub fn contains(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    /// Stores an array.
    pub fn set_array(&mut self, name: &str, array: Array) {
        self.entries.insert(name.to_owned(), Entry::Array(array));
    }

    /// Stores a text, such as a slot's program.
    pub fn set_text(&mut self, name: &str, text: &str) {
        self.entries.insert(name.to_owned(), Entry::Text(text.to_owned()));
    }

    /// Stores bytes, such as an instrument's saved state. NumPy sees a `uint8` array.
    pub fn set_bytes(&mut self, name: &str, bytes: Vec<u8>) {
        self.set_array(name, Array { scalar: Scalar::U8, shape: vec![bytes.len() as u64], bytes });
    }

    /// A stored array.
    pub fn array(&self, name: &str) -> Result<&Array> {
        match self.entries.get(name) {
            Some(Entry::Array(array)) => Ok(array),
            _ => Err(self.missing("array", name)),
        }
    }

    /// A stored text.
    pub fn text(&self, name: &str) -> Result<&str> {
        match self.entries.get(name) {
            Some(Entry::Text(text)) => Ok(text),
            _ => Err(self.missing("text", name)),
        }
    }

    /// Stored bytes.
    pub fn bytes(&self, name: &str) -> Result<&[u8]> {
        self.array(name).map(Array::bytes)
    }

    /// Reads a buffer, after all the work submitted so far, and stores it with one row an element.
    /// `scalar` says what NumPy should take an element's numbers for; the bits are kept whatever it is.
    pub fn capture<T: Pod>(
        &mut self,
        queue: &mut (impl Submit + ?Sized),
        name: &str,
        buffer: &Buffer<T>,
        scalar: Scalar,
    ) -> Result<()> {
        let elements = buffer.read(queue, ..)?;
        let shape = [elements.len() as u64, (size_of::<T>() / scalar.size()) as u64];
        let axes = if shape[1] == 1 { 1 } else { 2 };
        self.set_array(name, Array::new(scalar, &shape[..axes], bytemuck::cast_slice(&elements).to_vec())?);
        Ok(())
    }

    /// Writes a stored array over a buffer of the same size. The next recorded pass sees it.
    pub fn restore<T: Pod>(&self, name: &str, buffer: &Buffer<T>) -> Result<()> {
        let bytes = self.bytes(name)?;
        let (stored, wanted) = (bytes.len(), buffer.len() * size_of::<T>());
        if stored != wanted {
            let message =
                format!("`{name}` has {stored} bytes in the checkpoint, but its buffer has {wanted}");
            return Err(Error::Invalid(message));
        }
        match bytemuck::try_cast_slice(bytes) {
            Ok(elements) => buffer.write(0, elements)?,
            Err(_misaligned) => buffer.write(0, &bytemuck::pod_collect_to_vec(bytes))?,
        }
        Ok(())
    }

    fn missing(&self, kind: &str, name: &str) -> Error {
        let names: Vec<_> = self.entries.keys().collect();
        Error::Invalid(format!("the checkpoint has no {kind} named {name:?}; it holds {names:?}"))
    }
}
