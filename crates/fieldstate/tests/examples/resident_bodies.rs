#[path = "../../examples/resident_bodies/bodies.rs"]
mod bodies;

use std::time::Duration;

use ash::vk;
use bodies::Bodies;
use field_testkit::TestGpu;
use fieldstate::glam::vec2;
use fieldstate::{Device, Gpu, Result};

/// Holds back everything submitted after it until it is dropped, so that any wait for that work times out.
struct Gate {
    device: Device,
    queue: vk::Queue,
    semaphore: vk::Semaphore,
}

impl Gate {
    fn close(gpu: &Gpu) -> Self {
        let (raw, (queue, _)) = (gpu.device().raw(), gpu.queue());
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[1]);
        // SAFETY: the handles are this device's, no other thread uses the queue, and `drop` signals the semaphore.
        let semaphore = unsafe {
            let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
            let semaphores = [raw.create_semaphore(&info, None).unwrap()];
            let submit = vk::SubmitInfo::default()
                .wait_semaphores(&semaphores)
                .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS])
                .push_next(&mut values);
            raw.queue_submit(queue, &[submit], vk::Fence::null()).unwrap();
            semaphores[0]
        };
        Self { device: gpu.device().clone(), queue, semaphore }
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        let raw = self.device.raw();
        // SAFETY: the value rises from 0, and the semaphore is destroyed once the queue is done with it.
        unsafe {
            raw.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(self.semaphore).value(1))
                .unwrap();
            raw.queue_wait_idle(self.queue).unwrap();
            raw.destroy_semaphore(self.semaphore, None);
        }
    }
}

#[test]
fn the_steps_allocate_nothing_upload_nothing_and_never_wait() -> Result<()> {
    let mut gpu = TestGpu::with(Gpu::builder().frames_in_flight(8).timeout(Duration::from_secs(30)));
    let mut bodies = Bodies::new(&gpu)?;
    assert_eq!(bodies.kernel.with_bindings(|it| it.push_range()).map(|range| range.size), Some(16));
    // Where the first contents are staged, they land here.
    gpu.frame()?.submit()?;
    gpu.wait()?;
    let (before, finished) = (gpu.memory().usage(), gpu.device().poll()?);

    let gate = Gate::close(&gpu);
    for _ in 0..6 {
        let mut frame = gpu.frame()?;
        (0..20).try_for_each(|_| bodies.step(&mut frame))?;
        frame.submit()?;
    }
    assert_eq!(gpu.memory().usage(), before);
    let frame = gpu.frame()?;
    let read = bodies.read_async(&frame)?;
    frame.submit()?;
    assert!(read.poll()?.is_none());
    assert_eq!(gpu.device().poll()?, finished, "all of it was submitted before any of it ran");
    drop(gate);

    let arrived = read.poll()?.unwrap();
    assert_eq!((read.step(), arrived.len()), (119, 3));
    for (body, wanted) in arrived.iter().zip([vec2(60.0, 0.0), vec2(0.0, 16.0), vec2(20.0, -14.0)]) {
        assert!(body.position.abs_diff_eq(wanted, 1e-4), "{} is not {wanted}", body.position);
    }
    Ok(())
}
