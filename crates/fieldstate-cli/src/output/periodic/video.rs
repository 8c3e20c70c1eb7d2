//! `--video`: an animated PNG, or whatever ffmpeg makes of the name's ending.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use field_checkpoint::{Output, unused_name};
use field_frame::Picture;

use super::ffmpeg;
use super::worker::Worker;
use crate::output::destination::tell_of_old;

const WAITING_FRAMES: usize = 2;
/// The chunk that counts an animation's frames follows the signature and the header: these are the bytes before its name.
const BEFORE_ANIMATION_CHUNK: u64 = 8 + 25 + 4;

pub(super) struct Film {
    /// As the user gave it, and without links.
    pub(super) name: PathBuf,
    pub(super) file: PathBuf,
    pub(super) size: [u32; 2],
    pub(super) fps: u16,
    pub(super) keeps_old: bool,
}

impl Film {
    pub(super) fn has_ending(&self, ending: &str) -> bool {
        self.name.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
    }

    /// Where it is until it is finished, and so what a killed run leaves. It keeps the ending, which gives the format.
    pub(super) fn partial_name(&self) -> PathBuf {
        unused_name(&self.file.with_extension(self.name.extension().unwrap_or_default()), "partial")
    }

    fn write(&self, frames: impl Iterator<Item = Vec<[u8; 4]>>) -> Result<()> {
        let partial = self.partial_name();
        let encoded = if self.has_ending("png") {
            animate(self, &partial, frames).map_err(Into::into)
        } else {
            ffmpeg::encode(self, &partial, frames)
        };
        match encoded.and_then(|()| Ok(self.take_name(&partial)?)) {
            Err(error) if partial.exists() => {
                bail!("{error:#}; what was written is kept as {}", partial.display())
            }
            written => written.map(|old| tell_of_old(&self.name, old)),
        }
    }

    /// Returns the new name of the old file, if one was set aside.
    fn take_name(&self, partial: &Path) -> io::Result<Option<PathBuf>> {
        let old = self.file.metadata().ok().filter(fs::Metadata::is_file);
        if let Some(old) = &old {
            // Some file systems have no permissions to set, and the video matters more.
            let _ = fs::set_permissions(partial, old.permissions());
        }
        let kept = old.filter(|_| self.keeps_old).map(|_| unused_name(&self.file, "old"));
        kept.iter().try_for_each(|kept| fs::rename(&self.file, kept))?;
        fs::rename(partial, &self.file).map(|()| kept)
    }
}

/// Fails now if the video could not be written. With no frames, no file is.
pub(super) fn start(name: &Path, size: [u32; 2], fps: u16, keeps_old: bool) -> Result<Worker<Arc<Picture>>> {
    let failure = format!("cannot write {}", name.display());
    let file = Output::new(name)?.file().context("a video needs a file").context(failure.clone())?.to_owned();
    let film = Film { name: name.to_owned(), file, size, fps, keeps_old };
    if !film.has_ending("png") {
        ffmpeg::rehearse(&film).context(failure.clone())?;
    }
    Worker::start(WAITING_FRAMES, move |pictures| {
        let mut frames = pictures.map(|picture: Arc<Picture>| picture.opaque_pixels()).peekable();
        if frames.peek().is_some() { film.write(frames).context(failure) } else { Ok(()) }
    })
}

fn animate(film: &Film, to: &Path, frames: impl Iterator<Item = Vec<[u8; 4]>>) -> io::Result<()> {
    let file = File::create_new(to)?;
    let mut encoder = png::Encoder::new(&file, film.size[0], film.size[1]);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    // How many frames there are is known only at the end.
    encoder.set_animated(i32::MAX as u32, 0)?;
    encoder.set_frame_delay(1, film.fps)?;
    let mut writer = encoder.write_header()?;
    for (count, frame) in (1..).zip(frames) {
        writer.write_image_data(frame.as_flattened())?;
        end_for_now(&file, count)?;
    }
    writer.finish()?;
    file.sync_all()
}

/// Makes the file a whole animation of this many frames. What is written next replaces its end.
fn end_for_now(mut file: &File, frames: u32) -> io::Result<()> {
    let checked = |chunk: &[u8]| [chunk, &crc32fast::hash(chunk).to_be_bytes()].concat();
    let (end, no_length, plays_for_ever) = (file.stream_position()?, [0; 4], [0; 4]);
    file.write_all(&[&no_length[..], &checked(&png::chunk::IEND.0)].concat())?;
    file.seek(SeekFrom::Start(BEFORE_ANIMATION_CHUNK))?;
    file.write_all(&checked(&[png::chunk::acTL.0, frames.to_be_bytes(), plays_for_ever].concat()))?;
    file.seek(SeekFrom::Start(end)).map(drop)
}
