//! `#[derive(Element)]`.
//!
//! The impl is sound because every field is an element and the fields fill the struct exactly.
//! Both are checked by constants that the compiler evaluates whether or not the type is used.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Ident, Meta, Result, Token};

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let refuse = |message| Err(Error::new(name.span(), message));
    let Data::Struct(data) = &input.data else {
        return refuse("only a struct can be an element: any bytes must make a valid value");
    };
    if !input.generics.params.is_empty() {
        return refuse("an element cannot be generic: its padding could not be checked");
    }
    if data.fields.is_empty() {
        return refuse("an element needs at least one field");
    }
    let fields = || data.fields.members().zip(data.fields.iter().map(|field| &field.ty));
    let layout_of = |ty: &syn::Type| quote_spanned!(ty.span()=> <#ty as ::oclet::Element>::LAYOUT);

    let layout = if has_repr(input, "transparent")? {
        let [(_, inner)] = fields().collect::<Vec<_>>()[..] else {
            return refuse("a transparent element has exactly one field");
        };
        layout_of(inner)
    } else if !has_repr(input, "C")? {
        return refuse("an element needs #[repr(C)], or Rust may reorder its fields");
    } else if let Fields::Named(_) = data.fields {
        let c_name = name.unraw().to_string();
        let fields = fields().zip(&data.fields).map(|((member, ty), field)| {
            let text = c_field_name(field)?.unwrap_or_else(|| member_name(&member));
            let layout = layout_of(ty);
            Ok(quote!(::oclet::Field::new(#text, ::core::mem::offset_of!(#name, #member), #layout)))
        });
        let fields = fields.collect::<Result<Vec<_>>>()?;
        quote! {
            &::oclet::Layout::Struct(&::oclet::StructLayout::new::<Self>(#c_name, &[#(#fields),*]))
        }
    } else {
        return refuse("fields need names, as in C; give a wrapper #[repr(transparent)]");
    };

    let starts =
        fields().skip(1).map(|(member, _)| quote!(::core::mem::offset_of!(#name, #member)));
    let nexts = starts.chain([quote!(::core::mem::size_of::<#name>())]);
    let checks = fields().zip(nexts).map(|((member, ty), next)| {
        let text = member_name(&member);
        // The closure holds the field to the type that was written, even if another macro has
        // rewritten the struct since.
        quote_spanned! {ty.span()=>
            ::oclet::__private::forbid_padding::<#name, #ty>(
                |value| &raw const value.#member,
                #text,
                #next - ::core::mem::offset_of!(#name, #member),
            );
        }
    });
    // Another macro could have put a field before it.
    let first = data.fields.members().next();
    Ok(quote! {
        const _: () = {
            let [] = [(); ::core::mem::offset_of!(#name, #first)];
            #(#checks)*
        };

        #[automatically_derived]
        unsafe impl ::oclet::Element for #name {
            const LAYOUT: &'static ::oclet::Layout = #layout;
        }
    })
}

fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => Ident::unraw(name).to_string(),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}

/// The name in `#[element(name = "self")]`.
fn c_field_name(field: &syn::Field) -> Result<Option<String>> {
    let mut name = None;
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("element")) {
        attribute.parse_nested_meta(|setting| {
            if !setting.path.is_ident("name") {
                return Err(setting.error("expected #[element(name = \"…\")]"));
            }
            let text = setting.value()?.parse::<syn::LitStr>()?;
            // It goes into the kernels of algorithms that are safe to call.
            if !is_c_identifier(&text.value()) {
                return Err(Error::new(text.span(), "a field's name in C must be an identifier"));
            }
            name = Some(text.value());
            Ok(())
        })?;
    }
    Ok(name)
}

fn is_c_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_alphanumeric() || "_$".contains(letter))
}

fn has_repr(input: &DeriveInput, wanted: &str) -> Result<bool> {
    let mut found = false;
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        let hints = attribute
            .parse_args_with(syn::punctuated::Punctuated::<Meta, Token![,]>::parse_terminated)?;
        found |= hints.iter().any(|hint| hint.path().is_ident(wanted));
    }
    Ok(found)
}
