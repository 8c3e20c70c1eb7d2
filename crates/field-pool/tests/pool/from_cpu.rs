use field_core::Result;
use field_memory::Memory;
use field_pool::{Births, Id, Pool};
use field_testkit::{PlainAsh, TestGpu};

use crate::{counts, id, living};

#[test]
fn births_past_the_capacity_are_refused_and_write_nothing() -> Result<()> {
    let mut gpu = TestGpu::new();
    let pool = Pool::builder(1024).build(&gpu)?;
    let tags = gpu.buffer("tags").zero_init::<u32>(1030)?;
    let values: Vec<u32> = (1..=1030).collect();
    let births = pool.spawn(Births::new(1030).with(&tags, &values)?)?;
    assert_eq!(births.poll()?, None);

    let ids = births.wait(&mut gpu)?;
    assert_eq!(counts(pool.read(&mut gpu)?), [1024, 1024, 0, 6]);
    assert_eq!(ids[..1024], (0..1024).map(|place| id(place, 1)).collect::<Vec<_>>());
    assert_eq!(ids[1024..], [Id::NOBODY; 6]);
    assert_eq!(tags.read(&mut gpu, ..)?, [&values[..1024], &[0; 6]].concat());
    Ok(())
}

#[test]
fn a_double_kill_frees_one_place_and_an_old_id_spares_its_heir() -> Result<()> {
    let mut gpu = TestGpu::new();
    let pool = Pool::builder(3).build(&gpu)?;
    let ids = pool.spawn(Births::new(3))?.wait(&mut gpu)?;
    pool.kill(&[ids[1], ids[1]]);
    let heirs = pool.spawn(Births::new(2))?;
    pool.kill(&[ids[1], Id::NOBODY, id(3, 1), id(0, 0), id(0, 2)]);

    assert_eq!(heirs.wait(&mut gpu)?, [id(1, 3), Id::NOBODY]);
    assert_eq!(counts(pool.read(&mut gpu)?), [3, 4, 1, 1]);
    assert_eq!(living(&mut gpu, &pool)?, [ids[0], id(1, 3), ids[2]]);
    Ok(())
}

#[test]
fn requests_larger_than_one_command_reach_scattered_places() -> Result<()> {
    const PLACES: u32 = 20_001;
    let mut gpu = TestGpu::new();
    let pool = Pool::builder(PLACES).build(&gpu)?;
    let bodies = gpu.buffer("bodies").zero_init::<[u32; 3]>(PLACES as usize)?;
    let everyone = pool.spawn(Births::new(PLACES))?.wait(&mut gpu)?;
    pool.kill(&everyone.into_iter().skip(1).step_by(2).collect::<Vec<_>>());

    let values: Vec<_> = (0..10_000).map(|n| [n, n + 1, n + 2]).collect();
    pool.spawn(Births::new(7).with(&bodies, &values[..7])?)?;
    let ids = pool.spawn(Births::new(9993).with(&bodies, &values[7..])?)?.wait(&mut gpu)?;
    assert_eq!(ids, (7..10_000).map(|n| id(2 * n + 1, 3)).collect::<Vec<_>>());
    for (place, body) in bodies.read(&mut gpu, ..)?.into_iter().enumerate() {
        assert_eq!(body, if place % 2 == 1 { values[place / 2] } else { [0; 3] }, "place {place}");
    }
    Ok(())
}

#[test]
fn refusals_do_not_wrap_at_32_bits() -> Result<()> {
    let mut gpu = TestGpu::new();
    let pool = Pool::builder(1).build(&gpu)?;
    for _ in 0..2 {
        for count in [u32::MAX, 0, u32::MAX] {
            pool.spawn(Births::new(count))?;
        }
        pool.read(&mut gpu)?;
    }
    assert_eq!(counts(pool.read(&mut gpu)?), [1, 1, 0, 4 * u64::from(u32::MAX) - 1]);
    Ok(())
}

#[test]
fn bad_requests_are_named_and_change_nothing() -> Result<()> {
    let (mut gpu, other) = (TestGpu::new(), PlainAsh::new());
    let pool = Pool::builder(8).name("ants").build(&gpu)?;
    let short = gpu.buffer("short").zero_init::<u32>(7)?;
    let narrow = gpu.buffer("narrow").zero_init::<u16>(8)?;
    let foreign = Memory::new(other.device())?.buffer("foreign").zero_init::<u32>(8)?;
    for (outcome, words) in [
        (Pool::builder(0).build(&gpu).map(drop), "capacity 0"),
        (Pool::builder(u32::MAX).build(&gpu).map(drop), "from 1 to 268431360"),
        (Pool::builder(1).name("a b").build(&gpu).map(drop), "\"a b\""),
        (Births::new(2).with(&short, &[1]).map(drop), "2 births were given 1 values"),
        (Births::new(1).with(&narrow, &[1]).map(drop), "\"narrow\" has 2 bytes"),
        (pool.spawn(Births::new(1).with(&short, &[1])?).map(drop), "7 elements, but pool \"ants\" has 8"),
        (pool.spawn(Births::new(1).with(&foreign, &[1])?).map(drop), "another device"),
    ] {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(counts(pool.read(&mut gpu)?), [0; 4]);
    Ok(())
}
