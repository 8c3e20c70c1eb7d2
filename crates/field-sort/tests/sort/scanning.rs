use fastrand::Rng;
use field_core::Result;
use field_sort::{Elements, Number, Scan};
use field_testkit::TestGpu;

use crate::{around, assert_same, download, run, upload};

pub(crate) const TILE: usize = 4096;

/// A quad, a row, tiles, a part for each thread, and the most parts, past which each has several tiles.
pub(crate) fn boundary_sizes() -> impl Iterator<Item = usize> {
    around(&[1, 4, 1024, TILE, 2 * TILE, 256 * TILE]).chain([257 * TILE + 2, 1024 * TILE, 1024 * TILE + 1])
}

/// Into another buffer and in place, which must agree.
fn scanned<T: Number>(gpu: &mut TestGpu, scan: &Scan, numbers: &[T]) -> Result<Vec<u32>> {
    let (source, target, count) = (upload(gpu, numbers)?, upload(gpu, numbers)?, numbers.len());
    let elements = Elements::from(&source).take(count)?;
    run(gpu, |recorder| {
        [&target, &source].into_iter().try_for_each(|into| scan.record(recorder, elements, into))
    })?;
    let sums = download(gpu, &target, count)?;
    assert_same(&download(gpu, &source, count)?, &sums, "in place");
    Ok(sums)
}

fn wrapping_sums(numbers: &[u32]) -> Vec<u32> {
    numbers.iter().scan(0_u32, |sum, &next| Some(std::mem::replace(sum, sum.wrapping_add(next)))).collect()
}

#[test]
fn sizes_around_every_boundary_are_scanned() -> Result<()> {
    let (mut gpu, mut random) = (TestGpu::new(), Rng::with_seed(1));
    let scan = Scan::new(&gpu)?;
    for count in boundary_sizes() {
        let numbers: Vec<u32> = (0..count).map(|_| random.u32(..)).collect();
        assert_same(&scanned(&mut gpu, &scan, &numbers)?, &wrapping_sums(&numbers), "sums");
    }
    Ok(())
}

#[test]
fn ints_and_floats_are_scanned() -> Result<()> {
    let (mut gpu, mut random) = (TestGpu::new(), Rng::with_seed(2));
    let scan = Scan::new(&gpu)?;
    assert_eq!(scanned(&mut gpu, &scan, &[3, -5, 1, 0])?, [0, 3, -2, -1].map(i32::cast_unsigned));

    let numbers: Vec<f32> = (0..70 * TILE + 5).map(|_| random.f32()).collect();
    let mut exact = 0.0;
    for (found, number) in scanned(&mut gpu, &scan, &numbers)?.into_iter().map(f32::from_bits).zip(numbers) {
        assert!((f64::from(found) - exact).abs() <= 1e-6 * exact, "{found} is not {exact}");
        exact += f64::from(number);
    }
    Ok(())
}

#[test]
fn a_nan_spoils_only_the_sums_after_it() -> Result<()> {
    let mut gpu = TestGpu::new();
    let (scan, mut numbers) = (Scan::new(&gpu)?, vec![1.0_f32; 3 * TILE]);
    numbers[TILE + 6] = f32::NAN;
    for (index, sum) in scanned(&mut gpu, &scan, &numbers)?.into_iter().map(f32::from_bits).enumerate() {
        assert!(if index <= TILE + 6 { sum == index as f32 } else { sum.is_nan() }, "sum {index} is {sum}");
    }
    Ok(())
}

#[test]
fn the_device_decides_the_count() -> Result<()> {
    let (mut gpu, room) = (TestGpu::new(), 3 * TILE + 1);
    let (scan, numbers) = (Scan::new(&gpu)?, vec![3_u32; room]);
    for count in [u32::MAX as usize, room, TILE + 2, 1, 0] {
        let (on_device, counts) = (upload(&gpu, &numbers)?, upload(&gpu, &[count as u32])?);
        let counted = Elements::from(&on_device).take(room)?.counted_by(&counts, 0)?;
        run(&mut gpu, |recorder| scan.record(recorder, counted, &on_device))?;
        let (scanned, rest) = numbers.split_at(count.min(room));
        assert_same(
            &download(&mut gpu, &on_device, room)?,
            &[&wrapping_sums(scanned), rest].concat(),
            "sums",
        );
    }
    Ok(())
}
