use fastrand::Rng;
use field_core::Result;
use field_sort::Reduction::{Max, Min, Sum};
use field_sort::{Elements, Reduce, Reducible};
use field_testkit::TestGpu;

use crate::scanning::{TILE, boundary_sizes};
use crate::{download, run, upload};

/// The sum, the least and the greatest.
fn reduced<T: Reducible>(gpu: &mut TestGpu, reduce: &Reduce, numbers: &[T]) -> Result<[T; 3]> {
    let (source, target, mut results) =
        (upload(gpu, numbers)?, upload(gpu, &[T::zeroed()])?, [T::zeroed(); 3]);
    let elements = Elements::from(&source).take(numbers.len())?;
    for (result, reduction) in results.iter_mut().zip([Sum, Min, Max]) {
        run(gpu, |recorder| reduce.record(recorder, reduction, elements, &target))?;
        *result = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&download(gpu, &target, 1)?));
    }
    Ok(results)
}

#[test]
fn sizes_around_every_boundary_are_reduced() -> Result<()> {
    let (mut gpu, mut random) = (TestGpu::new(), Rng::with_seed(1));
    let reduce = Reduce::new(&gpu)?;
    for count in boundary_sizes() {
        let numbers: Vec<i32> = (0..count).map(|_| random.i32(..)).collect();
        let all = || numbers.iter().copied();
        let wanted = [
            all().fold(0, i32::wrapping_add),
            all().fold(i32::MAX, i32::min),
            all().fold(i32::MIN, i32::max),
        ];
        assert_eq!(reduced(&mut gpu, &reduce, &numbers)?, wanted, "{count} numbers");
    }
    Ok(())
}

#[test]
fn each_kind_has_its_order_and_its_result_of_nothing() -> Result<()> {
    let mut gpu = TestGpu::new();
    let (reduce, inf) = (Reduce::new(&gpu)?, f32::INFINITY);
    assert_eq!(reduced(&mut gpu, &reduce, &[5, 1 << 31, 9_u32])?, [(1 << 31) + 14, 5, 1 << 31]);
    assert_eq!(reduced::<u32>(&mut gpu, &reduce, &[])?, [0, u32::MAX, 0]);
    assert_eq!(reduced(&mut gpu, &reduce, &[-2.0, -0.5, -8.0_f32])?, [-10.5, -8.0, -0.5]);
    assert_eq!(reduced(&mut gpu, &reduce, &[1.0, inf])?, [inf, 1.0, inf]);
    assert_eq!(reduced::<f32>(&mut gpu, &reduce, &[])?, [0.0, inf, -inf]);
    Ok(())
}

#[test]
fn a_nan_anywhere_is_the_result() -> Result<()> {
    let mut gpu = TestGpu::new();
    let reduce = Reduce::new(&gpu)?;
    for (place, nan) in [(0, f32::NAN), (1029, -f32::NAN), (2 * TILE, f32::NAN)] {
        let mut numbers = vec![1.0; 2 * TILE + 1];
        numbers[place] = nan;
        assert_eq!(reduced(&mut gpu, &reduce, &numbers)?.map(f32::is_nan), [true; 3], "at {place}");
    }
    Ok(())
}

#[test]
fn vectors_are_reduced_lane_by_lane() -> Result<()> {
    let mut gpu = TestGpu::new();
    let (reduce, count) = (Reduce::new(&gpu)?, TILE as i32 + 1);
    let (pairs, sum) = (Vec::from_iter((1..=count).map(|n| [n, -n])), count * (count + 1) / 2);
    assert_eq!(reduced(&mut gpu, &reduce, &pairs)?, [[sum, -sum], [1, -count], [count, -1]]);
    let quads = [[1.0, 2.0, 3.0, 4.0], [8.0, -2.0, 3.0, 0.5_f32]];
    assert_eq!(
        reduced(&mut gpu, &reduce, &quads)?,
        [[9.0, 0.0, 6.0, 4.5], [1.0, -2.0, 3.0, 0.5], [8.0, 2.0, 3.0, 4.0]]
    );
    Ok(())
}

/// Adds halves until one is left.
fn tree_sum(mut terms: Vec<f32>) -> f32 {
    while terms.len() > 1 {
        let upper = terms.split_off(terms.len() / 2);
        terms.iter_mut().zip(upper).for_each(|(term, other)| *term += other);
    }
    terms[0]
}

/// The order of the additions is fixed, so the CPU can give the very bits, whatever the device and its subgroups.
#[test]
fn a_float_sum_has_the_same_bits_on_any_device_and_with_any_room() -> Result<()> {
    let (mut gpu, mut random) = (TestGpu::new(), Rng::with_seed(2));
    let (reduce, count) = (Reduce::new(&gpu)?, 64 * TILE);
    let numbers: Vec<f32> =
        (0..count).map(|_| (random.f32() - 0.4) * 10_f32.powi(random.i32(-3..4))).collect();
    let of_tile = |tile: &[f32]| {
        let of_thread = |word: usize| (0..4).map(|row| tile[1024 * row + word]).sum();
        tree_sum((0..1024).map(of_thread).collect())
    };
    let wanted = tree_sum(numbers.chunks(TILE).map(of_tile).collect());
    assert_eq!(reduced(&mut gpu, &reduce, &numbers)?[0].to_bits(), wanted.to_bits());
    let exact: f64 = numbers.iter().copied().map(f64::from).sum();
    assert!((f64::from(wanted) - exact).abs() < 1e-6 * exact);

    let roomy = upload(&gpu, &[&numbers[..], &vec![1.0; 5 * TILE]].concat())?;
    let (counts, total) = (upload(&gpu, &[count as u32])?, upload(&gpu, &[0.0_f32])?);
    run(&mut gpu, |recorder| {
        reduce.record(recorder, Sum, Elements::from(&roomy).counted_by(&counts, 0)?, &total)
    })?;
    assert_eq!(download(&mut gpu, &total, 1)?, [wanted.to_bits()]);
    Ok(())
}
