use field_core::Result;
use field_frame::{Living, Threads};
use field_pool::{Births, Pool};
use field_testkit::{TestGpu, kernel};

use crate::{counts, id, living, pool_kernel};

const TALLY: &str = "layout(binding = 0) buffer Tally { uint at[]; } tally;";

#[test]
fn each_place_goes_to_one_birth_and_the_rest_are_refused() -> Result<()> {
    let mut gpu = TestGpu::new();
    for birth in [
        "fieldPoolSpawn(id)",
        "fieldPoolSpawnNth(i, id)",
        "i % 2 == 0 ? fieldPoolSpawnNth(i / 2, id) : fieldPoolSpawn(id)",
    ] {
        let pool = Pool::builder(1024).build(&gpu)?;
        let tally = gpu.buffer("tally").zero_init::<u32>(1025)?;
        let body = format!(
            "if (i >= 1030) return;
            uvec2 id;
            bool born = {birth};
            if (born != (id == fieldPoolNobody)) atomicAdd(tally.at[born ? id.x : 1024], 1);"
        );
        let mut spawn = pool_kernel(&gpu, &pool, TALLY, &body)?;
        spawn.bind("tally", &tally)?;
        // SAFETY: the tally has a cell for each place, and one more.
        unsafe { gpu.run(&mut spawn, Threads(1030), 1) }?;
        assert_eq!(counts(pool.read(&mut gpu)?), [1024, 1024, 0, 6], "{birth}");
        assert_eq!(tally.read(&mut gpu, ..)?, [&[1; 1024][..], &[6]].concat(), "{birth}");
    }
    Ok(())
}

#[test]
fn one_of_many_killers_wins_and_the_victim_lives_until_the_step_ends() -> Result<()> {
    let mut gpu = TestGpu::new();
    let pool = Pool::builder(1024).build(&gpu)?;
    pool.spawn(Births::new(1024))?;
    let tally = gpu.buffer("tally").zero_init::<u32>(2)?;
    let body = "if (fieldPoolKill(uvec2(700, 1))) atomicAdd(tally.at[0], 1);
        if (i == 0 && fieldPoolIsAlive(uvec2(700, 1))) atomicAdd(tally.at[1], 1);";
    let mut kill = pool_kernel(&gpu, &pool, TALLY, body)?;
    kill.bind("tally", &tally)?;

    let mut frame = gpu.frame()?;
    for _ in 0..2 {
        // SAFETY: the tally has both cells.
        unsafe { frame.dispatch(&mut kill, Living(&pool)) }?;
    }
    frame.submit()?;
    assert_eq!(counts(pool.read(&mut gpu)?), [1023, 1024, 1, 0]);

    pool.spawn(Births::new(1))?;
    // SAFETY: as above.
    unsafe { gpu.run(&mut kill, Living(&pool), 1) }?;
    assert_eq!(tally.read(&mut gpu, ..)?, [1, 2]);
    assert_eq!(living(&mut gpu, &pool)?[700], id(700, 3));
    Ok(())
}

#[test]
fn a_body_can_die_in_the_step_of_its_birth() -> Result<()> {
    let mut gpu = TestGpu::new();
    let pool = Pool::builder(64).build(&gpu)?;
    let body = "uvec2 id; if (i < 4 && fieldPoolSpawnNth(i, id) && i != 3) fieldPoolKill(id);";
    let mut mayfly = pool_kernel(&gpu, &pool, "", body)?;
    // SAFETY: it touches only the pool.
    unsafe { gpu.run(&mut mayfly, Threads(4), 2) }?;
    assert_eq!(counts(pool.read(&mut gpu)?), [2, 8, 6, 0]);
    assert_eq!(living(&mut gpu, &pool)?, [id(3, 1), id(4, 1)]);
    Ok(())
}

#[test]
fn a_number_used_twice_is_refused() -> Result<()> {
    let mut gpu = TestGpu::new();
    let pool = Pool::builder(100).build(&gpu)?;
    let mut twins = pool_kernel(&gpu, &pool, "", "uvec2 id; fieldPoolSpawnNth(i / 2, id);")?;
    // SAFETY: it touches only the pool.
    unsafe { gpu.run(&mut twins, Threads(64), 1) }?;
    assert_eq!(counts(pool.read(&mut gpu)?), [32, 32, 0, 32]);
    Ok(())
}

#[test]
fn two_pools_share_a_shader() -> Result<()> {
    let mut gpu = TestGpu::new();
    let eggs = Pool::builder(100).name("eggs").build(&gpu)?;
    let birds = Pool::builder(60).name("birds").build(&gpu)?;
    eggs.spawn(Births::new(100))?;
    let shader = r#"{% property "eggs" %} {% property "birds" %}
        layout(local_size_x = 7) in;
        void main() {
            uint i = gl_GlobalInvocationID.x;
            uvec2 bird;
            if (i < eggsCount() && birdsSpawn(bird)) eggsKill(eggsId(eggsPlace(i)));
        }"#;
    let mut hatch = kernel(shader).with(&eggs).with(&birds).build(&gpu)?;
    // SAFETY: it touches only the pools.
    unsafe { gpu.run(&mut hatch, Living(&eggs), 2) }?;
    assert_eq!(counts(eggs.read(&mut gpu)?), [40, 100, 60, 0]);
    assert_eq!(counts(birds.read(&mut gpu)?), [60, 60, 0, 80]);
    Ok(())
}
