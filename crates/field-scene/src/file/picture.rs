//! `[picture]`.

use super::{KeyPlace, TomlNode};
use crate::Result;

#[derive(Debug)]
pub(crate) struct PictureSpec {
    pub(crate) place: Option<KeyPlace>,
    pub(crate) size: [u32; 2],
    pub(crate) background: [f32; 3],
    /// How many steps a window runs between two pictures.
    pub(crate) steps_per_frame: u32,
}

impl Default for PictureSpec {
    fn default() -> Self {
        Self { place: None, size: [1024, 1024], background: [0.0; 3], steps_per_frame: 1 }
    }
}

impl PictureSpec {
    pub(super) fn parse(node: &TomlNode) -> Result<Self> {
        let fields = node.fields(&["size", "background", "steps-per-frame"])?;
        let mut picture = Self { place: Some(node.place.clone()), ..Self::default() };
        if let Some(size) = fields.get("size") {
            let [width, height] = size.tuple("[width, height]")?;
            picture.size = [width.whole(1..=32_768)?, height.whole(1..=32_768)?];
        }
        if let Some(background) = fields.get("background") {
            let [red, green, blue] = background.tuple("[red, green, blue]")?;
            let level = |node: &TomlNode| match node.real()? {
                level @ 0.0..=1.0 => Ok(level as f32),
                _ => Err(node.expected("a number from 0 to 1")),
            };
            picture.background = [level(red)?, level(green)?, level(blue)?];
        }
        if let Some(steps) = fields.get("steps-per-frame") {
            picture.steps_per_frame = steps.whole(1..=10_000)?;
        }
        Ok(picture)
    }
}
