//! The grammar of `kernels!`.

use proc_macro2::TokenTree;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Error, Expr, Ident, LitStr, Result, Token, Type, Visibility, parenthesized, token,
};

use super::vouch::Vouch;

/// The methods that every program has.
const TAKEN: [&str; 3] = ["build", "build_with", "program"];

pub struct Input {
    /// The path of the library: `$crate`.
    pub oclet: TokenTree,
    pub programs: Vec<Program>,
}

/// `struct Name = "file.cl";` and the kernels after it.
pub struct Program {
    /// Those that are not ours, such as docs.
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    pub sources: Vec<Source>,
    pub include_dirs: Vec<LitStr>,
    pub headers: Vec<Setting>,
    pub defines: Vec<Setting>,
    pub options: Vec<LitStr>,
    pub structs: Vec<Type>,
    pub kernels: Vec<Kernel>,
}

pub enum Source {
    File(LitStr),
    Text(LitStr),
}

/// `name` or `name = value`. The name is a word or a string.
pub struct Setting {
    pub name: LitStr,
    pub value: Option<Expr>,
}

pub struct Kernel {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    pub c_name: String,
    pub parameters: Vec<Parameter>,
    pub vouch: Option<Vouch>,
}

pub struct Parameter {
    pub name: Ident,
    pub ty: Type,
}

impl Parse for Input {
    fn parse(input: ParseStream) -> Result<Self> {
        let oclet = input.parse()?;
        let mut programs = Vec::<Program>::new();
        while !input.is_empty() || programs.is_empty() {
            let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
            match programs.last_mut() {
                Some(program) if !input.peek(Token![struct]) => {
                    program.kernels.push(Kernel::parse(input, attributes, visibility)?);
                }
                _ => programs.push(Program::parse(input, attributes, visibility)?),
            }
        }
        Ok(Self { oclet, programs })
    }
}

fn list<T: Parse>(attribute: &Attribute) -> Result<Punctuated<T, Token![,]>> {
    attribute.parse_args_with(Punctuated::parse_terminated)
}

impl Program {
    fn parse(
        input: ParseStream,
        attributes: Vec<Attribute>,
        visibility: Visibility,
    ) -> Result<Self> {
        input.parse::<Token![struct]>()?;
        let name = input.parse()?;
        input.parse::<Token![=]>()?;
        let sources = Punctuated::<Source, Token![,]>::parse_separated_nonempty(input)?;
        input.parse::<Token![;]>()?;
        let mut program = Self {
            attributes: Vec::new(),
            visibility,
            name,
            sources: sources.into_iter().collect(),
            include_dirs: Vec::new(),
            headers: Vec::new(),
            defines: Vec::new(),
            options: Vec::new(),
            structs: Vec::new(),
            kernels: Vec::new(),
        };
        for attribute in attributes {
            match attribute.path().get_ident().map(Ident::to_string).as_deref() {
                Some("include_dir") => program.include_dirs.extend(list::<LitStr>(&attribute)?),
                Some("header") => program.headers.extend(list::<Setting>(&attribute)?),
                Some("define") => program.defines.extend(list::<Setting>(&attribute)?),
                Some("option") => program.options.extend(list::<LitStr>(&attribute)?),
                Some("structs") => program.structs.extend(list::<Type>(&attribute)?),
                _ => program.attributes.push(attribute),
            }
        }
        let names_folder = |o: &&LitStr| o.value().split_whitespace().any(|w| w.starts_with("-I"));
        if let Some(option) = program.options.iter().find(names_folder) {
            let message = "write #[include_dir(\"folder\")], so that its headers are embedded";
            return Err(Error::new(option.span(), message));
        }
        Ok(program)
    }
}

impl Parse for Source {
    fn parse(input: ParseStream) -> Result<Self> {
        if input.peek(LitStr) {
            return input.parse().map(Self::File);
        }
        let expected = input.error("expected a file's name in quotes, or source(\"OpenCL C\")");
        if !input.parse::<Ident>().is_ok_and(|word| word == "source") || !input.peek(token::Paren) {
            return Err(expected);
        }
        let text;
        parenthesized!(text in input);
        text.parse().map(Self::Text)
    }
}

impl Parse for Setting {
    fn parse(input: ParseStream) -> Result<Self> {
        let word = input.parse::<Option<Ident>>()?;
        let quoted = word.map(|word| LitStr::new(&word.unraw().to_string(), word.span()));
        let name = quoted.map_or_else(|| input.parse(), Ok)?;
        let value = input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?;
        Ok(Self { name, value })
    }
}

impl Kernel {
    fn parse(
        input: ParseStream,
        attributes: Vec<Attribute>,
        visibility: Visibility,
    ) -> Result<Self> {
        input.parse::<Token![fn]>()?;
        let name: Ident = input.parse()?;
        if TAKEN.iter().any(|taken| name.unraw() == taken) {
            let message = format!(
                "every program has a method `{name}`; call this one something else, and put \
                 #[name = \"{name}\"] above it"
            );
            return Err(Error::new(name.span(), message));
        }
        let inside;
        parenthesized!(inside in input);
        let parameters = inside.parse_terminated(Parameter::parse, Token![,])?;
        input.parse::<Token![;]>()?;
        let mut kernel = Self {
            attributes: Vec::new(),
            visibility,
            c_name: name.unraw().to_string(),
            name,
            parameters: parameters.into_iter().collect(),
            vouch: None,
        };
        for attribute in attributes {
            match attribute.path().get_ident() {
                Some(word) if word == "name" => {
                    let value = &attribute.meta.require_name_value()?.value;
                    kernel.c_name = syn::parse2::<LitStr>(quote::quote!(#value))?.value();
                }
                Some(word) if word == "unsafe" && kernel.vouch.is_none() => {
                    let parse = |inside: ParseStream| Vouch::parse(inside, word.span());
                    kernel.vouch = Some(attribute.parse_args_with(parse)?);
                }
                Some(word) if word == "unsafe" || word == "vouch" => {
                    let message = "a kernel is vouched for by one #[unsafe(vouch(…))]";
                    return Err(Error::new(word.span(), message));
                }
                _ => kernel.attributes.push(attribute),
            }
        }
        Ok(kernel)
    }
}

impl Parse for Parameter {
    fn parse(input: ParseStream) -> Result<Self> {
        let name = input.parse()?;
        input.parse::<Token![:]>()?;
        Ok(Self { name, ty: input.parse()? })
    }
}
