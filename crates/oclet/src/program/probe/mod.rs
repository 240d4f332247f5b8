//! Asks the device's compiler about the user's types, so that nobody has to parse C.
//!
//! The program is built again with generated code after it. Each question is one line that computes
//! some constants, and each constant becomes the length of an array that a kernel's parameter points
//! to. The driver names that type, `char[9]*`, so nothing has to run. A question that does not
//! compile, such as the size of a struct that is never defined, is dropped and has no answer.

pub(super) mod outline;

use std::collections::HashMap;
use std::fmt::Write;

use super::Origin;
use super::build::{self, Compilation, link};
use super::cache::{Reader, Writer};
use super::diagnostic::{Severity, log};
use super::driver::{self, Attempt};
use super::handle::Raw;
use super::signature::DataType;
use super::source::{Branches, Unit, with_branch_marks};
use crate::context::ContextCore;
use crate::error::{Error, ErrorKind, Result};
use crate::sorting::sort_by_key;
use crate::types::Scalar;

const KERNEL: &str = "oclet_probe_";

/// Pointers of 8 bytes that fit the 256 bytes of arguments that every device takes.
const ANSWERS_PER_KERNEL: usize = 32;

const LANES: [u8; 6] = [1, 2, 3, 4, 8, 16];

/// Constant expressions about one type, in which `@` stands for it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Question {
    pub(super) subject: String,
    pub(super) values: Vec<String>,
}

/// The values of a question, or `None` if it did not compile.
pub(super) type Answer = Option<Vec<usize>>;

impl Question {
    /// What a type is, for [`data_type`], and then further values.
    pub(super) fn about(subject: impl Into<String>, further: &[String]) -> Self {
        let values = ["OCLET_CODE(@, )", "OCLET_CODE(@, [])", "sizeof(@)", "__alignof__(@)"];
        let values = values.map(String::from).into_iter().chain(further.iter().cloned());
        Self { subject: subject.into(), values: values.collect() }
    }

    /// Whether two types are the same, qualifiers aside.
    pub(super) fn same(subject: impl Into<String>, other: &str) -> Self {
        Self { subject: subject.into(), values: vec![format!("OCLET_SAME(@, {other})")] }
    }
}

/// Questions for one probe. The same code runs twice: to collect them, and to use their answers.
#[derive(Default)]
pub(super) struct Questions {
    asked: Vec<Question>,
    positions: HashMap<Question, usize>,
    pub(super) answers: Vec<Answer>,
}

impl Questions {
    /// Notes a question, and gives its answer if there is one yet.
    pub(super) fn ask(&mut self, question: Question) -> Option<&[usize]> {
        let position = *self.positions.entry(question.clone()).or_insert(self.asked.len());
        if position == self.asked.len() {
            self.asked.push(question);
        }
        self.answers.get(position)?.as_deref()
    }

    pub(super) fn asked(&self) -> &[Question] {
        &self.asked
    }
}

/// The numbers and vectors of OpenCL C. One more than its position is a type's code.
fn numeric_types() -> impl Iterator<Item = DataType> {
    let of = |scalar| {
        LANES.map(|n| if n == 1 { DataType::Scalar(scalar) } else { DataType::Vector(scalar, n) })
    };
    Scalar::ALL.iter().copied().flat_map(of)
}

/// Reads the answer to [`Question::about`]: the type, its alignment and the further values.
pub(super) fn data_type<'a>(
    name: &str,
    answer: &'a [usize],
) -> Option<(DataType, usize, &'a [usize])> {
    let (&[code, element_code, size, align], further) = answer.split_first_chunk()?;
    let decode = |code: usize| numeric_types().nth(code.checked_sub(1)?);
    let array = decode(element_code).and_then(|element| {
        Some(DataType::Array(Box::new(element.clone()), size / element.size()?))
    });
    let data =
        decode(code).or(array).unwrap_or(DataType::Struct { name: name.into(), size, align });
    Some((data, align, further))
}

/// Defines `OCLET_SAME`, `OCLET_IS_QUEUE` and `OCLET_CODE`, which is 0 for a type that is not numeric.
fn preamble(unit: &Unit) -> String {
    let mut text = String::new();
    // The user may have redefined even `float`.
    for data in numeric_types().filter(|data| unit.macros.contains(&data.to_string())) {
        let _ = writeln!(text, "#undef {data}");
    }
    text += include_str!("probe.cl");
    let (mut always, mut fp16, mut fp64) = (String::new(), String::new(), String::new());
    for (data, code) in numeric_types().zip(1..) {
        let sum = match data {
            DataType::Vector(Scalar::F16, _) => &mut fp16,
            DataType::Scalar(Scalar::F64) | DataType::Vector(Scalar::F64, _) => &mut fp64,
            _ => &mut always,
        };
        let _ = write!(sum, " + {code} * OCLET_SAME(T, {data} S)");
        // Other types that the host knows as this number.
        let _ = match data {
            DataType::Scalar(Scalar::I8) => write!(sum, " + {code} * OCLET_SAME(T, signed char S)"),
            DataType::Scalar(Scalar::U8) => {
                write!(sum, " + {code} * (OCLET_SAME(T, bool S) && sizeof(bool) == 1)")
            }
            DataType::Scalar(Scalar::I32 | Scalar::U32 | Scalar::F32) => {
                write!(sum, " + {code} * OCLET_ATOMIC(T, atomic_{data} S)")
            }
            _ => Ok(()),
        };
    }
    for (name, sum) in [("fp16", fp16), ("fp64", fp64)] {
        let _ = writeln!(
            text,
            "#ifdef cl_khr_{name}\n#pragma OPENCL EXTENSION cl_khr_{name} : enable\n\
             #define OCLET_{name}(T, S) {sum}\n#else\n#define OCLET_{name}(T, S)\n#endif"
        );
    }
    let _ =
        writeln!(text, "#define OCLET_CODE(T, S) (0{always} OCLET_fp16(T, S) OCLET_fp64(T, S))");
    text
}

/// One line for each question, blank unless it is still asked, and then the kernels.
fn body(questions: &[Question], asked: &[bool]) -> String {
    let (mut text, mut parameters) = (String::new(), Vec::new());
    for (index, question) in questions.iter().enumerate() {
        if asked[index] {
            let subject = format!("oclet_type_{index}");
            let _ = write!(text, "typedef {} {subject}; enum {{", question.subject);
            for (part, value) in question.values.iter().enumerate() {
                let name = format!("oclet_value_{index}_{part}");
                let _ = write!(text, " {name} = {},", value.replace('@', &subject));
                // An array cannot be empty.
                parameters.push(format!("__global char (*{name}_plus_one)[{name} + 1]"));
            }
            text += " };";
        }
        text += "\n";
    }
    for (index, parameters) in parameters.chunks(ANSWERS_PER_KERNEL).enumerate() {
        let _ = writeln!(text, "__kernel void {KERNEL}{index}({}) {{}}", parameters.join(", "));
    }
    text
}

/// The length in a type name such as `__global char [9]*`, less one.
fn read_value(type_name: &str) -> Option<usize> {
    let (_, rest) = type_name.split_once('[')?;
    rest.split_once(']')?.0.trim().parse::<usize>().ok()?.checked_sub(1)
}

fn read_answers(
    core: &ContextCore,
    probe: &Raw,
    questions: &[Question],
    asked: &[bool],
) -> Result<Vec<Answer>> {
    let mut kernels = driver::kernels(core, probe, |name| name.starts_with(KERNEL))?;
    sort_by_key(&mut kernels, |kernel| (kernel.symbol.len(), kernel.symbol.clone()));
    let mut types = kernels.iter().flat_map(|kernel| &kernel.parameters).map(|p| &p.type_name);
    let mut next = || {
        let name = types.next().map_or("", String::as_str);
        read_value(name).ok_or_else(|| {
            let message = format!("the driver names a pointer to an array '{name}'");
            Error::new(ErrorKind::Build, message)
        })
    };
    let answer = |(question, &asked): (&Question, &bool)| {
        asked.then(|| question.values.iter().map(|_| next()).collect()).transpose()
    };
    questions.iter().zip(asked).map(answer).collect()
}

/// Asks one unit. `build` makes an executable of a text and options.
fn ask_unit(
    core: &ContextCore,
    compilation: &Compilation,
    questions: &[Question],
    build: impl Fn(&Unit, &str) -> Result<(Raw, Attempt)>,
) -> Result<Vec<Answer>> {
    let mut asked = vec![true; questions.len()];
    let preamble = preamble(&compilation.unit);
    let slot = compilation.slot(core, &(preamble.clone() + &body(questions, &asked)));
    if let Some(answers) = slot.and_then(|(cache, key)| load(cache.load(key)?)) {
        return Ok(answers);
    }
    // The user has seen the warnings already.
    let options = compilation.options.split(' ').filter(|option| !option.starts_with("-W"));
    let options = options.chain(["-w"]).collect::<Vec<_>>().join(" ");
    let first_line = preamble.lines().count() + 1;
    let answers = loop {
        if !asked.contains(&true) {
            break vec![None; questions.len()];
        }
        let unit = compilation.unit.followed_by(&(preamble.clone() + &body(questions, &asked)));
        let (probe, attempt) = build(&unit, options.trim_start())?;
        let before = asked.clone();
        for entry in attempt.logs.iter().flat_map(|log| log::entries(log, &unit)) {
            let index = entry.place.and_then(|place| place.line.checked_sub(first_line));
            if let Some(asked) = index.and_then(|index| asked.get_mut(index)) {
                *asked &= entry.severity != Severity::Error;
            }
        }
        if asked == before {
            attempt.into_logs(&unit, "the probe of the program's types")?;
            break read_answers(core, &probe, questions, &asked)?;
        }
    };
    if let Some((cache, key)) = slot {
        let mut fields = Writer::default();
        fields.list(&answers, |fields, answer| {
            fields.list(answer.as_deref().unwrap_or(&[]), |fields, &n| fields.number(n as u64));
        });
        let label = format!("types of {}", compilation.unit.label);
        cache.store(key, [&label, &build::device_names(core)], &fields);
    }
    Ok(answers)
}

fn load(mut fields: Reader) -> Option<Vec<Answer>> {
    fields.list(|fields| {
        let values = fields.list(|fields| fields.number()?.try_into().ok())?;
        Some((!values.is_empty()).then_some(values))
    })
}

fn ask_source(
    core: &ContextCore,
    compilation: &Compilation,
    questions: &[Question],
) -> Result<Vec<Answer>> {
    ask_unit(core, compilation, questions, |unit, options| {
        let probe = driver::with_source(core, unit)?;
        let attempt = driver::build(core, &probe, &driver::with_signatures(core, options))?;
        Ok((probe, attempt))
    })
}

/// Like [`ask`], and in the same compilation learns which branches of `#if` are taken. If that
/// cannot be done, the questions are still answered.
pub(super) fn ask_with_branches(
    core: &ContextCore,
    origin: &Origin,
    questions: &[Question],
) -> Result<(Vec<Answer>, Option<Branches>)> {
    if let Origin::Source { probed, .. } = origin {
        let (unit, values) = with_branch_marks(&probed.unit);
        if values.is_empty() {
            return Ok((ask(core, origin, questions)?, Some(Branches::new(Vec::new()))));
        }
        let marked =
            Compilation { unit, options: probed.options.clone(), cache: probed.cache.clone() };
        let all = [questions, &[Question { subject: "int".into(), values }]].concat();
        match ask_source(core, &marked, &all) {
            Err(error) if error.kind() == ErrorKind::Build => {}
            answers => {
                let mut answers = answers?;
                let branches = answers.pop().flatten().map(Branches::new);
                return Ok((answers, branches));
            }
        }
    }
    Ok((ask(core, origin, questions)?, None))
}

/// Answers each question. A program without source has no answers, and a linked one has those on
/// which its objects do not disagree.
pub(super) fn ask(
    core: &ContextCore,
    origin: &Origin,
    questions: &[Question],
) -> Result<Vec<Answer>> {
    let mut all = Vec::new();
    match origin {
        _ if questions.is_empty() => {}
        Origin::Source { probed, .. } => return ask_source(core, probed, questions),
        Origin::Linked(parts) => {
            for (index, part) in parts.iter().enumerate() {
                let Some(compilation) = &part.compilation else { continue };
                all.push(ask_unit(core, compilation, questions, |unit, options| {
                    link::relink(core, parts, index, unit, options)
                })?);
            }
        }
        Origin::Foreign => {}
    }
    let agreed = |index: usize| {
        let mut given = all.iter().filter_map(|answers: &Vec<Answer>| answers[index].as_ref());
        given.next().filter(|first| given.all(|other| other == *first)).cloned()
    };
    Ok((0..questions.len()).map(agreed).collect())
}
