//! The mouse and the camera, as a host gives them to a scene.

use field_frame::Camera;

use super::Simulation;
use crate::plan::LiveValue;
use crate::{Mouse, Outline};

impl Simulation {
    /// Sets what `"mouse"` and `"mouse-motion"` give from the next recorded pass on. Until then they are zeros.
    pub fn set_mouse(&self, mouse: Mouse) {
        *self.world.values.mouse.lock() = mouse;
    }

    /// The camera, which starts as `[camera]` says.
    pub fn camera(&self) -> Camera {
        *self.world.values.camera.lock()
    }

    /// Moves it.
    pub fn set_camera(&self, camera: Camera) {
        *self.world.values.camera.lock() = camera;
    }
}

impl Outline {
    /// The camera as `[camera]` states it, if any binding takes a value from it.
    pub fn camera(&self) -> Option<Camera> {
        self.programs.iter().any(|plan| plan.binds_any(&LiveValue::OF_CAMERA)).then_some(self.file.camera)
    }

    /// Whether any binding takes the mouse or its motion.
    #[doc(hidden)]
    pub fn takes_the_mouse(&self) -> bool {
        self.programs.iter().any(|plan| plan.binds_any(&LiveValue::OF_MOUSE))
    }
}
