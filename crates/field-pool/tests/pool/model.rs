use field_core::Result;
use field_frame::{Kernel, Living, Threads};
use field_pool::{Births, CountersReadback, Id, Pool};
use field_testkit::TestGpu;

use crate::{counts, id, living, pool_kernel};

/// A pool as its documentation describes it.
struct Model {
    /// For each place, how many bodies it has had and whether the last is alive.
    places: Vec<(u32, bool)>,
    births: u64,
    deaths: u64,
    refused: u64,
}

impl Model {
    fn living(&self) -> Vec<Id> {
        let alive = (0..).zip(&self.places).filter(|(_, place)| place.1);
        alive.map(|(place, &(bodies, _))| id(place, 2 * bodies - 1)).collect()
    }

    fn spawn(&mut self, count: u32) {
        let free = self.places.iter_mut().filter(|place| !place.1);
        let born = free.take(count as usize).map(|place| *place = (place.0 + 1, true)).count() as u64;
        self.births += born;
        self.refused += u64::from(count) - born;
    }

    fn kill(&mut self, ids: &[Id]) {
        for id in ids {
            self.places[id.place() as usize].1 = false;
            self.deaths += 1;
        }
    }

    fn counts(&self) -> [u64; 4] {
        [self.births - self.deaths, self.births, self.deaths, self.refused]
    }
}

/// Steps in which about a quarter of the living die, and a given number are born.
pub(crate) struct Churn {
    pool: Pool,
    kill: Kernel,
    spawn: Kernel,
}

impl Churn {
    pub(crate) fn new(gpu: &TestGpu, pool: &Pool) -> Result<Self> {
        let push = "layout(push_constant) uniform Push { uint n; } pc;";
        let kill = "if (i >= fieldPoolCount()) return;
            uvec2 id = fieldPoolId(fieldPoolPlace(i));
            if ((id.x + id.y + pc.n) * 2654435761u >> 30 == 0) fieldPoolKill(id);";
        let spawn = "uvec2 id; if (i < pc.n) fieldPoolSpawnNth(i, id);";
        let (kill, spawn) = (pool_kernel(gpu, pool, push, kill)?, pool_kernel(gpu, pool, push, spawn)?);
        Ok(Self { pool: pool.clone(), kill, spawn })
    }

    fn dies(id: Id, births: u32) -> bool {
        (id.place() + id.generation() + births).wrapping_mul(2_654_435_761) >> 30 == 0
    }

    pub(crate) fn step(&mut self, gpu: &mut TestGpu, births: u32) -> Result<CountersReadback> {
        self.kill.bind("n", births)?;
        self.spawn.bind("n", births)?;
        let mut frame = gpu.frame()?;
        // SAFETY: they touch only the pool.
        unsafe {
            frame.dispatch(&mut self.kill, Living(&self.pool))?;
            frame.dispatch(&mut self.spawn, Threads(births))?;
        }
        let counters = self.pool.read_async(frame.recorder())?;
        frame.submit()?;
        Ok(counters)
    }
}

#[test]
fn any_mix_of_births_and_deaths_follows_the_model() -> Result<()> {
    let mut gpu = TestGpu::new();
    let mut random = fastrand::Rng::with_seed(7);
    // The last has more blocks than a workgroup has invocations.
    for (capacity, steps) in [(1, 12), (33, 12), (4096, 12), (4097, 12), (540_001, 3)] {
        let pool = Pool::builder(capacity).build(&gpu)?;
        let mut churn = Churn::new(&gpu, &pool)?;
        let mut model =
            Model { places: vec![(0, false); capacity as usize], births: 0, deaths: 0, refused: 0 };
        let mut expected = Vec::new();
        for _ in 0..steps {
            let victims: Vec<_> = model.living().into_iter().filter(|_| random.u8(..) < 60).collect();
            pool.kill(&victims);
            model.kill(&victims);
            let births = random.u32(..=capacity / 3);
            pool.spawn(Births::new(births))?;
            model.spawn(births);

            let (births, step) = (random.u32(capacity / 4..=capacity / 2 + 1), gpu.steps());
            let victims: Vec<_> = model.living().into_iter().filter(|&id| Churn::dies(id, births)).collect();
            // Births first, as the places that a step frees are not free until it ends.
            model.spawn(births);
            model.kill(&victims);
            expected.push((churn.step(&mut gpu, births)?, step, model.counts()));
        }
        assert!(living(&mut gpu, &pool)? == model.living(), "capacity {capacity}");
        for (read, step, wanted) in expected {
            assert_eq!((read.step(), read.poll()?.map(counts)), (step, Some(wanted)), "capacity {capacity}");
        }
    }
    Ok(())
}

#[test]
fn steady_churn_allocates_and_uploads_nothing() -> Result<()> {
    let mut gpu = TestGpu::new();
    let pool = Pool::builder(5000).build(&gpu)?;
    let mut churn = Churn::new(&gpu, &pool)?;
    let mut usages = Vec::new();
    for _ in 0..20 {
        pool.spawn(Births::new(10))?;
        let counters = churn.step(&mut gpu, 500)?;
        gpu.wait()?;
        assert!(counters.poll()?.is_some());
        usages.push(gpu.memory().usage());
    }
    let (early, late) = (usages[2], usages[19]);
    assert_eq!((late.allocations_made, late.bytes_written), (early.allocations_made, early.bytes_written));
    assert_eq!(late.bytes_read - early.bytes_read, 17 * 32, "only the counters come back");
    Ok(())
}
