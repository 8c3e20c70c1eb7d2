//! Tries a program's bindings without a device, to learn how it sees each buffer and image.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::sync::Arc;

use ash::vk;
use field_frame::{Blend, Run};
use field_program::Prepared;
use field_push::{Access, BufferLayout, BufferRef, ImageRef, Scalar, Type};

use super::values::LiveValue;
use super::{Binding, Evaluated, Limits, ProgramPlan, Resources, Values};
use crate::Result;
use crate::file::{Half, ImageSpec, KeyPlace, Role, SceneFile, Stored};

/// One binding of a buffer or an image, or a draw into one.
pub(crate) struct View {
    pub(super) program: usize,
    pub(super) half: Half,
    pub(super) place: KeyPlace,
    pub(super) member: Arc<str>,
    /// `None` for a draw into it.
    pub(super) ty: Option<Type>,
    /// `None` if the member holds several buffers, which are not told apart.
    pub(super) access: Option<Access>,
    /// Of a pass that states its threads.
    pub(super) threads: Option<u64>,
}

impl View {
    pub(super) fn may_write(&self) -> bool {
        self.access.is_none_or(|access| access.writes)
    }

    /// Whether the member is a number, through which a shader can do anything to the buffer.
    pub(super) fn is_bare_address(&self) -> bool {
        matches!(self.half.of, Stored::Buffer(_)) && !matches!(self.ty, Some(Type::Reference { .. }))
    }

    /// The name and the offset of the array that its block ends with.
    pub(super) fn last_array(&self) -> Option<(&str, u32)> {
        let layout = self.layout()?;
        let sized = layout.members().last().filter(|last| matches!(last.ty(), Type::Array { .. }));
        let open = layout.array().map(|array| (array.name(), array.offset()));
        open.or(sized.map(|last| (last.name(), last.offset())))
    }

    pub(super) fn layout(&self) -> Option<&Arc<BufferLayout>> {
        match &self.ty {
            Some(Type::Reference { layout, .. }) => layout.as_ref(),
            _ => None,
        }
    }
}

impl ProgramPlan {
    /// `program` is its index, and `prepared` its code, which may be a later one than was loaded. `limits` learn what the
    /// knobs and the live values go to.
    pub(super) fn views(
        &self,
        program: usize,
        prepared: &Prepared,
        file: &SceneFile,
        values: &Values,
        limits: &mut Limits,
    ) -> Result<Vec<View>> {
        let mut bindings = prepared.bindings().map_err(|error| self.error(&self.spec.place, error))?;
        let (mut views, mut roots) = (Vec::new(), Vec::new());
        // The time is zero at step 0, so only the next shows whether it is too small for its member.
        let mut run = Run::default();
        run.step = 1;
        for Binding { member, place, expression } in &self.bindings {
            // A reload may have removed the member, whose binding then waits for it to come back.
            let Ok(root) = bindings.root_of(member).map(str::to_owned) else { continue };
            let noted = Noted { images: &file.images, ..Noted::default() };

            let value = Evaluated { expression, values, resources: &noted, run };
            bindings.bind(member, value).map_err(|error| self.error(place, error))?;
            noted.narrow(limits);
            for (half, ty) in noted.seen.into_inner() {
                // What a shader does through an address in a uniform block is not followed.
                let is_followed = bindings.is_uniform_block(member) || !bindings.is_uniform_block(&root);
                let (place, member, threads) = (place.clone(), member.clone(), self.spec.threads());
                let access = is_followed.then(|| prepared.access(&root));
                views.push(View { program, half, place, member, ty: Some(ty), access, threads });
                roots.push(root.clone());
            }
        }
        let incomplete = |error| self.error(&self.spec.place, format_args!("{error}; see its `bind` table"));
        bindings.check_complete().map_err(incomplete)?;
        for (view, root) in views.iter_mut().zip(&roots) {
            view.access = view.access.filter(|_| roots.iter().filter(|other| *other == root).count() == 1);
        }
        views.extend(self.view_of_target(program));
        Ok(views)
    }

    /// The same for code that is running, and so fits the bindings.
    pub(super) fn views_of_edited(
        &self,
        program: usize,
        prepared: &Prepared,
        file: &SceneFile,
        values: &Values,
    ) -> Vec<View> {
        self.views(program, prepared, file, values, &mut Limits::none(file)).unwrap_or_default()
    }

    fn view_of_target(&self, program: usize) -> Option<View> {
        let Role::Draw { into: Some((image, place)), blend, .. } = &self.spec.role else { return None };
        let (mut access, blends) = (Access::default(), *blend != Blend::Opaque);
        (access.writes, access.reads, access.reads_first) = (true, blends, blends);
        let half = Half { of: Stored::Image(*image), previous: false };
        Some(View {
            program,
            half,
            place: place.clone(),
            member: "into".into(),
            ty: None,
            access: Some(access),
            threads: None,
        })
    }
}

/// Stands in for the buffers and the images, and notes what they and the knobs are bound to.
#[derive(Default)]
struct Noted<'a> {
    images: &'a [ImageSpec],
    seen: RefCell<Vec<(Half, Type)>>,
    integer_knobs: RefCell<Vec<(usize, RangeInclusive<f64>)>>,
    floats: RefCell<Vec<(LiveValue, Scalar)>>,
}

impl Noted<'_> {
    fn narrow(&self, limits: &mut Limits) {
        for (knob, fitting) in self.integer_knobs.take() {
            limits.narrow(knob, fitting);
        }
        for float in self.floats.take() {
            if !limits.floats.contains(&float) {
                limits.floats.push(float);
            }
        }
    }
}

impl Resources for Noted<'_> {
    fn buffer(&self, index: usize, previous: bool, seen_as: &Type) -> BufferRef {
        self.seen.borrow_mut().push((Half { of: Stored::Buffer(index), previous }, seen_as.clone()));
        BufferRef::new("", vk::Handle::from_raw(1), 1, 1 << 32)
    }

    fn image(&self, index: usize, previous: bool, seen_as: &Type) -> ImageRef {
        if *seen_as != Type::Sampler {
            self.seen.borrow_mut().push((Half { of: Stored::Image(index), previous }, seen_as.clone()));
        }
        let ImageSpec { name, size, format, sampler, .. } = &self.images[index];
        ImageRef::new(&**name, vk::ImageView::null(), *format, size.len() as u32).with_sampler(*sampler)
    }

    fn note_integer_knob(&self, knob: usize, fitting: RangeInclusive<f64>) {
        self.integer_knobs.borrow_mut().push((knob, fitting));
    }

    fn note_float(&self, source: LiveValue, scalar: Scalar) {
        self.floats.borrow_mut().push((source, scalar));
    }
}
