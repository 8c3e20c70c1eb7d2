//! From egui's triangles and the simulation's picture to a window's pixels.

mod pipeline;
mod stream;
mod surface;
mod swapchain;
mod textures;

use std::sync::Arc;

use ash::vk;
use egui::epaint::{Mesh, Primitive};
use egui::{ClippedPrimitive, Color32, Rect, TextureId, TexturesDelta};
use field_core::{Device, Recorder, Result, Work};
use field_frame::{Frame, Gpu, Picture, Target};
use field_memory::Memory;

use pipeline::MeshPipeline;
use stream::Stream;
use surface::Surface;
use swapchain::{ScreenImage, Swapchain};
use textures::{Sampled, Textures};

/// The texture by which the interface refers to the simulation's picture.
pub(crate) const PICTURE: TextureId = TextureId::User(0);

const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

/// One frame of the interface.
pub(crate) struct Painting {
    pub(crate) primitives: Vec<ClippedPrimitive>,
    pub(crate) textures: TexturesDelta,
    pub(crate) pixels_per_point: f32,
    pub(crate) background: Color32,
}

impl Drop for Painting {
    fn drop(&mut self) {
        // Changes are left over only after an error, and egui would panic at them.
        self.textures.clear();
    }
}

pub(crate) struct Screen {
    swapchain: Swapchain,
    painter: Painter,
}

struct Painter {
    pipeline: MeshPipeline,
    textures: Textures,
    meshes: Stream,
    picture: (Sampled, Target),
    is_picture_new: bool,
    memory: Memory,
}

/// A mesh's place in the stream.
struct PlacedMesh {
    clip: Rect,
    texture: TextureId,
    vertices_at: u64,
    indices_at: u64,
    indices: u32,
}

impl Screen {
    /// The screen must be dropped before anything else can reach `gpu`, whose queue it uses.
    pub(crate) fn new(gpu: &Gpu, window: Arc<winit::window::Window>) -> Result<Self> {
        let surface = Surface::new(gpu, window)?;
        let pipeline = MeshPipeline::new(gpu.device(), surface.format.format)?;
        let target = Target::new(gpu, [512, 512])?;
        let painter = Painter {
            picture: (Sampled::new(&pipeline, target.image())?, target),
            is_picture_new: true,
            pipeline,
            textures: Textures::new(),
            meshes: Stream::new("window triangles", 1 << 20),
            memory: gpu.memory().clone(),
        };
        Ok(Self { swapchain: Swapchain::new(gpu, surface), painter })
    }

    /// A simulation is lent the `Gpu` and the frame, and safe code can put others in their place.
    pub(crate) fn require_own(&self, device: &Device) -> Result<()> {
        self.painter.memory.device().require_same(device, "the window")
    }

    /// Follows the window's size, and says whether anything can be shown.
    pub(crate) fn fit(&mut self, gpu: &mut Gpu, window_size: [u32; 2]) -> Result<bool> {
        self.swapchain.fit(gpu, window_size)
    }

    pub(crate) fn resize_picture(&mut self, gpu: &Gpu, size: [u32; 2]) -> Result<()> {
        let Painter { pipeline, picture, is_picture_new, .. } = &mut self.painter;
        if picture.1.size() != size {
            let target = Target::new(gpu, size)?;
            (*picture, *is_picture_new) = ((Sampled::new(pipeline, target.image())?, target), true);
        }
        Ok(())
    }

    pub(crate) fn read_picture(&mut self, gpu: &mut Gpu) -> Result<Picture> {
        self.painter.picture.1.read(gpu)
    }

    /// Lends the picture to be drawn into.
    pub(crate) fn draw<T>(
        &mut self,
        frame: &mut Frame,
        draw: impl FnOnce(&mut Frame, &mut Target) -> T,
    ) -> Result<T> {
        self.require_own(frame.recorder().device())?;
        let target = &mut self.painter.picture.1;
        if std::mem::take(&mut self.painter.is_picture_new) {
            frame.clear(target, [0.0, 0.0, 0.0, 1.0])?;
        }
        let lent = target.image().raw();
        let drawn = draw(frame, target);
        self.require_own(frame.recorder().device())?;
        let Painter { pipeline, picture: (sampled, target), .. } = &mut self.painter;
        // Safe code can swap the target for another, which the old set must not outlive.
        if target.image().raw() != lent {
            frame.clear(target, [0.0, 0.0, 0.0, 1.0])?;
            *sampled = Sampled::new(pipeline, target.image())?;
        }
        Ok(drawn)
    }

    /// Paints, submits the frame and shows the result. It comes after [`draw`](Self::draw) in the same frame.
    pub(crate) fn present(&mut self, mut frame: Frame, mut painting: Painting) -> Result<()> {
        let acquired = frame.own_pass("window", |recorder| {
            let (buffer, batches) = self.painter.upload(recorder, &mut painting)?;
            let acquired = self.swapchain.acquire(recorder.tick())?;
            if let Some(acquired) = &acquired {
                // SAFETY: the image has just been acquired, and the batches lie in the buffer.
                unsafe { self.painter.record(recorder, acquired.image, &painting, buffer, &batches) };
            }
            Ok(acquired)
        })?;
        match acquired {
            // SAFETY: `record` has left the image in its layout.
            Some(acquired) => unsafe { self.swapchain.present(frame, acquired) },
            None => frame.submit(),
        }
    }
}

impl Painter {
    fn upload(
        &mut self,
        recorder: &Recorder,
        painting: &mut Painting,
    ) -> Result<(vk::Buffer, Vec<PlacedMesh>)> {
        let Self { pipeline, textures, meshes, memory, .. } = self;
        textures.update((memory, recorder, pipeline), &mut painting.textures)?;
        let mut batches = Vec::new();
        for ClippedPrimitive { clip_rect, primitive } in &painting.primitives {
            if let Primitive::Mesh(Mesh { indices, vertices, texture_id }) = primitive {
                batches.push(PlacedMesh {
                    clip: *clip_rect,
                    texture: *texture_id,
                    vertices_at: meshes.push(bytemuck::cast_slice(vertices)),
                    indices_at: meshes.push(bytemuck::cast_slice(indices)),
                    indices: indices.len() as u32,
                });
            }
        }
        let buffer = meshes.send(memory)?;
        memory.record_transfers(recorder)?;
        Ok((buffer, batches))
    }

    /// # Safety
    /// The image is acquired for this submission, and `buffer` holds the batches.
    unsafe fn record(
        &self,
        recorder: &Recorder,
        image: ScreenImage,
        painting: &Painting,
        buffer: vk::Buffer,
        batches: &[PlacedMesh],
    ) {
        use vk::ImageLayout as Layout;
        let (raw, commands, handles) = (recorder.device().raw(), recorder.commands(), self.pipeline.handles);
        let [width, height] = [image.extent.width as f32, image.extent.height as f32];
        let points = [width, height].map(|pixels| pixels / painting.pixels_per_point);
        let attachments = [vk::RenderingAttachmentInfo::default()
            .image_view(image.view)
            .image_layout(Layout::COLOR_ATTACHMENT_OPTIMAL)
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .clear_value(vk::ClearValue {
                color: vk::ClearColorValue { float32: painting.background.to_normalized_gamma_f32() },
            })];
        let rendering = vk::RenderingInfo::default()
            .render_area(image.extent.into())
            .layer_count(1)
            .color_attachments(&attachments);
        let (graphics, vertex) = (vk::PipelineBindPoint::GRAPHICS, vk::ShaderStageFlags::VERTEX);
        recorder.barrier(Work::Any);
        // SAFETY: the caller's promises; every texture is in its layout, and egui's indices stay within their mesh.
        unsafe {
            change_layout(recorder, image.raw, Layout::UNDEFINED, Layout::COLOR_ATTACHMENT_OPTIMAL);
            raw.cmd_begin_rendering(commands, &rendering);
            raw.cmd_set_viewport(
                commands,
                0,
                &[vk::Viewport { width, height, max_depth: 1.0, ..Default::default() }],
            );
            raw.cmd_push_constants(commands, handles.layout, vertex, 0, bytemuck::bytes_of(&points));
            for batch in batches {
                let (pipeline, set) = match batch.texture {
                    PICTURE => (handles.opaque, Some(self.picture.0.set)),
                    id => (handles.blending, self.textures.set(id)),
                };
                let Some((set, scissor)) =
                    set.zip(scissor(batch.clip * painting.pixels_per_point, image.extent))
                else {
                    continue;
                };
                raw.cmd_bind_pipeline(commands, graphics, pipeline);
                raw.cmd_bind_descriptor_sets(commands, graphics, handles.layout, 0, &[set], &[]);
                raw.cmd_set_scissor(commands, 0, &[scissor]);
                raw.cmd_bind_vertex_buffers(commands, 0, &[buffer], &[batch.vertices_at]);
                raw.cmd_bind_index_buffer(commands, buffer, batch.indices_at, vk::IndexType::UINT32);
                raw.cmd_draw_indexed(commands, batch.indices, 1, 0, 0, 0);
            }
            raw.cmd_end_rendering(commands);
            change_layout(recorder, image.raw, Layout::COLOR_ATTACHMENT_OPTIMAL, Layout::PRESENT_SRC_KHR);
        }
    }
}

/// The part of `pixels` that is on the screen.
fn scissor(pixels: Rect, screen: vk::Extent2D) -> Option<vk::Rect2D> {
    let [left, right] = [pixels.min.x, pixels.max.x].map(|x| (x.round() as u32).min(screen.width));
    let [top, bottom] = [pixels.min.y, pixels.max.y].map(|y| (y.round() as u32).min(screen.height));
    (left < right && top < bottom).then(|| vk::Rect2D {
        offset: vk::Offset2D { x: left as i32, y: top as i32 },
        extent: vk::Extent2D { width: right - left, height: bottom - top },
    })
}

/// # Safety
/// The image is the recorder's device's and in the layout `from`, and no render pass is open.
unsafe fn change_layout(recorder: &Recorder, image: vk::Image, from: vk::ImageLayout, to: vk::ImageLayout) {
    let barrier = vk::ImageMemoryBarrier::default()
        .image(image)
        .subresource_range(WHOLE)
        .old_layout(from)
        .new_layout(to)
        .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
        .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
    let (raw, all) = (recorder.device().raw(), vk::PipelineStageFlags::ALL_COMMANDS);
    // SAFETY: the caller's promise.
    unsafe {
        raw.cmd_pipeline_barrier(recorder.commands(), all, all, Default::default(), &[], &[], &[barrier])
    };
}
