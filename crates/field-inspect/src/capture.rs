//! Each invocation's last value at one spot, as an array and as a picture.

use crate::kind::joined;
use crate::plan::PlannedCapture;
use crate::recording::Run;
use crate::{Kind, Moment, Number, Spot};

/// The colour scale, from the lowest value to the highest. It grows lighter all the way, so it can be read in grey.
const SCALE: [[u8; 3]; 6] =
    [[18, 16, 58], [44, 62, 142], [28, 122, 160], [48, 176, 134], [168, 214, 84], [253, 244, 168]];

/// One value for each invocation of a dispatch or a draw.
#[derive(Clone, Debug)]
pub struct Capture {
    spot: Spot,
    name: String,
    moment: Moment,
    kind: Kind,
    lanes: usize,
    size: [u32; 3],
    /// What one more along y and along z adds to an invocation's number.
    strides: [u32; 2],
    /// For each invocation, a word that says whether it ran the line, and then the value's.
    words: Vec<u32>,
}

/// A [`Capture`] in colours. A long row is wrapped into a square, and the layers of a volume lie one below another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CapturePicture {
    /// Its width and height. The pixel at (x, y) is the element `x + width * y`.
    pub size: [u32; 2],
    /// Rows from the top, in sRGB with alpha. A pixel is clear where the line did not run.
    pub pixels: Vec<[u8; 4]>,
    /// The values at the two ends of the scale, if any value was finite.
    pub range: Option<[f64; 2]>,
}

impl Capture {
    pub(crate) fn new<'a>(
        planned: &PlannedCapture,
        run: Run,
        elements: impl Iterator<Item = &'a [u32]>,
    ) -> Self {
        let (size, [width, height]) = (run.pass.shape_of(planned.stage), run.pass.padded);
        let own =
            planned.offset as usize..(planned.offset + 1 + planned.lanes * planned.kind.words()) as usize;
        let count = size.iter().map(|&side| side as usize).product();
        Self {
            spot: planned.spot.clone(),
            name: planned.name.clone(),
            moment: Moment::new(run.step, run.pass.is_setup),
            kind: planned.kind,
            lanes: planned.lanes as usize,
            size,
            strides: if planned.stage == 0 { [width, width.wrapping_mul(height)] } else { [1 << 16, 0] },
            words: elements.take(count).flat_map(|element| &element[own.clone()]).copied().collect(),
        }
    }

    /// What was asked for.
    pub fn spot(&self) -> &Spot {
        &self.spot
    }

    /// The value's whole name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// When it was taken.
    pub fn moment(&self) -> Moment {
        self.moment
    }

    /// The type of its components.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// How many components the value has.
    pub fn lanes(&self) -> usize {
        self.lanes
    }

    /// The threads along x, y and z, a draw's vertices and instances, or a target's pixels. Over a pool, its places.
    pub fn size(&self) -> [u32; 3] {
        self.size
    }

    /// Its shape as an array's: the slowest axis first, without y and z if they are 1, and then a vector's components.
    pub fn shape(&self) -> Vec<u64> {
        let axes = self.size.iter().rposition(|&side| side != 1).unwrap_or(0) + 1;
        let sides = self.size[..axes].iter().rev().map(|&side| side.into());
        sides.chain((self.lanes > 1).then_some(self.lanes as u64)).collect()
    }

    fn elements(&self) -> std::slice::ChunksExact<'_, u32> {
        self.words.chunks_exact(1 + self.lanes * self.kind.words() as usize)
    }

    fn components<'a>(&self, element: &'a [u32]) -> Option<impl Iterator<Item = Number> + use<'a>> {
        let (kind, has_run) = (self.kind, element[0] != 0);
        has_run.then(|| element[1..].chunks(kind.words() as usize).map(move |it| kind.number(joined(it))))
    }

    pub(crate) fn has_values(&self) -> bool {
        self.elements().any(|element| element[0] != 0)
    }

    /// Every component in the order of the [`shape`](Self::shape). They are `None` where the line did not run.
    pub fn numbers(&self) -> impl Iterator<Item = Option<Number>> {
        self.elements().flat_map(|element| {
            let components = self.components(element).into_iter().flatten().map(Some);
            components.chain(std::iter::repeat(None)).take(self.lanes)
        })
    }

    /// The nearest `f64` to each of the [`numbers`](Self::numbers), or NaN where the line did not run.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.numbers().map(|number| number.map_or(f64::NAN, Number::to_f64))
    }

    /// The components of one element, if it exists and ran the line.
    pub fn value(&self, element: usize) -> Option<Vec<Number>> {
        Some(self.components(self.elements().nth(element)?)?.collect())
    }

    /// The number by which an element's invocation is [followed](crate::Inspector::follow).
    pub fn invocation(&self, element: usize) -> Option<u32> {
        let element = u32::try_from(element).ok().filter(|_| element < self.elements().len())?;
        let ([width, height, _], [row, layer]) = (self.size, self.strides);
        let (x, y, z) = (element % width, element / width % height, element / width / height);
        x.checked_add(y.checked_mul(row)?)?.checked_add(z.checked_mul(layer)?)
    }

    /// One component in colours, or without a lane the number itself or a vector's length.
    pub fn picture(&self, lane: Option<usize>) -> CapturePicture {
        let shown = |element| {
            let mut components = self.components(element)?.map(Number::to_f64);
            match lane.or((self.lanes == 1).then_some(0)) {
                Some(lane) => components.nth(lane),
                None => {
                    components.reduce(|a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { a.hypot(b) })
                }
            }
        };
        let finite = self.elements().filter_map(shown).filter(|value| value.is_finite());
        let range = finite
            .map(|value| [value; 2])
            .reduce(|[low, high], [value, _]| [low.min(value), high.max(value)]);
        let [low, high] = range.unwrap_or_default().map(|end| end / 2.0);
        let colour = |value: f64| match value {
            _ if value.is_nan() => CapturePicture::NAN,
            _ if value.is_infinite() => CapturePicture::INF,
            _ => CapturePicture::colour(if high > low { (value / 2.0 - low) / (high - low) } else { 0.5 }),
        };
        let count = self.elements().len() as u32;
        // A draw of many instances is a narrow strip, which is no easier to see than a row.
        let is_strip =
            self.size[1..] == [1, 1] || self.size[0].saturating_mul(64) < count / self.size[0].max(1);
        let width = if is_strip { f64::from(count).sqrt().ceil() as u32 } else { self.size[0] }.max(1);
        let mut pixels = Vec::from_iter(self.elements().map(|element| shown(element).map_or([0; 4], colour)));
        let height = count.div_ceil(width).max(1);
        pixels.resize(width as usize * height as usize, [0; 4]);
        CapturePicture { size: [width, height], pixels, range }
    }
}

impl CapturePicture {
    /// The colour of a NaN, which is magenta.
    pub const NAN: [u8; 4] = [255, 0, 255, 255];
    /// The colour of an Inf, which is red.
    pub const INF: [u8; 4] = [255, 48, 32, 255];

    /// The colour at this share of the scale, from 0 to 1.
    pub fn colour(share: f64) -> [u8; 4] {
        let position = share.clamp(0.0, 1.0) * (SCALE.len() - 1) as f64;
        let below = (position as usize).min(SCALE.len() - 2);
        let mixed = |channel: usize| {
            let [from, to] = [below, below + 1].map(|stop| f64::from(SCALE[stop][channel]));
            (from + (to - from) * (position - below as f64)).round() as u8
        };
        [mixed(0), mixed(1), mixed(2), 255]
    }
}
