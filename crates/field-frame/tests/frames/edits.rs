//! Edits that compile, but after which a pass could not run.

use std::fs;

use field_core::Result;
use field_frame::{Grid, Kernel, Living, Threads};
use field_memory::Buffer;
use field_pool::{Births, Pool};
use field_testkit::TestGpu;
use tempfile::TempDir;

const REFERENCE: &str = "layout(buffer_reference) buffer Cells { uint at[]; };
    layout(push_constant) uniform Push { Cells cells; };";
const BLOCK: &str = "layout(binding = 0) buffer Cells { uint at[]; } cells;";

/// A kernel that sets the first cell to the version of its code.
struct Rig {
    kernel: Kernel,
    cells: Buffer<u32>,
    folder: TempDir,
    gpu: TestGpu,
}

fn save(folder: &TempDir, version: u32, local_size: &str, declarations: &str) {
    let glsl = format!(
        "#version 450
        #extension GL_EXT_buffer_reference : require
        layout({local_size}) in;
        {declarations}
        void main() {{ if (gl_GlobalInvocationID == uvec3(0)) cells.at[0] = {version}; }}"
    );
    fs::write(folder.path().join("k.comp"), glsl).unwrap();
}

impl Rig {
    fn new(gpu: TestGpu, cells: usize) -> Result<Self> {
        let (folder, cells) = (TempDir::new().unwrap(), gpu.buffer("cells").zero_init(cells)?);
        save(&folder, 1, "local_size_x = 64", REFERENCE);
        let mut kernel = Kernel::glsl_file(folder.path().join("k.comp")).build(&gpu)?;
        kernel.bind("cells", &cells)?;
        Ok(Self { kernel, cells, folder, gpu })
    }

    fn edit(&self, version: u32, local_size: &str, declarations: &str) {
        save(&self.folder, version, local_size, declarations);
        let editor = self.kernel.editor().unwrap();
        editor.reload();
        let _ = editor.wait();
    }

    /// Runs one step of these dispatches, and returns the version that ran.
    fn step(&mut self, grids: &[Grid]) -> Result<u32> {
        let mut frame = self.gpu.frame()?;
        for grid in grids {
            // SAFETY: every version writes only the first cell.
            unsafe { frame.dispatch(&mut self.kernel, grid.clone()) }?;
        }
        frame.submit()?;
        Ok(self.cells.read(&mut self.gpu, ..1)?[0])
    }

    #[track_caller]
    fn assert_refused(&mut self, grids: &[Grid], cause: &str) {
        assert_eq!(self.step(grids).unwrap(), 1);
        let report = self.kernel.editor().unwrap().report();
        assert!(report.has_errors() && report.to_string().contains(cause), "{report}");
    }
}

#[test]
fn a_local_size_must_fit_every_dispatch_of_the_step() -> Result<()> {
    let mut rig = Rig::new(TestGpu::new(), 1)?;
    let rows = rig.gpu.device().properties().limits.max_compute_work_group_count[1];
    rig.edit(1, "local_size_y = 2", REFERENCE);
    let grids = [Threads(1).into(), Threads([1, rows + 1]).into()];
    assert_eq!(rig.step(&grids)?, 1);
    for (local_size, declarations, cause) in [
        ("local_size_y = 1", REFERENCE.to_owned(), "maxComputeWorkGroupCount"),
        ("local_size_x = 1024, local_size_y = 64", REFERENCE.to_owned(), "maxComputeWorkGroupInvocations"),
        ("local_size_y = 2", format!("{REFERENCE} shared vec4 big[65536];"), "maxComputeSharedMemorySize"),
    ] {
        rig.edit(2, local_size, &declarations);
        rig.assert_refused(&grids, cause);
    }
    rig.edit(3, "local_size_y = 4", REFERENCE);
    assert_eq!((rig.step(&grids)?, rig.kernel.workgroup_size()), (3, [1, 4, 1]));
    Ok(())
}

#[test]
fn an_edit_before_the_first_dispatch_must_fit_the_pool() -> Result<()> {
    let mut rig = Rig::new(TestGpu::new(), 1)?;
    let pool = Pool::builder(100).build(&rig.gpu)?;
    pool.spawn(Births::new(10))?;
    rig.edit(2, "local_size_x = 8, local_size_y = 8", REFERENCE);
    rig.assert_refused(&[Living(&pool).into()], "along x alone");
    Ok(())
}

#[test]
fn a_bad_dispatch_is_not_blamed_on_the_edit() -> Result<()> {
    let mut rig = Rig::new(TestGpu::new(), 1)?;
    rig.edit(2, "local_size_x = 8", REFERENCE);
    assert!(rig.step(&[Threads(u64::MAX).into()]).is_err());
    assert_eq!(rig.step(&[Threads(1).into()])?, 2);
    Ok(())
}

#[test]
fn a_reference_becomes_a_storage_block_only_if_that_reaches_the_buffer() -> Result<()> {
    let gpu = TestGpu::new();
    let reach = gpu.device().properties().limits.max_storage_buffer_range;
    let mut rig = Rig::new(gpu, 1)?;
    let (cells, one) = (rig.cells.clone(), [Threads(1).into()]);
    // No descriptor is written for it, and the shader touches only the cell that exists.
    let long = field_push::BufferRef::new("long", cells.raw(), cells.address(), u64::from(reach) + 1);
    rig.kernel.bind("cells", &long)?;
    rig.edit(2, "local_size_x = 64", BLOCK);
    rig.assert_refused(&one, "maxStorageBufferRange");

    rig.kernel.bind_with("cells", move |_| long.clone())?;
    rig.step(&one)?;
    rig.edit(3, "local_size_x = 64", BLOCK);
    rig.assert_refused(&one, "maxStorageBufferRange");

    rig.kernel.bind("cells", &cells)?;
    rig.edit(4, "local_size_x = 64", BLOCK);
    assert_eq!(rig.step(&one)?, 4);
    Ok(())
}
