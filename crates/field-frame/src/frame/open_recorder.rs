use std::ops::{Deref, DerefMut};

use field_core::{Error, Recorder, Result};

const GONE: &str = "a frame cannot record once the device has failed in its `repeat`";

/// A frame's recorder. It is gone once the frame has been submitted, or has failed to go on in another submission.
pub(super) struct OpenRecorder(Option<Recorder>);

impl OpenRecorder {
    pub(super) fn check(&self) -> Result<()> {
        self.0.as_ref().map(drop).ok_or(Error::DeviceLost)
    }

    pub(super) fn take(&mut self) -> Result<Recorder> {
        self.0.take().ok_or(Error::DeviceLost)
    }
}

impl From<Recorder> for OpenRecorder {
    fn from(recorder: Recorder) -> Self {
        Self(Some(recorder))
    }
}

impl Deref for OpenRecorder {
    type Target = Recorder;

    fn deref(&self) -> &Recorder {
        self.0.as_ref().expect(GONE)
    }
}

impl DerefMut for OpenRecorder {
    fn deref_mut(&mut self) -> &mut Recorder {
        self.0.as_mut().expect(GONE)
    }
}
