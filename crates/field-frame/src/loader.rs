//! Finds the Vulkan loader.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk;

/// Loads the system's loader. The error is that of the first attempt, under the usual name.
pub(crate) fn load() -> Result<ash::Entry, ash::LoadingError> {
    static LOADS: AtomicU64 = AtomicU64::new(0);
    let entry = find()?;
    // Most programs open one device, and need not pay for this.
    if cfg!(target_os = "linux") && LOADS.fetch_add(1, Relaxed) == 1 {
        keep_drivers_loaded(&entry);
    }
    Ok(entry)
}

/// The drivers are unloaded with the last instance. NVIDIA's loses some of glibc's room for thread-local storage
/// each time, and cannot be loaded a 32nd time. So one bare instance is kept until the process ends.
fn keep_drivers_loaded(entry: &ash::Entry) {
    // SAFETY: the default description is valid, and the instance is never used.
    if unsafe { entry.create_instance(&vk::InstanceCreateInfo::default(), None) }.is_ok() {
        std::mem::forget(entry.clone());
    }
}

fn find() -> Result<ash::Entry, ash::LoadingError> {
    // SAFETY: these are Vulkan libraries, and an entry keeps its own loaded while it is in use.
    unsafe {
        ash::Entry::load().or_else(|error| {
            let sdk = std::env::var_os("VULKAN_SDK").map(PathBuf::from);
            let others = other_places(std::env::consts::OS, sdk.as_deref());
            others.into_iter().find_map(|path| ash::Entry::load_from(path).ok()).ok_or(error)
        })
    }
}

/// macOS searches for a bare name in none of the folders that the SDK and Homebrew install into. MoltenVK can stand
/// in for the loader, but comes last, as it has no layers.
fn other_places(os: &str, sdk: Option<&Path>) -> Vec<PathBuf> {
    if os != "macos" {
        return Vec::new();
    }
    let sdk = sdk.filter(|sdk| !sdk.as_os_str().is_empty()).map(|sdk| sdk.join("lib"));
    let folders: Vec<_> =
        sdk.into_iter().chain(["/usr/local/lib", "/opt/homebrew/lib"].map(PathBuf::from)).collect();
    let within = |name| folders.iter().map(move |folder| folder.join(name));
    let molten = "libMoltenVK.dylib";
    within("libvulkan.dylib")
        .chain(within("libvulkan.1.dylib"))
        .chain([molten.into()])
        .chain(within(molten))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn macos_tries_the_sdk_then_the_usual_folders_and_then_moltenvk() {
        let expected = [
            "/sdk/lib/libvulkan.dylib",
            "/usr/local/lib/libvulkan.dylib",
            "/opt/homebrew/lib/libvulkan.dylib",
            "/sdk/lib/libvulkan.1.dylib",
            "/usr/local/lib/libvulkan.1.dylib",
            "/opt/homebrew/lib/libvulkan.1.dylib",
            "libMoltenVK.dylib",
            "/sdk/lib/libMoltenVK.dylib",
            "/usr/local/lib/libMoltenVK.dylib",
            "/opt/homebrew/lib/libMoltenVK.dylib",
        ]
        .map(PathBuf::from);
        assert_eq!(other_places("macos", Some(Path::new("/sdk"))), expected);
        let without_sdk: Vec<_> = expected.into_iter().filter(|path| !path.starts_with("/sdk")).collect();
        assert_eq!(other_places("macos", None), without_sdk);
        assert_eq!(other_places("macos", Some(Path::new(""))), without_sdk);
        assert!(other_places("linux", Some(Path::new("/sdk"))).is_empty());
    }
}
