//! What a shader must be given: its push block and its descriptors.

use std::fmt;
use std::sync::Arc;

use ash::vk;

use crate::types::{BufferLayout, Member, Type};

/// What a shader takes through a descriptor. It displays as in `sampled image`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BindingKind {
    /// A `buffer` block.
    StorageBlock,
    /// A `uniform` block.
    UniformBlock,
    /// An image that is read and written by coordinate: `image2D`.
    StorageImage,
    /// An image to sample, without its sampler: `texture2D`.
    Texture,
    /// A sampler without an image.
    Sampler,
    /// An image with its sampler: `sampler2D`.
    SampledImage,
    /// A scene to trace rays in.
    AccelerationStructure,
    /// An array of any of these.
    Array,
    /// What an extension has added.
    Other,
}

impl BindingKind {
    /// The kinds that [`Bindings`](crate::Bindings) can bind, with their types in Vulkan.
    #[doc(hidden)]
    pub const BOUND: [(Self, vk::DescriptorType); 6] = [
        (Self::StorageBlock, vk::DescriptorType::STORAGE_BUFFER),
        (Self::UniformBlock, vk::DescriptorType::UNIFORM_BUFFER),
        (Self::StorageImage, vk::DescriptorType::STORAGE_IMAGE),
        (Self::Texture, vk::DescriptorType::SAMPLED_IMAGE),
        (Self::Sampler, vk::DescriptorType::SAMPLER),
        (Self::SampledImage, vk::DescriptorType::COMBINED_IMAGE_SAMPLER),
    ];

    /// Its type in Vulkan, if it is one of [`BOUND`](Self::BOUND).
    pub fn descriptor_type(self) -> Option<vk::DescriptorType> {
        Self::BOUND.into_iter().find(|(kind, _)| *kind == self).map(|(_, ty)| ty)
    }
}

impl fmt::Display for BindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::StorageBlock => "storage block",
            Self::UniformBlock => "uniform block",
            Self::StorageImage => "storage image",
            Self::Texture => "texture",
            Self::Sampler => "sampler",
            Self::SampledImage => "sampled image",
            Self::AccelerationStructure => "acceleration structure",
            Self::Array => "array of descriptors",
            Self::Other => "descriptor",
        })
    }
}

/// A shader's `layout(push_constant)` block.
#[derive(Clone, Debug)]
pub struct PushBlock {
    pub(crate) instance_name: String,
    pub(crate) size: u32,
    pub(crate) members: Vec<Member>,
}

impl PushBlock {
    /// `pc` in `uniform Push { ... } pc;`, or `None` where the members are global names.
    pub fn instance_name(&self) -> Option<&str> {
        Some(self.instance_name.as_str()).filter(|name| !name.is_empty())
    }

    /// Bytes from offset 0 to the end of the last member, rounded up to four as Vulkan requires.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// The members, in the order of their declaration.
    pub fn members(&self) -> &[Member] {
        &self.members
    }
}

/// A `buffer` block that is reached through a descriptor.
#[derive(Clone, Debug)]
pub struct StorageBlock {
    name: String,
    pub(super) variable: field_spirv::Id,
    anonymous: bool,
    set: u32,
    binding: u32,
    pub(crate) layout: Arc<BufferLayout>,
    pub(crate) is_used: bool,
}

impl StorageBlock {
    pub(super) fn new(
        variable: field_spirv::Id,
        instance_name: &str,
        set: u32,
        binding: u32,
        layout: Arc<BufferLayout>,
        is_used: bool,
    ) -> Self {
        let name = descriptor_name(instance_name, layout.name(), set, binding);
        Self { name, variable, anonymous: instance_name.is_empty(), set, binding, layout, is_used }
    }

    /// The name to bind it by: the instance name, or else the block name, or else one such as `set0_binding1`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// `bodies` in `buffer Bodies { ... } bodies;`, or `None` where the members are global names.
    pub fn instance_name(&self) -> Option<&str> {
        (!self.anonymous).then_some(&self.name)
    }

    /// The descriptor set.
    pub fn set(&self) -> u32 {
        self.set
    }

    /// The binding within the set.
    pub fn binding(&self) -> u32 {
        self.binding
    }

    /// The block's name and contents.
    pub fn layout(&self) -> &BufferLayout {
        &self.layout
    }
}

pub(super) fn descriptor_name(variable: &str, ty: &str, set: u32, binding: u32) -> String {
    match (variable, ty) {
        ("", "") => format!("set{set}_binding{binding}"),
        ("", name) | (name, _) => name.to_owned(),
    }
}

/// A descriptor that is not a single storage block. It displays as ``sampled image `albedo` (set 0, binding 1)``.
#[derive(Clone, Debug)]
pub struct Descriptor {
    pub(super) name: String,
    pub(super) kind: BindingKind,
    pub(super) set: u32,
    pub(super) binding: u32,
    pub(super) variable: field_spirv::Id,
    /// The type of an image or a sampler, nothing for a uniform block, or why it cannot be bound.
    pub(super) ty: Result<Option<Type>, String>,
    pub(crate) is_used: bool,
}

impl Descriptor {
    /// What it takes.
    pub fn kind(&self) -> BindingKind {
        self.kind
    }

    /// The type of an image or a sampler that can be bound.
    pub fn ty(&self) -> Option<&Type> {
        self.ty.as_ref().ok()?.as_ref()
    }

    /// Says why the shader cannot be bound by name, if that is because of this descriptor.
    #[doc(hidden)]
    pub fn check_bindable(&self) -> Result<(), String> {
        match &self.ty {
            Err(why) if self.is_used => Err(format!("it uses {self}, which cannot be bound; {why}")),
            _ => Ok(()),
        }
    }

    /// The name of the variable, or of its block.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The descriptor set.
    pub fn set(&self) -> u32 {
        self.set
    }

    /// The binding within the set.
    pub fn binding(&self) -> u32 {
        self.binding
    }
}

impl fmt::Display for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} `{}` (set {}, binding {})", self.kind, self.name, self.set, self.binding)
    }
}
