use field_push::glam::camera::rh::{proj, view};
use field_push::glam::{Mat4, Quat, Vec2, Vec3};

/// The nearest and the farthest that it sees, as multiples of its distance from its target.
const DEPTHS_SEEN: [f32; 2] = [0.01, 1e4];
/// An orbit stops this many radians short of the poles, where it would turn over.
const POLE_GAP: f32 = 0.01;

/// A perspective camera that looks at a point. The world is right-handed, and its y points up in the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where it is.
    pub eye: Vec3,
    /// What it looks at, which must be somewhere else.
    pub target: Vec3,
    /// The angle from the picture's foot to its top, in degrees.
    pub fov: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self { eye: Vec3::new(0.0, 0.0, 3.0), target: Vec3::ZERO, fov: 45.0 }
    }
}

impl Camera {
    /// From the world to the camera, which looks along −z.
    pub fn view(&self) -> Mat4 {
        view::look_at_mat4(self.eye, self.target, self.axes()[1])
    }

    /// From the camera to `gl_Position`, for a picture of this width over height. Depth runs from 0 to 1.
    pub fn projection(&self, aspect: f32) -> Mat4 {
        let [near, far] = DEPTHS_SEEN.map(|multiple| multiple * self.eye.distance(self.target));
        proj::vulkan::perspective(self.fov.to_radians(), aspect, near, far)
    }

    /// Moves around the target by these radians, so that the world seems to turn to the right and down.
    pub fn orbit(&mut self, by: Vec2) {
        let offset = self.eye - self.target;
        let from_top = offset.angle_between(Vec3::Y);
        let tilt = (from_top - by.y).clamp(POLE_GAP, std::f32::consts::PI - POLE_GAP) - from_top;
        let turn = Quat::from_rotation_y(-by.x) * Quat::from_axis_angle(self.axes()[0], tilt);
        self.eye = self.target + turn * offset;
    }

    /// Moves sideways, so that the target seems to go right and down by these shares of the picture's height.
    pub fn pan(&mut self, by: Vec2) {
        let height = 2.0 * self.eye.distance(self.target) * (self.fov.to_radians() / 2.0).tan();
        let [right, up] = self.axes();
        let shift = height * (by.y * up - by.x * right);
        (self.eye, self.target) = (self.eye + shift, self.target + shift);
    }

    /// Multiplies its distance from the target, as far as floats can tell the two apart.
    pub fn zoom(&mut self, factor: f32) {
        let offset = factor * (self.eye - self.target);
        if offset.length_squared().is_normal() && offset.length() > 1e-4 * self.target.length() {
            self.eye = self.target + offset;
        }
    }

    /// The picture's right and up. Seen from straight above, x points right.
    fn axes(&self) -> [Vec3; 2] {
        let forward = (self.target - self.eye).normalize();
        let right = forward.cross(Vec3::Y).normalize_or(Vec3::X);
        [right, right.cross(forward)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(camera: &Camera, point: Vec3) -> Vec3 {
        (camera.projection(2.0) * camera.view()).project_point3(point)
    }

    #[test]
    fn up_is_towards_the_top_and_nearer_is_less_deep() {
        let camera = Camera { fov: 90.0, ..Camera::default() };
        assert!(seen(&camera, Vec3::new(3.0, 3.0, 0.0)).truncate().abs_diff_eq(Vec2::new(0.5, -1.0), 1e-6));
        let [near, far] = [1.0, -1.0].map(|z| seen(&camera, Vec3::Z * z).z);
        assert!(0.0 < near && near < far && far < 1.0);
        assert!(Camera { eye: Vec3::Y, ..camera }.view().is_finite());
    }

    #[test]
    fn the_world_follows_a_drag() {
        let mut camera = Camera::default();
        camera.orbit(Vec2::new(0.3, 0.2));
        assert!(
            seen(&camera, Vec3::Z).truncate().min_element() > 0.0 && (camera.eye.length() - 3.0).abs() < 1e-5
        );
        camera.orbit(Vec2::new(0.0, 9.0));
        assert!((camera.eye.angle_between(Vec3::Y) - POLE_GAP).abs() < 1e-3);
        camera.pan(Vec2::new(0.5, 0.25));
        assert!(seen(&camera, Vec3::ZERO).truncate().abs_diff_eq(Vec2::splat(0.5), 1e-4));
        (0..999).for_each(|_| camera.zoom(0.5));
        assert!(camera.view().is_finite());
    }
}
