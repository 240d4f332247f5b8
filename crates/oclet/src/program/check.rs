//! Holds a Rust struct against the struct that the device's compiler sees.

use std::ptr;

use super::Program;
use super::probe::{self, Answer, Question};
use super::reflect::is_type_name;
use super::signature::DataType;
use super::source::is_identifier;
use crate::error::{Error, ErrorKind, Result, ResultExt};
use crate::sync::lock;
use crate::types::{Layout, StructLayout};

/// The outcome of one comparison, kept so that later launches need no probe.
pub(super) struct Verdict {
    layout: &'static StructLayout,
    c_type: String,
    mismatch: Option<String>,
}

/// A field, a field of a field, or the first element of an array.
struct Member {
    /// As in `offsetof`: `corners[0].x`.
    path: String,
    offset: usize,
    layout: Layout,
}

/// Asks for the type of a member of `c_type`, and then its offset.
pub(super) fn member_question(c_type: &str, path: &str) -> Question {
    Question::about(member_type(c_type, path), &[format!("__builtin_offsetof({c_type}, {path})")])
}

pub(super) fn member_type(c_type: &str, path: &str) -> String {
    format!("__typeof__((({c_type}*)0)->{path})")
}

impl Program {
    /// Checks that `layout` has the size of `c_type`, and its fields at the same offsets and types.
    #[track_caller]
    pub(crate) fn check_struct(&self, c_type: &str, layout: &'static StructLayout) -> Result<()> {
        let is_this = |known: &&Verdict| ptr::eq(known.layout, layout) && known.c_type == c_type;
        let known = lock(&self.0.verdicts).iter().find(is_this).map(|known| known.mismatch.clone());
        let mismatch = match known {
            Some(mismatch) => mismatch,
            None => {
                let mismatch = self.compare(c_type, layout).at_caller()?;
                let verdict = Verdict { layout, c_type: c_type.into(), mismatch: mismatch.clone() };
                lock(&self.0.verdicts).push(verdict);
                mismatch
            }
        };
        let Some(mismatch) = mismatch else { return Ok(()) };
        let name = layout.name();
        let message = format!("Rust's `{name}` does not match the device's `{c_type}`: {mismatch}");
        Err(Error::new(ErrorKind::Signature, message))
    }

    fn compare(&self, c_type: &str, layout: &'static StructLayout) -> Result<Option<String>> {
        let mut members = Vec::new();
        if let Err(name) = collect_fields(layout, "", 0, &mut members) {
            return Ok(Some(format!("`{name}` cannot be the name of a field in C")));
        }
        let unknown = || Ok(Some("the compiler does not know that type".into()));
        if !is_type_name(c_type) {
            return unknown();
        }
        let mut questions = vec![Question::about(c_type, &[])];
        questions.extend(members.iter().map(|member| member_question(c_type, &member.path)));
        let answers = probe::ask(&self.0.core, &self.0.origin, &questions)?;
        let whole = answers[0].as_ref().and_then(|answer| probe::data_type(c_type, answer));
        let Some(size) = whole.and_then(|(data, ..)| data.size()) else { return unknown() };

        // A wrong field explains a wrong size, so sizes come last, the innermost first.
        let pairs = || members.iter().zip(&answers[1..]);
        let wrong_size = || {
            let ours = layout.size();
            (size != ours).then(|| format!("it has {ours} bytes in Rust and {size} on the device"))
        };
        Ok(pairs()
            .find_map(|(member, answer)| member.mismatch(answer, false))
            .or_else(|| pairs().rev().find_map(|(member, answer)| member.mismatch(answer, true)))
            .or_else(wrong_size))
    }
}

/// Lists members, each before those inside it. Fails with a name that is no identifier.
fn collect_fields(
    layout: &StructLayout,
    prefix: &str,
    start: usize,
    members: &mut Vec<Member>,
) -> Result<(), &'static str> {
    for field in layout.fields().iter().filter(|field| !field.name().starts_with("_pad")) {
        let name = field.name().strip_prefix("r#").unwrap_or(field.name());
        if !is_identifier(name) {
            return Err(name);
        }
        let (mut path, mut layout) = (format!("{prefix}{name}"), *field.layout());
        let offset = start + field.offset();
        members.push(Member { path: path.clone(), offset, layout });
        while let Layout::Array(element, _) = layout {
            (path, layout) = (path + "[0]", *element);
            members.push(Member { path: path.clone(), offset, layout });
        }
        if let Layout::Struct(inner) = layout {
            collect_fields(inner, &(path + "."), offset, members)?;
        }
    }
    Ok(())
}

impl Member {
    fn mismatch(&self, answer: &Answer, with_size: bool) -> Option<String> {
        let Self { path, offset, layout } = self;
        let Some((data, _, &[c_offset])) = answer.as_ref().and_then(|a| probe::data_type("", a))
        else {
            return Some(format!(
                "field `{path}` is at offset {offset} in Rust, but the device's struct has none; \
                 the names of padding fields start with `_pad`"
            ));
        };
        let same_type = match (layout, &data) {
            (Layout::Scalar(ours), DataType::Scalar(theirs)) => ours == theirs,
            (Layout::Vector(ours, n), DataType::Vector(theirs, m)) => (ours, n) == (theirs, m),
            // The members inside tell an array of structs or of arrays from a struct.
            (Layout::Array(..), DataType::Array(..) | DataType::Struct { .. })
            | (Layout::Struct(_), DataType::Struct { .. }) => {
                !with_size || data.size() == Some(layout.size())
            }
            _ => false,
        };
        let theirs = match data {
            DataType::Struct { size, .. } => format!("a struct or array of {size} bytes"),
            data => format!("`{data}`"),
        };
        (!same_type || *offset != c_offset).then(|| {
            format!(
                "field `{path}` is `{layout}` at offset {offset} in Rust, \
                 but {theirs} at offset {c_offset} on the device"
            )
        })
    }
}
