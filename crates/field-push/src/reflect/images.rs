//! Reads the types of images.

use field_core::Format;
use field_spirv::analysis::{Parsed, TypeGraph, TypeNode, word};
use rspirv::dr::Operand;
use rspirv::spirv::{Dim, ImageFormat, Op};

use crate::{BindingKind, ImageType, Scalar};

/// `ty` is an image or a sampled image. The error says why it cannot be bound.
pub(super) fn image_type(
    module: &Parsed,
    graph: &TypeGraph,
    ty: u32,
) -> (BindingKind, Result<ImageType, String>) {
    /// What the sixth operand of an image type says of a storage image.
    const WITHOUT_SAMPLER: u32 = 2;

    let declaration = |op, id| module.all(op).find(|it| it.result_id == Some(id));
    let inner = declaration(Op::TypeSampledImage, ty).and_then(|sampled| word(sampled, 0));
    let image = declaration(Op::TypeImage, inner.unwrap_or(ty));
    let kind = match (inner, image.and_then(|image| word(image, 5))) {
        (Some(_), _) => BindingKind::SampledImage,
        (None, Some(WITHOUT_SAMPLER)) => BindingKind::StorageImage,
        (None, _) => BindingKind::Texture,
    };
    (kind, image.map_or(Err("its type cannot be read".into()), |image| read(graph, kind, &image.operands)))
}

fn read(graph: &TypeGraph, kind: BindingKind, operands: &[Operand]) -> Result<ImageType, String> {
    use Operand::{IdRef, LiteralBit32 as Word};
    let &[
        IdRef(number),
        Operand::Dim(dim),
        Word(depth),
        Word(arrayed),
        Word(multisampled),
        _,
        Operand::ImageFormat(declared),
        ..,
    ] = operands
    else {
        return Err("its type cannot be read".into());
    };
    let dimensions = match (dim, arrayed, multisampled, depth) {
        (Dim::Dim2D, 0, 0, 0 | 2) => 2,
        (Dim::Dim3D, 0, 0, 0 | 2) => 3,
        _ => return Err("only plain 2D and 3D images can".into()),
    };
    let scalar = match graph.get(number) {
        Some(TypeNode::Float { bits: 32 }) => Scalar::F32,
        Some(TypeNode::Int { bits: 32, signed: true }) => Scalar::I32,
        Some(TypeNode::Int { bits: 32, signed: false }) => Scalar::U32,
        _ => return Err("only images that give 32-bit numbers can".into()),
    };
    let format = Format::from_spirv(declared).filter(|_| kind == BindingKind::StorageImage);
    if format.is_none() && kind == BindingKind::StorageImage && declared != ImageFormat::Unknown {
        return Err(format!(
            "Fieldstate has no images of the format {}",
            format!("{declared:?}").to_lowercase()
        ));
    }
    Ok(ImageType { kind, dimensions, scalar, format })
}
