use std::fmt;
use std::fs::File;
use std::io::{Cursor, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::header::{MAGIC, NpyHeader};
use crate::pieces::{self, Data, Seekable};
use crate::records::Matching;
use crate::{Array, Error, Field, Result, Scalar, Underflow, input};

/// An open `.npy` file whose header has been read, so that its shape can be judged before its numbers are loaded.
///
/// It takes booleans, integers and floats of any width, and records of them, in either byte order and in C or Fortran order.
#[derive(Clone)]
pub struct NpyFile {
    path: PathBuf,
    header: NpyHeader,
    contents: Contents,
}

#[derive(Clone)]
enum Contents {
    /// Clones share its position.
    OnDisk(Arc<Mutex<File>>),
    InMemory(Arc<dyn AsRef<[u8]> + Send + Sync>),
}

impl NpyFile {
    /// Reads the header, and checks that the file is exactly as long as it says.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut file = input::open(path, MAGIC).map_err(|error| Error::io(path, error))?;
        let header = read_header(path, &mut file)?;
        Ok(Self { path: path.to_owned(), header, contents: Contents::OnDisk(Arc::new(file.into())) })
    }

    /// The same for the bytes of such a file. Messages call it `name`.
    pub fn from_bytes(
        name: impl Into<PathBuf>,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Result<Self> {
        let path = name.into();
        let header = read_header(&path, &mut Cursor::new(bytes.as_ref()))?;
        Ok(Self { path, header, contents: Contents::InMemory(Arc::new(bytes)) })
    }

    /// The path that it was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[u64] {
        &self.header.shape
    }

    /// The type of its numbers, with booleans as bytes. It is an error if the file holds records.
    pub fn scalar(&self) -> Result<Scalar> {
        self.header.scalar().map_err(|why| Error::unreadable(&self.path, why))
    }

    /// Whether its numbers are booleans.
    #[doc(hidden)]
    pub fn holds_booleans(&self) -> bool {
        self.header.code == "b1"
    }

    /// Fails unless its records have all of these fields, in any order and of any type of number. It returns the paths of
    /// those that it has besides.
    #[doc(hidden)]
    pub fn unused_fields(&self, wanted: &[Field]) -> Result<Vec<String>> {
        self.matching(wanted).map(|matching| matching.unused)
    }

    /// Gives `take` a few megabytes of whole records at a time, with these fields and no padding. The numbers are converted as
    /// by [`read`](Self::read).
    pub fn read_records<E: From<Error>>(
        &self,
        wanted: &[Field],
        take: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<Option<Underflow>, E> {
        let matching = self.matching(wanted)?;
        self.with_data(|data, refuse| matching.read(&self.header, data, refuse, take))
    }

    /// Loads the numbers as `scalar`. Floats are rounded to the nearest. A number that is out of range, a fraction
    /// where an integer is wanted, or a column that would round to nothing but zeros is an error that gives an index.
    pub fn read(&self, scalar: Scalar) -> Result<Array> {
        pieces::collect(scalar, self.shape(), |take| self.read_in_pieces(scalar, take))
    }

    /// As [`read`](Self::read), but gives `take` a few megabytes of whole numbers at a time, in row order.
    pub fn read_in_pieces<E: From<Error>>(
        &self,
        scalar: Scalar,
        take: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<Option<Underflow>, E> {
        self.with_data(|data, refuse| pieces::read(&self.header, data, scalar, refuse, take))
    }

    fn matching(&self, wanted: &[Field]) -> Result<Matching> {
        Matching::new(&self.header, wanted).map_err(|why| Error::unreadable(&self.path, why))
    }

    fn with_data<T, E: From<Error>>(
        &self,
        read: impl FnOnce(Data<'_>, &dyn Fn(String) -> Error) -> Result<T, E>,
    ) -> Result<T, E> {
        let changed = || Error::unreadable(&self.path, "was written again after it had been opened");
        let read = |file: &mut dyn Seekable| {
            if read_header(&self.path, file).ok().as_ref() != Some(&self.header) {
                return Err(changed().into());
            }
            let data = if self.header.fortran_order { Data::Columns(file) } else { Data::Rows(file) };
            read(data, &|why| Error::unreadable(&self.path, why))
        };
        match &self.contents {
            Contents::InMemory(bytes) => read(&mut Cursor::new((**bytes).as_ref())),
            Contents::OnDisk(file) => {
                let file = &mut *file.lock().unwrap_or_else(PoisonError::into_inner);
                // A file that is replaced stays ours, but `numpy.save` writes over the old one.
                let stamp =
                    |file: &File| file.metadata().ok().map(|found| (found.len(), found.modified().ok()));
                let (before, outcome) = (stamp(file), read(file));
                if stamp(file) == before { outcome } else { Err(changed().into()) }
            }
        }
    }
}

impl fmt::Debug for NpyFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NpyFile")
            .field("path", &self.path)
            .field("header", &self.header)
            .finish_non_exhaustive()
    }
}

/// Leaves the file at its first number.
fn read_header(path: &Path, mut file: &mut dyn Seekable) -> Result<NpyHeader> {
    let length = file.seek(SeekFrom::End(0)).and_then(|length| file.rewind().map(|()| length));
    let length = length.map_err(|error| Error::io(path, error))?;
    let refuse = |reason| Error::unreadable(path, reason);
    let header = NpyHeader::read(&mut file).map_err(refuse)?;
    let (size, shape) = (header.item_size().map_err(refuse)?, &header.shape);
    let scalar = header.scalar().map_or("record".into(), |scalar| scalar.to_string());
    let held = length.saturating_sub(header.size);
    match header.data_size(size) {
        Some(needed) if needed == held => Ok(header),
        Some(needed) if needed < held => Err(refuse(format!(
            "is longer than its header says: a {scalar} array of shape {shape:?} takes {needed} bytes, and it holds \
             {held}; it may hold a second array, or have been copied as text"
        ))),
        _ => {
            Err(refuse(format!("is truncated: {held} bytes cannot hold a {scalar} array of shape {shape:?}")))
        }
    }
}
