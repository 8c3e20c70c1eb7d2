//! The loader, the instance and the validation layer.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use ash::{ext, khr, vk};
use field_core::{Error, Result};
use parking_lot::Mutex;

pub(crate) const INSTALL_A_DRIVER: &str = "Install your GPU's Vulkan driver, or lavapipe, which runs on the CPU \
    (Debian and Ubuntu: apt install libvulkan1 mesa-vulkan-drivers; Fedora: dnf install vulkan-loader \
    mesa-vulkan-drivers; Arch: pacman -S vulkan-icd-loader vulkan-swrast; macOS: the Vulkan SDK).";

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// Turned on where the loader has them, so that a window can be opened on any `Gpu`.
const OPTIONAL_EXTENSIONS: [&CStr; 7] = [
    khr::surface::NAME,
    khr::xlib_surface::NAME,
    khr::xcb_surface::NAME,
    khr::wayland_surface::NAME,
    khr::win32_surface::NAME,
    ext::metal_surface::NAME,
    khr::portability_enumeration::NAME,
];

/// The validation layer's warnings and errors, which are also printed. It outlives the device, so it sees leaks.
#[derive(Clone, Debug, Default)]
pub struct ValidationLog(Arc<Mutex<Vec<String>>>);

impl ValidationLog {
    const KEPT: usize = 100;

    /// The first hundred messages.
    pub fn messages(&self) -> Vec<String> {
        self.0.lock().clone()
    }
}

pub(crate) struct Instance {
    pub(crate) raw: ash::Instance,
    pub(crate) has_surfaces: bool,
    messenger: Option<(ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    log: Option<ValidationLog>,
    pub(crate) entry: ash::Entry,
}

impl Instance {
    pub(crate) fn new(entry: Option<ash::Entry>, log: Option<ValidationLog>) -> Result<Self> {
        let entry = entry.map_or_else(crate::loader::load, Ok).map_err(|error| {
            Error::Unsupported(format!("the Vulkan loader could not be loaded ({error}). {INSTALL_A_DRIVER}"))
        })?;
        // SAFETY: the entry is loaded.
        let available = unsafe { entry.enumerate_instance_extension_properties(None) }.unwrap_or_default();
        let has =
            |name: &CStr| available.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
        let mut extensions: Vec<_> = OPTIONAL_EXTENSIONS.into_iter().filter(|name| has(name)).collect();
        if ["WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().all(|name| std::env::var_os(name).is_none()) {
            // With this one on, Mesa looks for a compositor and prints an error if there is none.
            extensions.retain(|&name| name != khr::wayland_surface::NAME);
        }
        let mut extensions: Vec<_> = extensions.into_iter().map(CStr::as_ptr).collect();
        let mut layers = Vec::new();
        if log.is_some() {
            extensions.push(ext::debug_utils::NAME.as_ptr());
            layers.push(VALIDATION_LAYER.as_ptr());
        }
        let application =
            vk::ApplicationInfo::default().engine_name(c"Fieldstate").api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&extensions)
            .enabled_layer_names(&layers);
        if has(khr::portability_enumeration::NAME) {
            info.flags = vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
        }
        // SAFETY: everything that `info` points to is alive.
        let raw = unsafe { entry.create_instance(&info, None) }.map_err(|result| match result {
            vk::Result::ERROR_INCOMPATIBLE_DRIVER => Error::Unsupported(format!("no Vulkan driver was found. {INSTALL_A_DRIVER}")),
            vk::Result::ERROR_LAYER_NOT_PRESENT => Error::Unsupported(
                "the Vulkan validation layer was not found; install vulkan-validationlayers (Debian and Ubuntu), \
                 vulkan-validation-layers (Fedora and Arch) or the Vulkan SDK"
                    .into(),
            ),
            result => Error::vulkan("vkCreateInstance")(result),
        })?;
        let mut instance = Self { raw, has_surfaces: has(khr::surface::NAME), messenger: None, log, entry };
        instance.listen()?;
        Ok(instance)
    }

    /// The version of Vulkan that the validation layer was made for, if the layer is on.
    pub(crate) fn layer_version(&self) -> Option<u32> {
        self.log.as_ref()?;
        // SAFETY: the entry is loaded.
        let layers = unsafe { self.entry.enumerate_instance_layer_properties() }.ok()?;
        layers
            .iter()
            .find(|layer| layer.layer_name_as_c_str() == Ok(VALIDATION_LAYER))
            .map(|layer| layer.spec_version)
    }

    fn listen(&mut self) -> Result<()> {
        use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};
        let Some(log) = &self.log else { return Ok(()) };
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Kind::VALIDATION)
            .pfn_user_callback(Some(on_message))
            .user_data(Arc::as_ptr(&log.0).cast_mut().cast());
        let utils = ext::debug_utils::Instance::new(&self.entry, &self.raw);
        // SAFETY: the extension is enabled, and `self.log` outlives the messenger.
        let messenger = unsafe { utils.create_debug_utils_messenger(&info, None) };
        self.messenger = Some((utils, messenger.map_err(Error::vulkan("vkCreateDebugUtilsMessengerEXT"))?));
        Ok(())
    }
}

unsafe extern "system" fn on_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    log: *mut c_void,
) -> vk::Bool32 {
    use std::io::Write;
    // SAFETY: the layer passes valid data, and `log` is the pointer that `listen` gave it.
    let (message, log) = unsafe { ((*data).message_as_c_str(), &*log.cast::<Mutex<Vec<String>>>()) };
    let message = message.unwrap_or_default().to_string_lossy().into_owned();
    // A panic could not cross the layer, so a closed standard error is ignored.
    let _ = writeln!(std::io::stderr(), "Vulkan validation: {message}");
    let mut log = log.lock();
    if log.len() < ValidationLog::KEPT {
        log.push(message);
    }
    vk::FALSE
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the device's owner holds the instance, and has destroyed the device.
        unsafe {
            if let Some((utils, messenger)) = &self.messenger {
                utils.destroy_debug_utils_messenger(*messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}
