//! Every way to read, at each size.

use anyhow::Result;

use super::{Options, open};
use crate::measure::median_micros;
use crate::readback::{Path, Reader, pattern, sizes};
use crate::report::{Figure, attempt};

const TABLE: &str = "Reading this many bytes: wall time, against a memcpy from cached mapped memory";

pub(super) fn run(options: &Options) -> Result<()> {
    let mut gpu = open()?;
    for &bytes in if options.bytes.is_empty() { sizes(&gpu) } else { &options.bytes } {
        let (data, mut memcpy) = (pattern(bytes), None);
        for path in Path::all() {
            attempt(format!("{path} at {bytes}"), || {
                let mut reader = Reader::new(&gpu, path, &data)?;
                let time = median_micros(|| reader.time(&mut gpu))?;
                reader.check()?;
                let has_target = matches!(
                    path,
                    Path::Blocking(_) | Path::Async(_) | Path::BlockingImage | Path::AsyncImage
                ) && bytes == 64 << 20
                    && memcpy.is_some();
                let figure = Figure::new(TABLE, path, time, "µs").at(bytes).against(memcpy);
                figure.at_most(if has_target { &[1.3] } else { &[] }).send();
                if path == Path::Memcpy {
                    memcpy = Some(time);
                }
                Ok(())
            });
        }
    }
    Ok(())
}
