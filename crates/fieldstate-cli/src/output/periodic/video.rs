//! `--video`: an animated PNG, or whatever ffmpeg makes of the name's ending.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use field_checkpoint::Output;
use field_frame::Picture;

use super::ffmpeg;
use super::worker::Worker;
use crate::output::destination::write_once;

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
        match frames.peek() {
            None => Ok(()),
            Some(_) if film.has_ending("png") => {
                write_once(&film.name, keeps_old, |out| animate(&film, frames, out))
            }
            Some(_) => ffmpeg::write(&film, frames).context(failure),
        }
    })
}

fn animate(
    film: &Film,
    frames: impl Iterator<Item = Vec<[u8; 4]>>,
    out: &mut (impl Write + Seek),
) -> io::Result<()> {
    let mut encoder = png::Encoder::new(&mut *out, film.size[0], film.size[1]);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    // How many frames there are is known only at the end.
    encoder.set_animated(i32::MAX as u32, 0)?;
    encoder.set_frame_delay(1, film.fps)?;
    let (mut writer, mut count) = (encoder.write_header()?, 0_u32);
    for frame in frames {
        writer.write_image_data(frame.as_flattened())?;
        count += 1;
    }
    writer.finish()?;
    let chunk = [png::chunk::acTL.0, count.to_be_bytes(), [0; 4]].concat();
    out.seek(SeekFrom::Start(BEFORE_ANIMATION_CHUNK))?;
    out.write_all(&chunk)?;
    out.write_all(&crc32fast::hash(&chunk).to_be_bytes())
}
