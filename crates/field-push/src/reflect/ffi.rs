//! The only contact with spirv-reflect. Its safe API builds slices from null pointers and frees twice on clone,
//! so this calls the C functions and copies their results out.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use field_core::Result;
use spirv_reflect::ffi;

use super::digest::Checked;
use super::invalid;

/// A block or a member. For an array, all but the name and the offset describe the innermost element.
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) type_name: String,
    pub(super) offset: u32,
    pub(super) float: bool,
    pub(super) signed: bool,
    pub(super) bits: u32,
    pub(super) rows: u32,
    pub(super) columns: u32,
    pub(super) matrix_stride: u32,
    pub(super) row_major: bool,
    pub(super) members: Vec<Variable>,
}

pub(super) struct ReflectedBlock {
    pub(super) variable: Variable,
    pub(super) set: u32,
    pub(super) binding: u32,
}

/// Every block of the digest, by its id there.
pub(super) fn blocks(digest: &Checked) -> Result<HashMap<u32, ReflectedBlock>> {
    let words = digest.words();
    let mut module = MaybeUninit::<ffi::SpvReflectShaderModule>::zeroed();
    // SAFETY: the pointer and size describe `words`, which keep within what the C code handles (see `digest`).
    let status = unsafe {
        ffi::spvReflectCreateShaderModule(size_of_val(words) as _, words.as_ptr().cast(), module.as_mut_ptr())
    };
    if status != ffi::SpvReflectResult_SPV_REFLECT_RESULT_SUCCESS {
        // The C code has already freed the module.
        return Err(invalid(format_args!("spirv-reflect gave error {status}")));
    }
    // SAFETY: the call succeeded, so the module is filled in and owns all that it points at. That is copied before
    // the module is destroyed, once.
    unsafe {
        let module = module.assume_init_mut();
        let push = slice(module.push_constant_blocks, module.push_constant_block_count)
            .iter()
            .map(|block| (block.spirv_id, ReflectedBlock { variable: copy(block), set: 0, binding: 0 }));
        let storage = slice(module.descriptor_bindings, module.descriptor_binding_count).iter().map(|d| {
            (d.spirv_id, ReflectedBlock { variable: copy(&d.block), set: d.set, binding: d.binding })
        });
        let blocks = push.chain(storage).collect();
        ffi::spvReflectDestroyShaderModule(module);
        Ok(blocks)
    }
}

/// # Safety
/// `variable` belongs to a live module.
unsafe fn copy(variable: &ffi::SpvReflectBlockVariable) -> Variable {
    let row_major = ffi::SpvReflectDecorationFlagBits_SPV_REFLECT_DECORATION_ROW_MAJOR as u32;
    let float = ffi::SpvReflectTypeFlagBits_SPV_REFLECT_TYPE_FLAG_FLOAT as u32;
    // SAFETY: each pointer of a live module is null or valid, and its strings are terminated.
    unsafe {
        let ty = variable.type_description.as_ref();
        Variable {
            name: string(variable.name),
            type_name: ty.map(|ty| string(ty.type_name)).unwrap_or_default(),
            offset: variable.offset,
            float: ty.is_some_and(|ty| ty.type_flags & float != 0),
            signed: variable.numeric.scalar.signedness != 0,
            bits: variable.numeric.scalar.width,
            rows: variable.numeric.vector.component_count,
            columns: variable.numeric.matrix.column_count,
            matrix_stride: variable.numeric.matrix.stride,
            row_major: variable.decoration_flags & row_major != 0,
            members: slice(variable.members, variable.member_count)
                .iter()
                .map(|member| copy(member))
                .collect(),
        }
    }
}

/// # Safety
/// `first` is null, or points at `len` values that outlive `'a`.
unsafe fn slice<'a, T>(first: *const T, len: u32) -> &'a [T] {
    // SAFETY: the caller's promise, as `first` is not null.
    if first.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(first, len as usize) } }
}

/// # Safety
/// `text` is null or terminated.
unsafe fn string(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise, as `text` is not null.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
