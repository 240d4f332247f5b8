//! Gives a declaration's type parameters to OpenCL C.

use crate::{Element, Layout, Scalar};

/// Source that makes `name` stand for the C type of `T`.
pub fn name_type<T: Element>(name: &str) -> String {
    let (c_name, scalar) = match *T::LAYOUT {
        Layout::Scalar(scalar) => (scalar.to_string(), Some(scalar)),
        Layout::Vector(scalar, lanes) => (format!("{scalar}{lanes}"), Some(scalar)),
        Layout::Struct(layout) => (layout.name().to_owned(), None),
        Layout::Array(..) => {
            return format!("#error {name} cannot be an array; wrap it in a struct\n");
        }
    };
    let extension = match scalar {
        Some(Scalar::F64) => "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n",
        Some(Scalar::F16) => "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n",
        _ => "",
    };
    format!("{extension}{}#define {name} {c_name}\n", T::LAYOUT.c_declaration())
}
