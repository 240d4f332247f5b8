//! The procedural macros of oclet. Use them through that crate, where they are documented.

mod element;
mod kernels;

use proc_macro::TokenStream;
use syn::parse_macro_input;

// Documented at its re-export, where the examples can run.
#[allow(missing_docs)]
#[proc_macro_derive(Element, attributes(element))]
pub fn derive_element(input: TokenStream) -> TokenStream {
    element::expand(&parse_macro_input!(input)).unwrap_or_else(|e| e.into_compile_error()).into()
}

/// The body of `oclet::kernels!`. The input starts with the path of that crate.
#[doc(hidden)]
#[proc_macro]
pub fn kernels(input: TokenStream) -> TokenStream {
    kernels::expand(&parse_macro_input!(input)).into()
}
