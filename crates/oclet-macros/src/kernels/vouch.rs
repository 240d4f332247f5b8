//! `#[unsafe(vouch(…))]`: a kernel's range and the conditions on its arguments.
//!
//! The expressions are not pasted in as Rust, where `nx * ny` could wrap and pass. Each input is
//! widened to `i128`, each operation is checked, and anything else is refused.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{BinOp, Error, Expr, Ident, Lit, Result, Token, UnOp, bracketed, parenthesized, token};

use super::term_text;

/// What an argument can be asked. Other methods could do arithmetic that wraps.
const MEASURES: [&str; 2] = ["len", "capacity"];
const TESTS: [&str; 3] = ["is_empty", "is_some", "is_none"];

pub struct Vouch {
    /// The author's own `unsafe`.
    pub span: Span,
    /// `global` or `cover`.
    rule: Ident,
    sizes: Vec<Expr>,
    local: Option<Vec<Expr>>,
    conditions: Vec<Expr>,
}

impl Vouch {
    pub fn parse(outer: ParseStream, span: Span) -> Result<Self> {
        if !outer.parse::<Ident>().is_ok_and(|word| word == "vouch") {
            return Err(Error::new(span, "expected #[unsafe(vouch(…))]"));
        }
        let input;
        parenthesized!(input in outer);
        let (mut range, mut local, mut conditions) = (None, None, Vec::new());
        while !input.is_empty() {
            if input.peek(Ident) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
                let (key, _) = (input.parse::<Ident>()?, input.parse::<Token![=]>()?);
                let sizes = parse_sizes(&input)?;
                match key.to_string().as_str() {
                    "global" | "cover" if range.is_none() => range = Some((key, sizes)),
                    "local" if local.is_none() => local = Some(sizes),
                    _ => {
                        let message = "expected one `global =` or `cover =`, at most one \
                                       `local =`, and conditions such as `x.len() >= n`";
                        return Err(Error::new(key.span(), message));
                    }
                }
            } else {
                conditions.push(input.parse()?);
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        let Some((rule, sizes)) = range else {
            return Err(Error::new(
                span,
                "vouching fixes the range: add `global = …` or `cover = …`",
            ));
        };
        if local.as_ref().is_some_and(|local| local.len() != sizes.len()) {
            return Err(Error::new(rule.span(), "`local` needs as many dimensions as the range"));
        }
        Ok(Self { span, rule, sizes, local, conditions })
    }

    /// The terms, for the method's documentation.
    pub fn describe(&self) -> String {
        let list = |sizes: &[Expr]| term_text(quote!([#(#sizes),*]));
        let mut terms = vec![format!("{} = {}", self.rule, list(&self.sizes))];
        terms.extend(self.local.as_deref().map(|local| format!("local = {}", list(local))));
        terms.extend(self.conditions.iter().map(term_text));
        terms.iter().map(|term| format!("- `{term}`\n")).collect()
    }

    /// Statements that check the conditions with `?`, then an expression for the range.
    pub fn expand(&self, oclet: &TokenTree) -> Result<TokenStream> {
        let conditions = self.conditions.iter().map(|condition| {
            let term = term(oclet, condition, Translator::truth)?;
            Ok(quote!(#term.require()?;))
        });
        let conditions = conditions.collect::<Result<TokenStream>>()?;
        let array = |sizes: &[Expr]| {
            let terms = sizes.iter().map(|size| term(oclet, size, Translator::number));
            let terms = terms.collect::<Result<Vec<_>>>()?;
            Ok::<_, Error>(quote!([#(#terms.size()?),*]))
        };
        let sizes = array(&self.sizes)?;
        let local = self.local.as_deref().map(array).transpose()?.into_iter();
        let constructor = if self.rule == "cover" { quote!(cover) } else { quote!(new) };
        Ok(quote! {
            #conditions
            #oclet::Result::Ok(#oclet::NdRange::#constructor(#sizes) #(.local(#local))*)
        })
    }
}

/// `n` or `[nx, ny]`.
fn parse_sizes(input: ParseStream) -> Result<Vec<Expr>> {
    if !input.peek(token::Bracket) {
        return Ok(vec![input.parse()?]);
    }
    let inside;
    let brackets = bracketed!(inside in input);
    let sizes = inside.parse_terminated(syn::parse::Parse::parse, Token![,])?;
    match sizes.len() {
        1..=3 => Ok(sizes.into_iter().collect()),
        _ => Err(Error::new(brackets.span.join(), "a range has 1 to 3 dimensions")),
    }
}

/// A `Term` of the library: the text, its inputs, and a function of them.
fn term(
    oclet: &TokenTree,
    expression: &Expr,
    translate: fn(&mut Translator, &Expr) -> Result<TokenStream>,
) -> Result<TokenStream> {
    let mut translator = Translator { oclet: oclet.clone(), names: Vec::new(), values: Vec::new() };
    let formula = translate(&mut translator, expression)?;
    let Translator { names, values, .. } = translator;
    let (text, inputs) = (term_text(expression), (0..names.len()).map(input_name));
    Ok(quote! {
        #oclet::__private::Term::new(#text, [#(#names),*], [#(#values),*], |[#(#inputs),*]| {
            ::core::option::Option::Some(#formula)
        })
    })
}

fn input_name(index: usize) -> Ident {
    format_ident!("input{index}", span = Span::mixed_site())
}

struct Translator {
    oclet: TokenTree,
    names: Vec<String>,
    values: Vec<TokenStream>,
}

impl Translator {
    fn truth(&mut self, expression: &Expr) -> Result<TokenStream> {
        match expression {
            Expr::Paren(inner) => self.truth(&inner.expr),
            Expr::Group(inner) => self.truth(&inner.expr),
            Expr::Unary(not) if matches!(not.op, UnOp::Not(_)) => {
                self.truth(&not.expr).map(|inner| quote!((!#inner)))
            }
            Expr::MethodCall(call) if TESTS.iter().any(|name| call.method == name) => {
                self.input(expression).map(|input| quote!((#input != 0)))
            }
            Expr::Binary(binary) => {
                use BinOp::{And, Eq, Ge, Gt, Le, Lt, Ne, Or};
                let side = match binary.op {
                    And(_) | Or(_) => Self::truth,
                    Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_) => Self::number,
                    _ => return Err(not_a_condition(expression)),
                };
                let (left, right) = (side(self, &binary.left)?, side(self, &binary.right)?);
                let operator = &binary.op;
                Ok(quote!((#left #operator #right)))
            }
            _ => Err(not_a_condition(expression)),
        }
    }

    fn number(&mut self, expression: &Expr) -> Result<TokenStream> {
        let (operation, left, right) = match expression {
            Expr::Paren(inner) => return self.number(&inner.expr),
            Expr::Group(inner) => return self.number(&inner.expr),
            Expr::Lit(literal) => {
                let Lit::Int(integer) = &literal.lit else { return Err(not_a_number(expression)) };
                return integer.base10_parse::<i128>().map(|value| quote!(#value));
            }
            Expr::Unary(minus) if matches!(minus.op, UnOp::Neg(_)) => {
                return self.number(&minus.expr).map(|inner| quote!((#inner).checked_neg()?));
            }
            Expr::Binary(binary) => {
                let operation = match binary.op {
                    BinOp::Add(_) => "add",
                    BinOp::Sub(_) => "sub",
                    BinOp::Mul(_) => "mul",
                    BinOp::Div(_) => "div",
                    BinOp::Rem(_) => "rem",
                    _ => return Err(not_a_number(expression)),
                };
                (operation.to_owned(), &*binary.left, &*binary.right)
            }
            Expr::MethodCall(call) if call.args.len() == 1 => {
                let name = call.method.to_string();
                if !["min", "max", "div_ceil", "next_multiple_of"].contains(&name.as_str()) {
                    return Err(not_a_number(expression));
                }
                (name, &*call.receiver, &call.args[0])
            }
            Expr::MethodCall(call) if !MEASURES.iter().any(|name| call.method == name) => {
                return Err(not_a_number(expression));
            }
            _ => return self.input(expression),
        };
        let (left, right) = (self.number(left)?, self.number(right)?);
        let (oclet, operation) = (&self.oclet, format_ident!("{operation}"));
        Ok(quote!(#oclet::__private::exact::#operation(#left, #right)?))
    }

    /// A parameter or constant, a part of one, or a measure of one.
    fn input(&mut self, expression: &Expr) -> Result<TokenStream> {
        let mut place = match expression {
            Expr::MethodCall(call) if call.args.is_empty() => &call.receiver,
            _ => expression,
        };
        loop {
            place = match place {
                Expr::Path(_) => break,
                Expr::Group(inner) => &inner.expr,
                Expr::MethodCall(call) if call.method == "size" && call.args.is_empty() => {
                    &call.receiver
                }
                Expr::Field(field) => &field.base,
                Expr::Index(index) if matches!(*index.index, Expr::Lit(_)) => &index.expr,
                _ => return Err(not_a_number(place)),
            }
        }
        let (name, oclet) = (term_text(expression), &self.oclet);
        let index = self.names.iter().position(|known| *known == name).unwrap_or_else(|| {
            self.names.push(name);
            self.values.push(quote_spanned! {expression.span()=>
                #oclet::__private::Whole::widen(#expression)
            });
            self.names.len() - 1
        });
        let input = input_name(index);
        Ok(quote!(#input))
    }
}

fn not_a_condition(expression: &Expr) -> Error {
    Error::new_spanned(expression, "expected a comparison, such as `x.len() >= n`")
}

fn not_a_number(expression: &Expr) -> Error {
    Error::new_spanned(
        expression,
        "this could overflow unseen; a term is made of integers, parameters, constants, `len()`, \
         + - * / %, `min`, `max`, `div_ceil` and `next_multiple_of`, and needs no casts",
    )
}
