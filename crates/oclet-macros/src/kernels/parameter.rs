//! From a declared type to what the caller passes.
//!
//! Only slices are special here. Any other type is passed as it is written, and the library says
//! through its trait `Declare` whether it can be.

use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{GenericArgument, PathArguments, Type};

use super::parse::Parameter;

pub struct Passing {
    /// The type in the method's signature.
    pub taken: TokenStream,
    /// A statement that turns the parameter into a kernel argument of the same name.
    pub convert: TokenStream,
    /// A statement, after that one, that makes the name stand for the length of that very view.
    pub measure: TokenStream,
    /// A constant that describes that argument.
    pub offer: TokenStream,
}

impl Passing {
    pub fn of(oclet: &TokenTree, Parameter { name, ty }: &Parameter) -> Self {
        let optional = inside(ty, "Option");
        let read_only = inside(optional.unwrap_or(ty), "ReadOnly");
        let offer = |held| quote_spanned!(ty.span()=> <#held as #oclet::__private::Declare>::OFFER);
        let Some((element, is_mut)) = slice(read_only.or(optional).unwrap_or(ty)) else {
            let taken = match ungroup(ty) {
                Type::Reference(syn::TypeReference { mutability, elem, .. }) => {
                    quote!(&'call #mutability #elem)
                }
                _ => quote!(#ty),
            };
            let (convert, measure) = Default::default();
            return Self { taken, convert, measure, offer: offer(quote!(#ty)) };
        };

        let (borrow, bound, method, view) = match is_mut {
            true => (quote!(&'call mut), quote!(AsViewMut), quote!(as_view_mut), quote!(ViewMut)),
            false => (quote!(&'call), quote!(AsView), quote!(as_view), quote!(View)),
        };
        let mut held = quote!(#oclet::#view<'static, #element>);
        let mut value = quote!(#oclet::#bound::#method(#name));
        let taken = match optional {
            // A trait object, so that a bare `None` needs no type.
            Some(_) => quote!(::core::option::Option<#borrow dyn #oclet::#bound<#element>>),
            None => quote!(#borrow impl #oclet::#bound<#element>),
        };
        let measure = quote! {
            #[allow(unused_variables)]
            let #name = #oclet::__private::Length::of::<#element>(&#name);
        };
        if read_only.is_some() {
            (held, value) = (quote!(#oclet::ReadOnly<#held>), quote!(#oclet::ReadOnly(#value)));
        }
        if optional.is_some() {
            value = quote!(#oclet::__private::Optional(#name.map(|#name| #value)));
        }
        Self { taken, convert: quote!(let #name = #value;), measure, offer: offer(held) }
    }
}

/// Sees through the invisible brackets around a type that a `macro_rules!` has passed on.
fn ungroup(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungroup(&group.elem),
        _ => ty,
    }
}

/// `T`, if `ty` is `wrapper<T>`.
fn inside<'a>(ty: &'a Type, wrapper: &str) -> Option<&'a Type> {
    let Type::Path(path) = ungroup(ty) else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == wrapper)?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    let GenericArgument::Type(inner) = arguments.args.first()? else { return None };
    Some(inner)
}

/// The element of `&[T]` or `&mut [T]`, and whether it is the latter.
fn slice(ty: &Type) -> Option<(&Type, bool)> {
    let Type::Reference(reference) = ungroup(ty) else { return None };
    let Type::Slice(slice) = ungroup(&reference.elem) else { return None };
    Some((&slice.elem, reference.mutability.is_some()))
}
