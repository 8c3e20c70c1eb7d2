//! A capture's picture at the size at which it is shown.

use field_inspect::CapturePicture;

/// The longer side, in pixels.
pub(crate) const SIDE: usize = 256;
/// A strip is stretched to this, so that it can be clicked.
const SHORTEST_SIDE: usize = 16;

pub(crate) struct Thumbnail {
    pub(crate) size: [usize; 2],
    pub(crate) pixels: Vec<[u8; 4]>,
    /// For each pixel, the capture's element that it shows.
    elements: Vec<usize>,
    /// The values at the two ends of the scale.
    pub(crate) range: Option<[f64; 2]>,
    source_size: [usize; 2],
}

impl Thumbnail {
    /// Each pixel shows one element, never a blend. Where several share a pixel, a NaN or an Inf among them wins.
    pub(super) fn new(picture: &CapturePicture) -> Self {
        let source_size @ [width, height] = picture.size.map(|side| side as usize);
        let size @ [across, down] =
            source_size.map(|side| (side * SIDE / width.max(height)).max(SHORTEST_SIDE));
        let nearest = |at: usize| at % across * width / across + at / across * height / down * width;
        let mut elements = Vec::from_iter((0..across * down).map(nearest));
        if width > across || height > down {
            for (element, colour) in picture.pixels.iter().enumerate() {
                if [CapturePicture::NAN, CapturePicture::INF].contains(colour) {
                    elements[element % width * across / width + element / width * down / height * across] =
                        element;
                }
            }
        }
        let pixels = elements.iter().map(|&element| picture.pixels[element]).collect();
        Self { size, pixels, elements, range: picture.range, source_size }
    }

    /// The element at a place, which is given from 0 to 1 across and down.
    pub(crate) fn element_at(&self, place: [f32; 2]) -> usize {
        let [x, y] =
            [0, 1].map(|axis| ((place[axis] * self.size[axis] as f32) as usize).min(self.size[axis] - 1));
        self.elements[x + y * self.size[0]]
    }

    /// The middle of an element, from 0 to 1 across and down.
    pub(crate) fn place_of(&self, element: usize) -> [f32; 2] {
        let [width, height] = self.source_size;
        [(element % width, width), (element / width, height)]
            .map(|(at, side)| (at as f32 + 0.5) / side as f32)
    }
}
