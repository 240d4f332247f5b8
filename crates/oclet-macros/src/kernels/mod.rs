//! `kernels!`: a struct for each program, and a method for each kernel.
//!
//! The expansion only describes and forwards. The checks are ordinary code in the library.

mod embed;
mod parameter;
mod parse;
mod vouch;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Error, Ident, Index, Result};

use parameter::Passing;
pub use parse::Input;
use parse::{Kernel, Program};

pub fn expand(input: &Input) -> TokenStream {
    input.programs.iter().map(|program| expand_program(&input.oclet, program)).collect()
}

fn expand_program(oclet: &TokenTree, program: &Program) -> TokenStream {
    let Program { attributes, visibility, name, kernels, options, structs, .. } = program;
    // A mistake leaves the rest in place, so that it is reported once and not at every call.
    let mut errors = TokenStream::new();
    let mut recover = |error: Error| {
        errors.extend(error.into_compile_error());
        TokenStream::new()
    };
    let files = embed::calls(program).unwrap_or_else(&mut recover);
    let methods = kernels
        .iter()
        .enumerate()
        .map(|(index, kernel)| method(oclet, program, index, kernel).unwrap_or_else(&mut recover));
    let methods: TokenStream = methods.collect();

    let declarations = kernels.iter().map(|kernel| declaration(oclet, kernel));
    let defines = program.defines.iter().map(|define| {
        let (name, value) = (&define.name, define.value.as_ref());
        let value = value.map_or(quote!(1), ToTokens::to_token_stream);
        quote!(.define(#name, #value))
    });
    let structs = structs.iter().map(|ty| {
        let name = format!("<{}>", type_text(ty));
        quote!(.source(#name, <#ty as #oclet::Element>::LAYOUT.c_declaration()))
    });
    let types: Vec<_> = program.generics.type_params().map(|parameter| &parameter.ident).collect();
    let type_names = types.iter().map(|ty| ty.unraw().to_string());
    let (generics, arguments, _) = program.generics.split_for_impl();
    let bounds = quote!(where #(#types: #oclet::Element,)*);
    let phantom = quote!(::core::marker::PhantomData);
    let marker = (!types.is_empty()).then(|| quote!(types: #phantom));
    let marker_field = marker.as_ref().map(|marker| quote!(#marker<(#(#types,)*)>));
    let (choices, choice_types): (Vec<_>, Vec<_>) =
        program.choices.iter().map(|choice| (&choice.name, &choice.ty)).unzip();
    let choice_list = quote!(#(#choices: #choice_types,)*);
    // Earlier releases, which had no parameters, left this name to kernels and to users' methods.
    let has_parameters = !types.is_empty() || !choices.is_empty();
    let is_name_free = kernels.iter().all(|kernel| kernel.name.unraw() != "builder");
    let builder = (has_parameters && is_name_free).then(|| {
        quote! {
            /// The program's sources and settings, as `build` would compile them.
            pub fn builder(#choice_list) -> #oclet::ProgramBuilder {
                Self::__builder(#(#choices),*)
            }
        }
    });
    let (target, adjust) = (local("target"), local("adjust"));
    let target_type = quote!(&impl ::core::convert::AsRef<#oclet::Context>);
    let build = |adjust: TokenStream| {
        let builder = quote!(Self::__builder(#(#choices),*));
        let program = local("program");
        quote! {
            let #program = #adjust(#builder);
            unsafe {
                #oclet::__private::Kernels::build(#program, #target, Self::__DECLARED, (#(#choices,)*))
            }
            .map(|#program| Self { kernels: #program, #marker })
        }
    };
    let (build, build_with) = (build(TokenStream::new()), build(quote!(#adjust)));
    let safety = kernels.iter().any(|kernel| kernel.vouch.is_some()).then(|| {
        quote! {
            ///
            /// # Safety
            ///
            /// What the declaration vouches for must also hold for the adjusted program.
        }
    });
    let unsafety = safety.is_some().then(|| quote!(unsafe));
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    quote! {
        #(#attributes)*
        #[derive(Clone, Debug)]
        #visibility struct #name #generics #bounds {
            kernels: #oclet::__private::Kernels<Self, (#(#choice_types,)*)>,
            #marker_field
        }

        #(#conditions)*
        #[allow(non_snake_case, clippy::too_many_arguments, clippy::undocumented_unsafe_blocks)]
        impl #generics #name #arguments #bounds {
            #errors

            const __DECLARED: &'static [#oclet::__private::Declaration] = &[#(#declarations),*];

            #[allow(unused_variables)]
            fn __builder(#choice_list) -> #oclet::ProgramBuilder {
                #oclet::Program::builder().embedded()
                    #(.source("<types>", #oclet::__private::name_type::<#types>(#type_names)))*
                    #(#structs)* #files #(#defines)* #(.option(#options))*
            }

            #builder

            /// Builds the program for a queue or a context, and checks the declarations against it.
            #[track_caller]
            pub fn build(#target: #target_type, #choice_list) -> #oclet::Result<Self> {
                #build
            }

            /// Like [`build`](Self::build), with defines or options that are known only now.
            #safety
            #[track_caller]
            pub #unsafety fn build_with(
                #target: #target_type,
                #choice_list
                #adjust: impl ::core::ops::FnOnce(#oclet::ProgramBuilder) -> #oclet::ProgramBuilder,
            ) -> #oclet::Result<Self> {
                #build_with
            }

            /// The built program, with its warnings and all of its kernels.
            pub fn program(&self) -> &#oclet::Program {
                self.kernels.program()
            }

            #methods
        }
    }
}

/// What the library holds against the kernel's signature.
fn declaration(oclet: &TokenTree, kernel: &Kernel) -> TokenStream {
    let names = kernel.parameters.iter().map(|parameter| parameter.name.unraw().to_string());
    let offers = kernel.parameters.iter().map(|p| Passing::of(oclet, p).offer);
    let written = kernel.parameters.iter().map(|p| format!("{}: {}", p.name, type_text(&p.ty)));
    let text = format!("fn {}({})", kernel.name, written.collect::<Vec<_>>().join(", "));
    let (name, is_vouched) = (&kernel.c_name, kernel.vouch.is_some());
    quote! {
        #oclet::__private::Declaration {
            name: #name,
            text: #text,
            is_vouched: #is_vouched,
            parameters: &[#((#names, #offers)),*],
        }
    }
}

fn method(
    oclet: &TokenTree,
    program: &Program,
    index: usize,
    kernel: &Kernel,
) -> Result<TokenStream> {
    let Kernel { attributes, name, c_name, parameters, .. } = kernel;
    let visibility = match &kernel.visibility {
        syn::Visibility::Inherited => &program.visibility,
        own => own,
    };
    let names: Vec<_> = parameters.iter().map(|parameter| &parameter.name).collect();
    let passings: Vec<_> =
        parameters.iter().map(|parameter| Passing::of(oclet, parameter)).collect();
    let types = passings.iter().map(|passing| &passing.taken);
    let conversions = passings.iter().map(|passing| &passing.convert);
    let (held, call, range) = (local("held"), local("call"), local("range"));
    let positions = (0..names.len()).map(Index::from);
    let bind = quote! {
        let #call = self.kernels.kernel(#index).args(#oclet::__private::Held::new(
            (#(#names,)*),
            |#held| [#(&#held.#positions),*],
        ));
    };

    let is_documented = attributes.iter().any(|attribute| attribute.path().is_ident("doc"));
    let mut doc = if is_documented { String::new() } else { format!("The kernel `{c_name}`.") };
    let (result, body) = match &kernel.vouch {
        None => (quote!(Call), quote!(#bind #call)),
        Some(vouch) => {
            doc += &format!("\n\nIts launch is safe, on these terms:\n\n{}", vouch.describe());
            let terms = vouch.expand(oclet)?;
            // The block has the author's span, so that `forbid(unsafe_code)` sees it.
            let trust = quote_spanned! {vouch.span=>
                unsafe { #oclet::__private::vouch(#call, #range) }
            };
            let measures = passings.iter().map(|passing| &passing.measure);
            let choices = program.choices.iter().map(|choice| &choice.name);
            let body = quote! {
                #[allow(unused_variables, clippy::let_unit_value)]
                let (#(#choices,)*) = self.kernels.choices();
                let #range = (|| { #(#measures)* #terms })();
                #bind
                #trust
            };
            (quote!(VouchedCall), body)
        }
    };
    Ok(quote! {
        #(#attributes)*
        #[doc = #doc]
        #[inline]
        #visibility fn #name<'call>(
            &'call self,
            #(#names: #types,)*
        ) -> #oclet::#result<'call, impl #oclet::KernelArgs + 'call> {
            #(#conversions)*
            #body
        }
    })
}

/// A name that cannot collide with the user's.
fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// Tokens on one line.
fn one_line(tokens: impl ToTokens) -> String {
    tokens.to_token_stream().to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A type as people write it. The compiler prints blanks between most tokens.
fn type_text(ty: &syn::Type) -> String {
    let text = one_line(ty).replace("& mut ", "&mut\t").replace("&mut ", "&mut\t").replace(' ', "");
    text.replace('\t', " ").replace(',', ", ").replace(';', "; ")
}

/// A term as people write it.
fn term_text(tokens: impl ToTokens) -> String {
    let text = one_line(tokens).replace(" :: ", "::").replace("! ", "!").replace(") [", ")[");
    // A minus after an operator is a sign.
    ["=", "<", ">", "*", "+", ","]
        .iter()
        .fold(text, |text, before| text.replace(&format!("{before} - "), &format!("{before} -")))
}
