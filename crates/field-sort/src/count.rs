use bytemuck::{Pod, Zeroable};

/// `Count` in `_elements.glsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Count {
    address: u64,
    is_on_device: u32,
    most: u32,
}

impl Count {
    /// `readable` is any address that can stand in where there is no count on the device.
    pub(crate) fn new(on_device: Option<u64>, most: u32, readable: u64) -> Self {
        Self { address: on_device.unwrap_or(readable), is_on_device: on_device.is_some().into(), most }
    }
}
