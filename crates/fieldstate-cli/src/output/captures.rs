//! `--capture`: one value for each invocation, as an array or as a coloured picture.

use std::io::{self, Write};
use std::path::Path;

use field_core::card::range_text;
use field_inspect::{Capture, CapturePicture};

pub(super) fn is_picture(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("png"))
}

pub(super) fn write_npy(capture: &Capture, out: &mut dyn Write) -> io::Result<()> {
    let (item, bytes) = field_scene::capture_array(capture);
    item.write_npy_header(out, &capture.shape())?;
    out.write_all(&bytes)
}

pub(super) fn write_png(picture: &CapturePicture, out: &mut dyn Write) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, picture.size[0], picture.size[1]);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(picture.pixels.as_flattened())?;
    Ok(writer.finish()?)
}

/// What the colours of a picture mean.
pub(super) fn legend(capture: &Capture, picture: &CapturePicture) -> String {
    let subject = format!("{}`{}`", if capture.lanes() > 1 { "the length of " } else { "" }, capture.name());
    let scale = picture.range.map_or("is never finite".to_owned(), |[low, high]| {
        let [low, high] = range_text(low, high);
        format!("runs from {low}, in dark blue, to {high}, in pale yellow")
    });
    format!("{subject} {scale}. A NaN is magenta, an Inf is red, and it is clear where the line did not run")
}
