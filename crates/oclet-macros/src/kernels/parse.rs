//! The grammar of `kernels!`.

use proc_macro2::TokenTree;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Error, Expr, GenericParam, Generics, Ident, LitStr, Result, Token, Type, Visibility,
    parenthesized, token,
};

use super::vouch::Vouch;

/// The methods that every program has.
const TAKEN: [&str; 3] = ["build", "build_with", "program"];

pub struct Input {
    /// The path of the library: `$crate`.
    pub oclet: TokenTree,
    pub programs: Vec<Program>,
}

/// `struct Name<T>(choice: u32) = "file.cl";` and the kernels after it.
pub struct Program {
    /// Those that are not ours, such as docs.
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    /// Types alone, without defaults.
    pub generics: Generics,
    /// The values that are given when the program is built.
    pub choices: Vec<Parameter>,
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
                    let kernel = Kernel::parse(input, attributes, visibility)?;
                    program.check_names(&kernel)?;
                    program.kernels.push(kernel);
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

fn parameters(input: ParseStream) -> Result<Vec<Parameter>> {
    let inside;
    parenthesized!(inside in input);
    Ok(inside.parse_terminated(Parameter::parse, Token![,])?.into_iter().collect())
}

impl Program {
    fn parse(
        input: ParseStream,
        attributes: Vec<Attribute>,
        visibility: Visibility,
    ) -> Result<Self> {
        input.parse::<Token![struct]>()?;
        let (name, generics) = (input.parse()?, input.parse::<Generics>()?);
        let is_type = |p: &&_| matches!(p, GenericParam::Type(ty) if ty.default.is_none());
        if let Some(other) = generics.params.iter().find(|parameter| !is_type(parameter)) {
            let message = "expected a type such as `T`; a value goes in brackets after the name, as \
                           in `struct Name<T>(width: usize)`";
            return Err(Error::new_spanned(other, message));
        }
        let choices = if input.peek(token::Paren) { parameters(input)? } else { Vec::new() };
        input.parse::<Token![=]>()?;
        let sources = Punctuated::<Source, Token![,]>::parse_separated_nonempty(input)?;
        input.parse::<Token![;]>()?;
        let mut program = Self {
            attributes: Vec::new(),
            visibility,
            name,
            generics,
            choices,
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

    /// A vouched term must not mean one value to its author and another to the check.
    fn check_names(&self, kernel: &Kernel) -> Result<()> {
        let is_choice = |name: &Ident| self.choices.iter().any(|c| c.name.unraw() == name.unraw());
        match kernel.parameters.iter().map(|parameter| &parameter.name).find(|name| is_choice(name))
        {
            Some(name) => {
                let message = format!("`{}` already has a value `{name}`; rename one", self.name);
                Err(Error::new(name.span(), message))
            }
            None => Ok(()),
        }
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
        let parameters = parameters(input)?;
        input.parse::<Token![;]>()?;
        let mut kernel = Self {
            attributes: Vec::new(),
            visibility,
            c_name: name.unraw().to_string(),
            name,
            parameters,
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
