use std::cmp::Ordering;

use fastrand::Rng;
use field_core::Result;
use field_sort::{Elements, Number, Sort};
use field_testkit::TestGpu;

use crate::{around, assert_same, bits, download, run, upload};

const TILE: usize = 4864;

/// Sorts the keys alone and with their indices, and compares both with the standard library's stable sort.
fn check<K: Number>(
    gpu: &mut TestGpu,
    sort: &mut Sort,
    keys: &[K],
    order: fn(&K, &K) -> Ordering,
) -> Result<()> {
    let (count, indices) = (keys.len(), Vec::from_iter(0..keys.len() as u32));
    let (alone, paired, values) = (upload(gpu, keys)?, upload(gpu, keys)?, upload(gpu, &indices)?);
    run(gpu, |recorder| {
        sort.keys(recorder, Elements::from(&alone).take(count)?)?;
        sort.pairs(recorder, Elements::from(&paired).take(count)?, &values)
    })?;

    let mut wanted_values = indices;
    wanted_values.sort_by(|&a, &b| order(&keys[a as usize], &keys[b as usize]));
    let wanted_keys = bits(&Vec::from_iter(wanted_values.iter().map(|&index| keys[index as usize])));
    assert_same(&download(gpu, &alone, count)?, &wanted_keys, "keys alone");
    assert_same(&download(gpu, &paired, count)?, &wanted_keys, "keys with values");
    assert_same(&download(gpu, &values, count)?, &wanted_values, "values");
    Ok(())
}

fn nans_last(a: &f32, b: &f32) -> Ordering {
    a.partial_cmp(b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

#[test]
fn sizes_around_every_boundary_are_sorted_stably() -> Result<()> {
    let (mut gpu, mut random) = (TestGpu::new(), Rng::with_seed(1));
    let mut sort = Sort::new(&gpu)?;
    // A thread's keys, a row of them, tiles, the table's quads, and the most tiles that need no pass to sum them.
    for count in around(&[1, 19, 256, TILE, 2 * TILE, 3 * TILE, 4 * TILE, 32 * TILE, 35 * TILE]) {
        // Few bits in each digit, so that there are many ties.
        let keys: Vec<u32> = (0..count).map(|_| random.u32(..) & 0x8311_C0A3).collect();
        check(&mut gpu, &mut sort, &keys, u32::cmp)?;
    }
    Ok(())
}

#[test]
fn a_table_whose_rows_take_two_rounds_to_sum_is_right() -> Result<()> {
    let (mut gpu, mut random) = (TestGpu::new(), Rng::with_seed(2));
    let mut sort = Sort::new(&gpu)?;
    let counts = if gpu.device().properties().is_cpu() {
        &[1023 * TILE + 1][..]
    } else {
        &[1023 * TILE, 1023 * TILE + 1, 2500 * TILE]
    };
    for &count in counts {
        // A shuffle, whose order is known without sorting it again.
        let mut keys = Vec::from_iter((0..count as u32).map(|rank| rank * (u32::MAX / count as u32)));
        let wanted = keys.clone();
        random.shuffle(&mut keys);
        let on_device = upload(&gpu, &keys)?;
        run(&mut gpu, |recorder| sort.keys(recorder, Elements::from(&on_device).take(count)?))?;
        assert_same(&download(&mut gpu, &on_device, count)?, &wanted, "a shuffle");
    }
    Ok(())
}

#[test]
fn random_keys_of_each_kind_and_spread_are_sorted() -> Result<()> {
    let (mut gpu, mut random) = (TestGpu::new(), Rng::with_seed(3));
    let mut sort = Sort::new(&gpu)?;
    for _ in 0..12 {
        let (count, varying, fixed) =
            (random.usize(..3 * TILE), random.u32(..) | random.u32(..), random.u32(..));
        let words: Vec<u32> = (0..count).map(|_| (random.u32(..) & varying) ^ fixed).collect();
        check(&mut gpu, &mut sort, &words, u32::cmp)?;
        check::<i32>(&mut gpu, &mut sort, bytemuck::cast_slice(&words), i32::cmp)?;
        check::<f32>(&mut gpu, &mut sort, bytemuck::cast_slice(&words), nans_last)?;
    }
    Ok(())
}

#[test]
fn equal_ascending_and_descending_keys_are_sorted() -> Result<()> {
    let mut gpu = TestGpu::new();
    let (mut sort, count) = (Sort::new(&gpu)?, 2 * TILE as u32 + 7);
    // The greatest key has the digit that fills a last tile.
    for keys in [
        vec![0; count as usize],
        vec![u32::MAX; count as usize],
        (0..count).collect(),
        (0..count).rev().collect(),
    ] {
        check(&mut gpu, &mut sort, &keys, u32::cmp)?;
    }
    check(&mut gpu, &mut sort, &[0, i32::MAX, -1, i32::MIN, 1], i32::cmp)
}

#[test]
fn every_nan_comes_last_the_zeros_are_equal_and_no_bits_change() -> Result<()> {
    let (mut gpu, mut random) = (TestGpu::new(), Rng::with_seed(4));
    let mut sort = Sort::new(&gpu)?;
    let magnitudes =
        [0, 1, 0x0080_0000, 0x3F80_0000, 0x7F7F_FFFF, 0x7F80_0000, 0x7F80_0001, 0x7FC0_0000, 0x7FFF_FFFF];
    let special = |_| f32::from_bits(magnitudes[random.usize(..magnitudes.len())] | (random.u32(..2) << 31));
    check(&mut gpu, &mut sort, &Vec::from_iter((0..TILE + 100).map(special)), nans_last)
}

#[test]
fn the_device_decides_the_count() -> Result<()> {
    let (mut gpu, mut random) = (TestGpu::new(), Rng::with_seed(5));
    let mut sort = Sort::new(&gpu)?;
    for room in [2 * TILE, 34 * TILE] {
        let keys: Vec<u32> = (0..room).map(|_| random.u32(..)).collect();
        // Falling, so that the table holds what a longer sort left there.
        for count in [u32::MAX as usize, room, TILE + 1, TILE, 1, 0] {
            let (on_device, counts) = (upload(&gpu, &keys)?, upload(&gpu, &[7, count as u32])?);
            let values = upload(&gpu, &keys)?;
            let counted = Elements::from(&on_device).take(room)?.counted_by(&counts, 1)?;
            run(&mut gpu, |recorder| sort.pairs(recorder, counted, &values))?;
            let mut wanted = keys.clone();
            wanted[..count.min(room)].sort_unstable();
            assert_same(&download(&mut gpu, &on_device, room)?, &wanted, &format!("{count} keys"));
            assert_same(&download(&mut gpu, &values, room)?, &wanted, &format!("{count} values"));
        }
    }
    Ok(())
}
