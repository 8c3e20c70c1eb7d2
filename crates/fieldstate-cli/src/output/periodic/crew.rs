//! The threads that write whole files: numbered pictures and arrays, and checkpoints.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};

use anyhow::Result;
use field_frame::Picture;

use super::worker::Worker;
use crate::output::destination::{Fill, write_once};

const MOST_THREADS: usize = 8;
/// What the pictures on their way may take together, unless one thread's are more. Each thread has two, and a copy.
const PICTURE_BYTES: usize = 256 << 20;
/// A file goes to its thread in pieces, of which this many can wait.
const PIECE_BYTES: usize = 1 << 20;
const WAITING_PIECES: usize = 8;

enum Job {
    Png(PathBuf, Arc<Picture>),
    /// Its pieces end with `None`, unless the rest could not be had.
    Stream {
        path: PathBuf,
        keeps_old: bool,
        pieces: Receiver<Option<Vec<u8>>>,
    },
}

pub(super) struct Crew {
    workers: Vec<Worker<Job>>,
    turn: usize,
}

impl Crew {
    /// No thread starts until there is work for it.
    pub(super) fn new() -> Self {
        Self { workers: Vec::new(), turn: 0 }
    }

    pub(super) fn write_png(&mut self, path: PathBuf, picture: Arc<Picture>) -> Result<()> {
        let threads = PICTURE_BYTES / (3 * size_of_val(picture.pixels()));
        self.next_worker(threads)?.send(Job::Png(path, picture))
    }

    /// `fill` runs on this thread, and returns once the last of its bytes are on their way.
    pub(super) fn stream(&mut self, path: PathBuf, keeps_old: bool, fill: &mut Fill<'_>) -> Result<()> {
        let (sender, pieces) = mpsc::sync_channel(WAITING_PIECES);
        let worker = self.next_worker(MOST_THREADS)?;
        worker.send(Job::Stream { path, keeps_old, pieces })?;
        let mut out = BufWriter::with_capacity(PIECE_BYTES, Pieces(sender.clone()));
        let sent = fill(&mut out)
            .and_then(|()| Ok(out.flush().and_then(|()| sender.send(None).map_err(io::Error::other))?));
        drop((out, sender));
        let Err(error) = sent else { return Ok(()) };
        let ended = worker.finish();
        // If it is the thread that has stopped listening, only that knows why.
        let is_of_writing = matches!(error, field_scene::Error::Io(_) | field_scene::Error::File(_));
        Err(ended.err().filter(|_| is_of_writing).unwrap_or(error.into()))
    }

    pub(super) fn catch_up(&mut self) -> Result<()> {
        self.workers.iter_mut().try_for_each(Worker::catch_up)
    }

    /// It says whether every file was written, of which an earlier call may have returned the failure.
    pub(super) fn finish(&mut self) -> Result<bool> {
        let outcomes: Vec<_> = self.workers.iter_mut().map(Worker::finish).collect();
        outcomes.into_iter().try_fold(true, |is_whole, outcome| Ok(outcome?.is_some() && is_whole))
    }

    fn next_worker(&mut self, threads: usize) -> Result<&mut Worker<Job>> {
        self.turn = (self.turn + 1) % threads.clamp(1, MOST_THREADS);
        while self.workers.len() <= self.turn {
            self.workers.push(Worker::start(1, |mut jobs| jobs.try_for_each(Job::run))?);
        }
        Ok(&mut self.workers[self.turn])
    }
}

impl Job {
    fn run(self) -> Result<()> {
        match self {
            Self::Png(path, picture) => {
                let bytes = picture.to_png_quickly()?;
                write_once(&path, false, |out| out.write_all(&bytes))
            }
            Self::Stream { path, keeps_old, pieces } => write_once(&path, keeps_old, |out| {
                while let Some(piece) =
                    pieces.recv().map_err(|_| io::Error::other("its contents broke off"))?
                {
                    out.write_all(&piece)?;
                }
                Ok(())
            }),
        }
    }
}

struct Pieces(SyncSender<Option<Vec<u8>>>);

impl Write for Pieces {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE_BYTES)];
        self.0.send(Some(piece.to_vec())).map(|()| piece.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
