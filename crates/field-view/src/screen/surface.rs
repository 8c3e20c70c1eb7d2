//! A window's Vulkan surface, and the format in which it is drawn.

use std::sync::Arc;

use ash::{khr, vk};
use field_core::{Device, Error, Result};
use field_frame::Gpu;
use winit::raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use winit::window::Window;

use crate::connection;

pub(super) struct Surface {
    pub(super) raw: vk::SurfaceKHR,
    pub(super) format: vk::SurfaceFormatKHR,
    pub(super) present_mode: vk::PresentModeKHR,
    calls: khr::surface::Instance,
    device: Device,
    _window: Arc<Window>,
}

impl Surface {
    pub(super) fn new(gpu: &Gpu, window: Arc<Window>) -> Result<Self> {
        let device = gpu.device().clone();
        let cannot_present = || {
            let name = &gpu.device().properties().name;
            Error::Unsupported(format!("{name} cannot show a window on this display; choose another device"))
        };
        let display = window.display_handle().map_err(|_| cannot_present())?.as_raw();
        let handle = window.window_handle().map_err(|_| cannot_present())?.as_raw();
        let needed = ash_window::enumerate_required_extensions(display).map_err(|_| cannot_present())?;
        // SAFETY: the entry is loaded, the physical device is the instance's, and `needed` holds static C strings.
        let has_extensions = unsafe {
            let has = |all: &[vk::ExtensionProperties], name| {
                all.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
            };
            let of_instance = gpu.entry().enumerate_instance_extension_properties(None).unwrap_or_default();
            let of_device = device.instance().enumerate_device_extension_properties(device.physical());
            needed.iter().all(|&name| has(&of_instance, std::ffi::CStr::from_ptr(name)))
                && has(&of_device.unwrap_or_default(), khr::swapchain::NAME)
        };
        if !has_extensions {
            return Err(cannot_present());
        }
        // SAFETY: a `Gpu` turns these extensions on where they exist, and the surface keeps its window alive.
        let raw =
            unsafe { ash_window::create_surface(gpu.entry(), device.instance(), display, handle, None) }
                .map_err(Error::vulkan("vkCreateSurfaceKHR"))?;
        let calls = khr::surface::Instance::new(gpu.entry(), device.instance());
        let mut this = Self {
            raw,
            format: Default::default(),
            present_mode: vk::PresentModeKHR::FIFO,
            calls,
            device,
            _window: window,
        };
        let (physical, family) = (this.device.physical(), gpu.queue().1);
        // SAFETY: the surface and the physical device are of one instance, and the family is the device's.
        if unsafe { this.calls.get_physical_device_surface_support(physical, family, raw) } != Ok(true) {
            return Err(cannot_present());
        }
        // SAFETY: the device supports the surface.
        let formats = unsafe { this.calls.get_physical_device_surface_formats(physical, raw) }
            .map_err(failed("vkGetPhysicalDeviceSurfaceFormatsKHR"))?;
        this.format = choose_format(&formats).ok_or_else(cannot_present)?;
        // SAFETY: as above.
        let modes = unsafe { this.calls.get_physical_device_surface_present_modes(physical, raw) }
            .map_err(failed("vkGetPhysicalDeviceSurfacePresentModesKHR"))?;
        // FIFO waits for the window to be shown, which on Wayland lasts as long as it is hidden. There MAILBOX is
        // always offered. The clock paces the frames in either mode.
        if modes.contains(&vk::PresentModeKHR::MAILBOX) {
            this.present_mode = vk::PresentModeKHR::MAILBOX;
        }
        Ok(this)
    }

    pub(super) fn capabilities(&self) -> Result<vk::SurfaceCapabilitiesKHR> {
        // SAFETY: the device supports the surface.
        unsafe { self.calls.get_physical_device_surface_capabilities(self.device.physical(), self.raw) }
            .map_err(failed("vkGetPhysicalDeviceSurfaceCapabilitiesKHR"))
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: the swapchain that owns this surface has been destroyed.
        unsafe { self.calls.destroy_surface(self.raw, None) };
    }
}

/// The error of a call that talks to the display.
pub(super) fn failed(call: &'static str) -> impl Fn(vk::Result) -> Error {
    move |result| match result {
        vk::Result::ERROR_SURFACE_LOST_KHR => connection::lost(),
        result => Error::vulkan(call)(result),
    }
}

/// Whether the format encodes what is written to it.
pub(super) fn encodes_srgb(format: vk::Format) -> bool {
    matches!(format, vk::Format::B8G8R8A8_SRGB | vk::Format::R8G8B8A8_SRGB | vk::Format::A8B8G8R8_SRGB_PACK32)
}

/// A format that stores what it is given comes first, so that the window's pixels are the picture's.
fn choose_format(formats: &[vk::SurfaceFormatKHR]) -> Option<vk::SurfaceFormatKHR> {
    let rank = |offer: &&vk::SurfaceFormatKHR| {
        let is_plain = matches!(offer.format, vk::Format::B8G8R8A8_UNORM | vk::Format::R8G8B8A8_UNORM);
        (offer.color_space != vk::ColorSpaceKHR::SRGB_NONLINEAR, !is_plain, !encodes_srgb(offer.format))
    };
    formats.iter().min_by_key(rank).copied()
}

#[cfg(test)]
mod tests {
    use super::*;
    use vk::{ColorSpaceKHR as Space, Format};

    #[test]
    fn a_plain_format_is_preferred_but_never_in_another_colour_space() {
        let offer = |format, color_space| vk::SurfaceFormatKHR { format, color_space };
        let offers = [
            offer(Format::B8G8R8A8_UNORM, Space::HDR10_ST2084_EXT),
            offer(Format::B8G8R8A8_SRGB, Space::SRGB_NONLINEAR),
            offer(Format::R8G8B8A8_UNORM, Space::SRGB_NONLINEAR),
        ];
        assert_eq!(choose_format(&offers), Some(offers[2]));
        assert_eq!(choose_format(&offers[..2]), Some(offers[1]));
        assert_eq!(choose_format(&[]), None);
    }
}
