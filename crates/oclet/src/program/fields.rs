//! Lists the fields of a C struct.
//!
//! The compiler can confirm a field but not enumerate them, so the source is skimmed for names that
//! may be fields. Nothing is taken from the source on trust: the probe gives each offset and type.

use std::collections::{HashMap, HashSet};

use super::Program;
use super::check::{member_question, member_type};
use super::probe::{self, Answer, Question};
use super::reflect::is_type_name;
use super::signature::DataType;
use super::source::is_identifier;
use super::source::scan::{self, Code};
use crate::error::{Error, ErrorKind, Result, ResultExt};

/// A struct as the device's compiler lays it out. Made by [`Program::describe_struct`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceStruct {
    size: usize,
    align: usize,
    fields: Vec<DeviceField>,
    unconfirmed: Vec<String>,
}

/// A field of a [`DeviceStruct`], as the compiler confirmed it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceField {
    name: String,
    offset: usize,
    size: usize,
    align: usize,
    data_type: DataType,
}

impl DeviceStruct {
    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The alignment in bytes.
    pub fn align(&self) -> usize {
        self.align
    }

    /// The fields, by offset.
    pub fn fields(&self) -> &[DeviceField] {
        &self.fields
    }

    /// Names that look like fields in the source but that the compiler does not know, such as those
    /// in a branch of `#if` that is not taken.
    pub fn unconfirmed(&self) -> &[String] {
        &self.unconfirmed
    }

    /// Whether the fields fill the struct, leaving only gaps that alignment explains.
    ///
    /// They do not in a union, nor where a macro declares a field.
    pub fn is_complete(&self) -> bool {
        let mut end = 0_usize;
        for field in &self.fields {
            if field.offset < end || field.offset - end >= field.align {
                return false;
            }
            end = field.offset + field.size;
        }
        end.checked_next_multiple_of(self.align) == Some(self.size)
    }
}

impl DeviceField {
    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The distance in bytes from the start of the struct.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The type. A struct has a name that can be described in turn, or else is opaque.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }
}

impl Program {
    /// The fields of a struct of this program, named as in a [`DataType::Struct`].
    #[track_caller]
    pub fn describe_struct(&self, c_type: &str) -> Result<DeviceStruct> {
        let name = c_type.rsplit(' ').next().unwrap_or_default();
        let tokens: Vec<_> = self.0.origin.units().iter().map(|unit| tokens(unit.text())).collect();
        let mut seen = HashSet::new();
        let mut candidates: Vec<_> = tokens.iter().flat_map(|all| candidates(all, name)).collect();
        // One field may be declared in several branches of `#if`, so keep each different guess.
        candidates.retain(|candidate| seen.insert(candidate.clone()));

        let mut questions = vec![Question::about(c_type, &[])];
        questions.extend(candidates.iter().flat_map(|candidate| candidate.questions(c_type)));
        let answers = match is_type_name(c_type) {
            true => probe::ask(&self.0.core, &self.0.origin, &questions).at_caller()?,
            false => Vec::new(),
        };
        let whole = answers.first().and_then(|answer| probe::data_type(c_type, answer.as_ref()?));
        let Some((DataType::Struct { size, align, .. }, ..)) = whole else {
            let message = format!("the program's source defines no struct called `{c_type}`");
            return Err(Error::new(ErrorKind::Signature, message));
        };

        let mut rest = &answers[1..];
        let (mut fields, mut unconfirmed) = (Vec::new(), Vec::new());
        for candidate in &candidates {
            let own = rest.split_off(..candidate.questions(c_type).len()).unwrap_or_default();
            match candidate.confirm(own) {
                Some(field) => fields.push(field),
                None => unconfirmed.push(candidate.name.to_owned()),
            }
        }
        // Of several guesses at one field, the one that tells most is kept.
        fields.sort_by_key(|field| (field.offset, field.data_type.size().is_none()));
        let mut names = HashSet::new();
        fields.retain(|field| names.insert(field.name.clone()));
        unconfirmed.retain(|name| names.insert(name.clone()));
        Ok(DeviceStruct { size, align, fields, unconfirmed })
    }
}

/// What the source suggests of a field.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Candidate<'a> {
    name: &'a str,
    dimensions: usize,
    type_name: Option<String>,
}

impl Candidate<'_> {
    /// One question for the field and one for each `[0]` of it, then whether its type is as guessed.
    fn questions(&self, c_type: &str) -> Vec<Question> {
        let path = |depth| format!("{}{}", self.name, "[0]".repeat(depth));
        let levels = (0..=self.dimensions).map(|depth| member_question(c_type, &path(depth)));
        let element = member_type(c_type, &path(self.dimensions));
        levels.chain(self.type_name.iter().map(|name| Question::same(&element, name))).collect()
    }

    fn confirm(&self, answers: &[Answer]) -> Option<DeviceField> {
        let (levels, guess) = answers.split_at_checked(self.dimensions + 1)?;
        let name = self.type_name.as_deref().filter(|_| guess == [Some(vec![1])]);
        let read = |answer: &Answer| {
            let (data, align, further) = probe::data_type(name.unwrap_or(""), answer.as_ref()?)?;
            Some((data.size()?, data, align, *further.first()?))
        };
        let mut levels = levels.iter().rev().map(read);
        let (mut size, mut data_type, mut align, offset) = levels.next()??;
        if name.is_none() && matches!(data_type, DataType::Struct { .. }) {
            data_type = DataType::Opaque { name: format!("type of {}", self.name) };
        }
        for level in levels {
            let (outer_size, _, outer_align, _) = level?;
            data_type = DataType::Array(Box::new(data_type), outer_size.checked_div(size)?);
            (size, align) = (outer_size, outer_align);
        }
        Some(DeviceField { name: self.name.into(), offset, size, align, data_type })
    }
}

/// The words and signs of a unit, without comments, directives and attributes.
fn tokens(text: &[u8]) -> Vec<String> {
    let code: Vec<u8> = Code::new(text).map(|(_, byte)| byte).collect();
    let lines = code.split_inclusive(|&byte| byte == b'\n');
    let lines = lines.filter(|line| !line.trim_ascii_start().starts_with(b"#"));
    let all = lines.flat_map(|line| line.chunk_by(|&a, &b| scan::is_word(a) && scan::is_word(b)));
    let mut all = all.filter(|token| !token.trim_ascii().is_empty());
    let mut tokens = Vec::new();
    while let Some(token) = all.next() {
        if token != b"__attribute__" {
            tokens.push(String::from_utf8_lossy(token).into_owned());
            continue;
        }
        let mut depth = 0;
        all.find(|&token| {
            depth += i32::from(token == b"(") - i32::from(token == b")");
            depth <= 0
        });
    }
    tokens
}

/// A stretch of tokens that ends with `;`, split into what is outside its braces and inside them.
#[derive(Default)]
struct Declaration<'a> {
    outside: Vec<&'a str>,
    inside: &'a [String],
}

fn declarations(tokens: &[String]) -> Vec<Declaration<'_>> {
    let (mut all, mut current) = (Vec::new(), Declaration::default());
    let (mut depth, mut opened) = (0_usize, 0);
    for (index, token) in tokens.iter().enumerate() {
        match (token.as_str(), depth) {
            ("{", 0) => (depth, opened) = (1, index + 1),
            ("{", _) => depth += 1,
            // A function's body ends its declaration.
            ("}", 1) if current.outside.last() == Some(&")") => {
                (depth, current) = (0, Declaration::default());
            }
            ("}", 1) => {
                (depth, current.inside) = (0, &tokens[opened..index]);
                current.outside.push("}");
            }
            ("}", 2..) => depth -= 1,
            (";", 0) => all.push(std::mem::take(&mut current)),
            (token, 0) => current.outside.push(token),
            _ => {}
        }
    }
    all
}

/// The likely fields of the struct called `name`, found through typedefs.
fn candidates<'a>(tokens: &'a [String], name: &str) -> Vec<Candidate<'a>> {
    let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
    let mut all = declarations(tokens);
    // A struct that is defined inside another is declared for the whole program too.
    let nested: Vec<_> = all.iter().flat_map(|outer| declarations(outer.inside)).collect();
    all.extend(nested.into_iter().filter(|inner| !inner.inside.is_empty()));
    for (index, declaration) in all.iter().enumerate() {
        let declared = match &declaration.outside[..] {
            _ if !declaration.inside.is_empty() => &declaration.outside[..],
            ["typedef", .., last] => std::slice::from_ref(last),
            _ => &[],
        };
        for word in declared.iter().filter(|word| is_name(word)) {
            by_name.entry(word).or_default().push(index);
        }
    }
    let (mut pending, mut found) = (vec![name], Vec::new());
    while let Some(name) = pending.pop() {
        for declaration in by_name.remove(name).iter().flatten().map(|&index| &all[index]) {
            if declaration.inside.is_empty() {
                pending.extend(&declaration.outside);
            }
            found.extend(declarations(declaration.inside).iter().flat_map(members));
        }
    }
    found
}

fn is_name(word: &str) -> bool {
    is_identifier(word) && !["typedef", "struct", "union", "const", "volatile"].contains(&word)
}

/// The names that one declaration in a struct declares: `Point a, b[2];`.
fn members<'a>(declaration: &Declaration<'a>) -> Vec<Candidate<'a>> {
    let words = &declaration.outside;
    let start = words.iter().position(|word| !["const", "volatile"].contains(word)).unwrap_or(0);
    let type_name = match words[start..] {
        [tag @ ("struct" | "union"), name, _, ..] if is_name(name) => Some(format!("{tag} {name}")),
        [name, _, ..] if is_name(name) && name != "enum" => Some(name.to_owned()),
        _ => None,
    };
    let member = |declarator: &[&'a str]| {
        let brackets = declarator.iter().position(|word| *word == "[").unwrap_or(declarator.len());
        let name = *declarator[..brackets].last().filter(|name| is_name(name))?;
        let dimensions = declarator.iter().filter(|word| **word == "[").count();
        Some(Candidate { name, dimensions, type_name: type_name.clone() })
    };
    words.split(|word| *word == ",").filter_map(member).collect()
}
