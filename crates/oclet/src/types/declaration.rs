//! Writes Rust structs as OpenCL C.

use super::{Layout, StructLayout};

impl Layout {
    /// The `typedef` of this struct in OpenCL C, after those of the structs inside it.
    ///
    /// Each has an include guard, so the declarations of several types can be joined. Other types
    /// need no declaration and give an empty string.
    ///
    /// ```
    /// use oclet::Element;
    ///
    /// #[derive(Clone, Copy, Element)]
    /// #[repr(C)]
    /// struct Cell {
    ///     heat: f32,
    ///     neighbours: [u32; 4],
    /// }
    ///
    /// let c = Cell::LAYOUT.c_declaration();
    /// assert!(c.contains("typedef struct Cell {\n    float heat;\n    uint neighbours[4];\n} Cell;"));
    /// ```
    pub fn c_declaration(&self) -> String {
        let mut structs = Vec::new();
        self.collect_structs(&mut structs);
        structs.into_iter().map(typedef).collect()
    }

    /// Lists each struct once, after those that it contains.
    fn collect_structs(&self, structs: &mut Vec<&'static StructLayout>) {
        match *self {
            Self::Array(element, _) => element.collect_structs(structs),
            Self::Struct(layout) if !structs.contains(&layout) => {
                layout.fields().iter().for_each(|field| field.layout().collect_structs(structs));
                structs.push(layout);
            }
            _ => {}
        }
    }

    /// Declares `name` as this type: `float corners[4][3]`.
    fn declare(&self, name: &str) -> String {
        match self {
            Self::Scalar(scalar) => format!("{scalar} {name}"),
            Self::Vector(scalar, lanes) => format!("{scalar}{lanes} {name}"),
            Self::Array(element, len) => element.declare(&format!("{name}[{len}]")),
            Self::Struct(layout) => format!("{} {name}", layout.name()),
        }
    }

    /// Its alignment in OpenCL C.
    pub(crate) fn align(&self) -> usize {
        match self {
            Self::Scalar(_) | Self::Vector(..) => self.size(),
            Self::Array(element, _) => element.align(),
            Self::Struct(layout) => layout.align(),
        }
    }
}

fn typedef(layout: &StructLayout) -> String {
    let (name, align, fields) = (layout.name(), layout.align(), layout.fields());
    let attribute = if fields.iter().all(|field| field.layout().align() < align) {
        format!("__attribute__((aligned({align}))) ")
    } else if fields.iter().any(|field| field.layout().align() > align) {
        // Rust's struct is packed, or has a `Complex`, which is aligned like one of its parts.
        format!("__attribute__((packed, aligned({align}))) ")
    } else {
        String::new()
    };
    let fields =
        fields.iter().map(|field| format!("    {};\n", field.layout().declare(field.name())));
    format!(
        "#ifndef OCLET_STRUCT_{name}\n#define OCLET_STRUCT_{name}\n\
         typedef struct {attribute}{name} {{\n{}}} {name};\n#endif\n",
        fields.collect::<String>()
    )
}
