//! The images that a surface shows, made again whenever they stop fitting it.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use ash::{khr, vk};
use field_core::{Device, Error, Result};
use field_frame::{Frame, Gpu};
use parking_lot::Mutex;

use super::WHOLE;
use super::surface::{Surface, failed};

/// A hidden window may get no image at all, and the simulation must go on.
const ACQUIRE_NANOSECONDS: u64 = 100_000_000;

pub(super) struct Swapchain {
    raw: vk::SwapchainKHR,
    images: Vec<ScreenImage>,
    /// Each with the tick that last waited for it.
    acquires: Vec<(vk::Semaphore, u64)>,
    /// The window size that the images were made for, or `None` once they are out of date.
    made_for: Option<[u32; 2]>,
    /// Whether the last acquire got no image in time. The next then does not wait, so the steps keep their pace.
    is_starved: bool,
    calls: khr::swapchain::Device,
    queue: Arc<Mutex<vk::Queue>>,
    device: Device,
    surface: ManuallyDrop<Surface>,
}

#[derive(Clone, Copy)]
pub(super) struct ScreenImage {
    pub(super) raw: vk::Image,
    pub(super) view: vk::ImageView,
    pub(super) extent: vk::Extent2D,
    /// One an image, because only acquiring that image again shows that its last present has done waiting.
    drawn: vk::Semaphore,
}

#[must_use = "present it"]
pub(super) struct Acquired {
    pub(super) image: ScreenImage,
    index: u32,
    ready: vk::Semaphore,
}

impl Swapchain {
    pub(super) fn new(gpu: &Gpu, surface: Surface) -> Self {
        let device = gpu.device().clone();
        Self {
            raw: vk::SwapchainKHR::null(),
            images: Vec::new(),
            acquires: Vec::new(),
            made_for: None,
            is_starved: false,
            calls: khr::swapchain::Device::new(device.instance(), device.raw()),
            queue: gpu.shared_queue(),
            device,
            surface: ManuallyDrop::new(surface),
        }
    }

    /// Makes the images again if they are out of date, which waits for the device. Says whether there are any.
    pub(super) fn fit(&mut self, gpu: &mut Gpu, window_size: [u32; 2]) -> Result<bool> {
        if self.made_for == Some(window_size) {
            return Ok(true);
        }
        if window_size.contains(&0) {
            return Ok(false);
        }
        // This wait has a time limit, and the next has none.
        gpu.wait()?;
        // SAFETY: the queue is locked.
        unsafe { self.device.raw().queue_wait_idle(*self.queue.lock()) }
            .map_err(Error::vulkan("vkQueueWaitIdle"))?;
        // SAFETY: the queue is idle.
        unsafe { self.destroy_images() };

        let capabilities = self.surface.capabilities()?;
        let Some(extent) = extent(&capabilities, window_size) else { return Ok(false) };
        let alphas = capabilities.supported_composite_alpha.as_raw();
        let most_images = Some(capabilities.max_image_count).filter(|&most| most > 0).unwrap_or(u32::MAX);
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(self.surface.raw)
            .min_image_count(capabilities.min_image_count.max(3).min(most_images))
            .image_format(self.surface.format.format)
            .image_color_space(self.surface.format.color_space)
            .image_extent(extent)
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::COLOR_ATTACHMENT)
            .pre_transform(capabilities.current_transform)
            // The lowest bit, which is OPAQUE where that is offered.
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(alphas & alphas.wrapping_neg()))
            .present_mode(self.surface.present_mode)
            .clipped(true)
            .old_swapchain(self.raw);
        // SAFETY: all of this is within the capabilities, and the old swapchain, if any, is no longer in use.
        let created = unsafe {
            let created = self.calls.create_swapchain(&info, None);
            self.calls.destroy_swapchain(std::mem::take(&mut self.raw), None);
            created
        };
        if created == Err(vk::Result::ERROR_OUT_OF_DATE_KHR) {
            return Ok(false);
        }
        self.raw = created.map_err(failed("vkCreateSwapchainKHR"))?;
        // SAFETY: the swapchain is new.
        let images = unsafe { self.calls.get_swapchain_images(self.raw) };
        for raw in images.map_err(Error::vulkan("vkGetSwapchainImagesKHR"))? {
            self.add_image(raw, extent)?;
        }
        self.made_for = Some(window_size);
        Ok(true)
    }

    /// Submits the frame, and shows the image.
    ///
    /// # Safety
    /// The image was acquired for this frame, which leaves it in the layout for presenting.
    pub(super) unsafe fn present(
        &mut self,
        frame: Frame,
        Acquired { image, index, ready }: Acquired,
    ) -> Result<()> {
        // SAFETY: the acquire signals the first semaphore, and the last present of this image has used the second.
        unsafe { frame.submit_between(ready, image.drawn) }?;
        let (waits, swapchains, indices) = ([image.drawn], [self.raw], [index]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&waits)
            .swapchains(&swapchains)
            .image_indices(&indices);
        // SAFETY: the image is acquired and in its layout, and the queue is locked.
        let presented = unsafe { self.calls.queue_present(*self.queue.lock(), &info) };
        match presented {
            Ok(is_suboptimal) => self.doubt(is_suboptimal)?,
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => self.made_for = None,
            Err(result) => return Err(failed("vkQueuePresentKHR")(result)),
        }
        Ok(())
    }

    /// An image for the frame of this tick, if one can be had.
    pub(super) fn acquire(&mut self, tick: u64) -> Result<Option<Acquired>> {
        if self.made_for.is_none() {
            return Ok(None);
        }
        let finished = self.device.finished_tick();
        let free = self.acquires.iter().position(|&(_, last_use)| last_use <= finished);
        if free.is_none() {
            self.acquires.push((self.semaphore()?, 0));
        }
        let place = free.unwrap_or(self.acquires.len() - 1);
        let semaphore = self.acquires[place].0;
        let patience = if self.is_starved { 0 } else { ACQUIRE_NANOSECONDS };
        // SAFETY: the swapchain is current, none of its images is held, and nothing is pending on the semaphore.
        let acquired =
            unsafe { self.calls.acquire_next_image(self.raw, patience, semaphore, vk::Fence::null()) };
        self.is_starved = matches!(acquired, Err(vk::Result::TIMEOUT | vk::Result::NOT_READY));
        match acquired {
            Ok((index, _)) => {
                self.acquires[place].1 = tick;
                Ok(Some(Acquired { image: self.images[index as usize], index, ready: semaphore }))
            }
            Err(_) if self.is_starved => Ok(None),
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => {
                self.made_for = None;
                Ok(None)
            }
            Err(result) => Err(failed("vkAcquireNextImageKHR")(result)),
        }
    }

    /// Some drivers call every frame suboptimal, so only a wrong size is worth the wait for new images.
    fn doubt(&mut self, is_suboptimal: bool) -> Result<()> {
        if let (true, Some(size), Some(image)) = (is_suboptimal, self.made_for, self.images.first())
            && extent(&self.surface.capabilities()?, size) != Some(image.extent)
        {
            self.made_for = None;
        }
        Ok(())
    }

    fn add_image(&mut self, raw: vk::Image, extent: vk::Extent2D) -> Result<()> {
        let info = vk::ImageViewCreateInfo::default()
            .image(raw)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(self.surface.format.format)
            .subresource_range(WHOLE);
        let mut image = ScreenImage { raw, view: vk::ImageView::null(), extent, drawn: self.semaphore()? };
        // SAFETY: the image is the swapchain's, and has this format.
        let view = unsafe { self.device.raw().create_image_view(&info, None) };
        image.view = view.unwrap_or_default();
        self.images.push(image);
        view.map(drop).map_err(Error::vulkan("vkCreateImageView"))
    }

    fn semaphore(&self) -> Result<vk::Semaphore> {
        // SAFETY: the description is valid.
        unsafe { self.device.raw().create_semaphore(&Default::default(), None) }
            .map_err(Error::vulkan("vkCreateSemaphore"))
    }

    /// # Safety
    /// The queue is idle.
    unsafe fn destroy_images(&mut self) {
        self.made_for = None;
        for image in self.images.drain(..) {
            // SAFETY: the caller's promise.
            unsafe {
                self.device.raw().destroy_image_view(image.view, None);
                self.device.raw().destroy_semaphore(image.drawn, None);
            }
        }
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // A device that timed out may still be running, so what it uses is leaked rather than freed under it.
        if matches!(self.device.check(), Err(Error::Timeout)) {
            return;
        }
        // SAFETY: the queue is locked, and once it is idle or lost nothing uses any of these.
        unsafe {
            let _ = self.device.raw().queue_wait_idle(*self.queue.lock());
            self.destroy_images();
            self.calls.destroy_swapchain(self.raw, None);
            self.acquires
                .iter()
                .for_each(|&(semaphore, _)| self.device.raw().destroy_semaphore(semaphore, None));
            ManuallyDrop::drop(&mut self.surface);
        }
    }
}

/// `None` while the window has no area.
fn extent(capabilities: &vk::SurfaceCapabilitiesKHR, [width, height]: [u32; 2]) -> Option<vk::Extent2D> {
    let (least, most) = (capabilities.min_image_extent, capabilities.max_image_extent);
    let extent = match capabilities.current_extent {
        vk::Extent2D { width: u32::MAX, .. } => vk::Extent2D {
            width: width.max(least.width).min(most.width),
            height: height.max(least.height).min(most.height),
        },
        fixed => fixed,
    };
    (extent.width > 0 && extent.height > 0).then_some(extent)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_surface_decides_the_extent_unless_it_leaves_that_to_the_window() {
        let size = |width, height| vk::Extent2D { width, height };
        let surface = |current_extent| vk::SurfaceCapabilitiesKHR {
            current_extent,
            min_image_extent: size(1, 1),
            max_image_extent: size(4096, 4096),
            ..Default::default()
        };
        assert_eq!(extent(&surface(size(640, 480)), [800, 600]), Some(size(640, 480)));
        assert_eq!(extent(&surface(size(u32::MAX, u32::MAX)), [9000, 600]), Some(size(4096, 600)));
        assert_eq!(extent(&surface(size(0, 0)), [800, 600]), None);
    }
}
