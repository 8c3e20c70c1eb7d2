//! `[camera]`.

use field_frame::Camera;
use field_push::glam::Vec3;

use super::TomlNode;
use crate::Result;

pub(super) fn parse(node: &TomlNode) -> Result<Camera> {
    let (fields, usual) = (node.fields(&["eye", "target", "fov"])?, Camera::default());
    let point = |node: &TomlNode| {
        let [x, y, z] = node.tuple("[x, y, z]")?;
        Ok(Vec3::from([x.real()?, y.real()?, z.real()?].map(|lane| lane as f32)))
    };
    let fov = fields.optional("fov", |node| match node.real()? as f32 {
        degrees if degrees > 0.0 && degrees < 180.0 => Ok(degrees),
        _ => Err(node.expected("an angle in degrees, between 0 and 180")),
    })?;
    let camera = Camera {
        eye: fields.optional("eye", point)?.unwrap_or(usual.eye),
        target: fields.optional("target", point)?.unwrap_or(usual.target),
        fov: fov.unwrap_or(usual.fov),
    };
    if !camera.eye.distance_squared(camera.target).is_normal() {
        return Err(node
            .place
            .error("the camera's `eye` needs a distance from its `target` that a float can square"));
    }
    Ok(camera)
}
