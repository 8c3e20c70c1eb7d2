//! Where the points come from: parts of elements, a pool's living, and a saved grid.

use field_core::Result;
use field_frame::Threads;
use field_neighbours::Positions;
use field_pool::{Births, Pool};
use field_testkit::{TestGpu, kernel};

use crate::searcher::Searcher;
use crate::{Point, Space, assert_refused, rebuild, uniform};

const ABSENT: Point = [f32::NAN; 3];

#[test]
fn positions_can_lie_anywhere_in_their_elements() -> Result<()> {
    let (mut gpu, space, points) = (TestGpu::new(), Space::unit_cube(0.25, false), uniform(1, 101));
    let grid = space.builder(101).build(&gpu)?;
    let mut searcher = Searcher::new(&gpu, &grid)?;

    let interleaved: Vec<[f32; 4]> =
        points.iter().flat_map(|&[x, y, z]| [[9.0; 4], [x, y, z, 9.0], [9.0; 4]]).collect();
    // The last point's element ends the buffer.
    let interleaved = gpu.buffer("interleaved").hosted(&interleaved[..302])?;
    let records: Vec<[f32; 5]> = points.iter().map(|&[x, y, z]| [9.0, 9.0, x, y, z]).collect();
    let records = gpu.buffer("records").hosted(&records)?;
    for positions in [Positions::from(&interleaved).first(1).stride(3), Positions::from(&records).offset(8)] {
        grid.reset()?;
        rebuild(&mut gpu, &grid, positions)?;
        searcher.check(&mut gpu, &space, &points, &points)?;
    }

    let plane = Space { radius: 0.2, min: vec![0.0; 2], max: vec![1.0; 2], periodic: vec![true, false] };
    let (grid, pairs) =
        (plane.builder(101).build(&gpu)?, Vec::from_iter(points.iter().map(|&[x, y, _]| [x, y])));
    let pairs = gpu.buffer("pairs").hosted(&pairs)?;
    rebuild(&mut gpu, &grid, &pairs)?;
    Searcher::new(&gpu, &grid)?.check(&mut gpu, &plane, &points, &points).map(drop)
}

#[test]
fn over_a_pool_only_the_living_are_found_by_their_places() -> Result<()> {
    let (mut gpu, space, mut points) = (TestGpu::new(), Space::unit_cube(0.3, false), uniform(2, 300));
    let (pool, queries) = (Pool::builder(300).build(&gpu)?, points.clone());
    let (grid, on_device) = (space.builder(300).build(&gpu)?, gpu.buffer("points").hosted(&points)?);
    let mut searcher = Searcher::new(&gpu, &grid)?;
    rebuild(&mut gpu, &grid, Positions::from(&on_device).over(&pool))?;
    assert_eq!(grid.read(&mut gpu)?.points, 0);

    // No dispatch over the pool comes between these requests and the rebuilds.
    let born = pool.spawn(Births::new(250))?.wait(&mut gpu)?;
    pool.kill(&Vec::from_iter(born.into_iter().step_by(3)));
    rebuild(&mut gpu, &grid, Positions::from(&on_device).over(&pool))?;
    (0..300).filter(|place| place % 3 == 0 || *place >= 250).for_each(|place| points[place] = ABSENT);
    searcher.check(&mut gpu, &space, &points, &queries)?;
    assert_eq!(grid.read(&mut gpu)?.points, 166);
    Ok(())
}

#[test]
fn ranks_give_each_point_once_and_then_those_left_out() -> Result<()> {
    let (mut gpu, mut points) = (TestGpu::new(), uniform(3, 60));
    (points[7], points[9]) = (ABSENT, [2.25, 0.5, -0.25]);
    let space = Space { periodic: vec![true, false, false], ..Space::unit_cube(0.2, false) };
    let (grid, listed) = (space.grid_of(&mut gpu, &points)?, gpu.buffer("listed").zero_init::<[u32; 4]>(65)?);
    let shader = r#"{% property "near" %}
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Listed { uvec4 at[]; } listed;
        void main() {
            uint rank = gl_GlobalInvocationID.x;
            listed.at[rank] = uvec4(floatBitsToUint(nearPosition(rank)), nearOrder(rank));
            if (rank == 0) listed.at[64].xy = uvec2(nearCount(), floatBitsToUint(nearRadius()));
        }"#;
    let mut list = kernel(shader).with(&grid).build(&gpu)?;
    list.bind("listed", &listed)?;
    // SAFETY: there is an element for each thread, and one more.
    unsafe { gpu.run(&mut list, Threads(64), 1) }?;

    let listed = listed.read(&mut gpu, ..)?;
    assert_eq!(listed[64][..2], [59, 0.2_f32.to_bits()]);
    assert_eq!(
        Vec::from_iter(listed[59..64].iter().map(|entry| entry[3])),
        [7, u32::MAX, u32::MAX, u32::MAX, u32::MAX]
    );
    let mut by_index = vec![ABSENT; 60];
    listed[..59]
        .iter()
        .for_each(|&[x, y, z, index]| by_index[index as usize] = [x, y, z].map(f32::from_bits));
    points[9][0] = 0.25;
    assert_eq!(bytemuck::cast_slice::<_, u32>(&by_index), bytemuck::cast_slice::<_, u32>(&points));
    Ok(())
}

#[test]
fn a_restored_grid_gives_the_same_lists_and_another_shape_takes_its_points() -> Result<()> {
    let (mut gpu, space, mut points) = (TestGpu::new(), Space::unit_cube(0.2, true), uniform(4, 500));
    (points[3], points[4]) = (ABSENT, [1.5, -3.25, 1.0]);
    let grid = space.grid_of(&mut gpu, &points)?;
    let (lists, saved) = (Searcher::new(&gpu, &grid)?.find(&mut gpu, &points)?, grid.save(&mut gpu)?);

    let twin = space.builder(500).build(&gpu)?;
    twin.restore(&saved)?;
    let mut searcher = Searcher::new(&gpu, &twin)?;
    assert!(searcher.find(&mut gpu, &points)? == lists);
    assert_refused(twin.restore(&saved[..saved.len() - 16]), "7996 bytes cannot be 500 points");
    assert_refused(twin.restore(b"something else"), "not those of a saved grid");
    assert_refused(
        space.builder(499).build(&gpu)?.restore(&saved),
        "500 points were saved, and it holds 499",
    );
    assert!(twin.save(&mut gpu)? == saved);
    twin.reset()?;
    assert!(searcher.find(&mut gpu, &points)?.iter().all(Vec::is_empty));

    let wider = Space { radius: 0.3, ..space };
    let heir = wider.builder(900).build(&gpu)?;
    heir.restore(&saved)?;
    Searcher::new(&gpu, &heir)?.check(&mut gpu, &wider, &points, &points).map(drop)
}

#[test]
fn a_grid_saved_in_format_1_opens() -> Result<()> {
    let (mut gpu, space) = (TestGpu::new(), Space::unit_cube(0.2, false));
    let words = [1, 2, 0x3E80_0000, 0x3F00_0000, 0x3F40_0000, 1, 0x7FC0_0000, 0, 0, 0_u32];
    let grid = space.builder(2).build(&gpu)?;
    grid.restore(&[*b"FGRD"].into_iter().chain(words.map(u32::to_le_bytes)).flatten().collect::<Vec<_>>())?;
    let points = [ABSENT, [0.25, 0.5, 0.75]];
    assert_eq!(Searcher::new(&gpu, &grid)?.check(&mut gpu, &space, &points, &points)?[1].len(), 1);
    assert_eq!(grid.read(&mut gpu)?.left_out, 1);
    Ok(())
}
