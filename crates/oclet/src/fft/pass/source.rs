//! Puts the text of a pass's program together.

use std::fmt::Display;

use num_complex::Complex;

use super::tables::{self, Tables, root};
use super::{Form, Job, Pass, Twiddle, butterfly};
use crate::ProgramBuilder;

const FORMS: [(Form, &str); 6] = [
    (Form::Complex, "FORM_COMPLEX"),
    (Form::Real, "FORM_REAL"),
    (Form::Pairs, "FORM_PAIRS"),
    (Form::AlignedPairs, "FORM_ALIGNED_PAIRS"),
    (Form::Half, "FORM_HALF"),
    (Form::Folded, "FORM_FOLDED"),
];

/// Definitions for the preprocessor.
#[derive(Default)]
pub(super) struct Macros(Vec<(&'static str, String)>);

impl Macros {
    pub(super) fn set(&mut self, name: &'static str, value: impl Display) {
        self.0.push((name, value.to_string()));
    }

    pub(super) fn with(mut self, name: &'static str, value: impl Display) -> Self {
        self.set(name, value);
        self
    }

    fn definitions(&self) -> String {
        self.0.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect()
    }
}

/// A program that is being written, with its tables. The macros come before all its files.
pub(super) struct Source {
    pub macros: Macros,
    pub tables: Tables,
    files: Vec<(String, String)>,
}

impl Source {
    /// Starts with what the kernels for all devices share.
    pub(super) fn new(pass: &Pass, lanes: usize) -> Self {
        let tables = Tables::new(pass.is_double);
        let mut source = Self { macros: shared_macros(pass, lanes), tables, files: Vec::new() };
        if pass.is_whole() && [pass.source.form, pass.sink.form].contains(&Form::Folded) {
            let start = source.tables.add((0..pass.len).map(|k| root(k, 2 * pass.len)));
            source.macros.set("HALF_ROOTS_AT", start);
        }
        if pass.is_double {
            source.add("precision", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
        }
        source.add("numbers.cl", include_str!("../kernels/numbers.cl"));
        source.add("lines.cl", include_str!("../kernels/lines.cl"));
        source
    }

    pub(super) fn add(&mut self, name: &str, text: impl Into<String>) {
        self.files.push((format!("<{name}>"), text.into()));
    }

    /// Adds a file with macros that hold for it alone.
    pub(super) fn add_template(&mut self, name: &str, text: &str, macros: &Macros) {
        let undefine = macros.0.iter().map(|(name, _)| format!("#undef {name}\n"));
        let text = format!("{}{text}{}", macros.definitions(), undefine.collect::<String>());
        self.add(&format!("{name} {}", self.files.len()), text);
    }

    /// Equal radices must be adjacent.
    pub(super) fn add_butterflies(&mut self, radices: &[usize]) {
        let distinct = radices.chunk_by(|a, b| a == b).map(|equal| equal[0]);
        self.add("butterflies", distinct.map(butterfly::function).collect::<String>());
    }

    pub(super) fn add_bluestein_tables(&mut self, len: usize, filter: Vec<Complex<f64>>) {
        self.macros.set("CHIRP_AT", self.tables.add(tables::chirp(len)));
        self.macros.set("FILTER_AT", self.tables.add(filter));
    }

    /// Adds the text to the builder, and gives the words of the tables.
    pub(super) fn finish(self, builder: ProgramBuilder) -> (ProgramBuilder, Vec<u32>) {
        let builder = builder.source("<pass>", self.macros.definitions());
        let add = |builder: ProgramBuilder, (name, text)| builder.source(name, text);
        (self.files.into_iter().fold(builder, add), self.tables.words)
    }
}

fn shared_macros(pass: &Pass, lanes: usize) -> Macros {
    let scalar = if pass.is_double { "double" } else { "float" };
    let element = |form| match form {
        Form::Real | Form::Pairs | Form::AlignedPairs => "Scalar",
        Form::Complex | Form::Half | Form::Folded => "Pair",
    };
    let apply = |value: usize| format!("apply({value}) ");
    let mut macros = Macros::default()
        .with("SCALAR", scalar)
        .with("INDEX", if pass.is_wide { "long" } else { "int" })
        .with("SOURCE_TYPE", element(pass.source.form))
        .with("SINK_TYPE", element(pass.sink.form))
        .with("EACH_BATCH_AXIS(apply)", (0..pass.rank).map(apply).collect::<String>());
    for (form, name) in FORMS {
        macros.set(name, form as usize);
    }
    let mut sink_step = pass.step;
    if let Job::Gather(later) = &pass.job {
        let each: String = later.iter().rev().copied().map(apply).collect();
        macros.set("EACH_LATER_LEN(apply)", each);
        sink_step = 1;
    }
    let knows_length = !pass.source.chirps && !pass.sink.chirps && pass.job != Job::Unfold;
    for (name, value) in [
        ("IS_DOUBLE", pass.is_double.into()),
        ("LANES", lanes),
        ("TWICE_LANES", 2 * lanes),
        ("LEN", pass.len),
        ("WHOLE", pass.whole),
        // Otherwise the length of a whole line, before any padding, is an argument.
        ("KNOWS_LENGTH", knows_length.into()),
        ("CONVOLVES", pass.convolves().into()),
        ("RANK", pass.rank),
        ("HAS_INNER", pass.has_inner.into()),
        ("SOURCE", pass.source.form as usize),
        ("SOURCE_ACROSS", pass.source.is_across.into()),
        ("SOURCE_STEP", pass.step),
        ("SOURCE_IS_DENSE", pass.source.is_dense.into()),
        ("CHIRPS_SOURCE", pass.source.chirps.into()),
        ("TWIDDLES_SOURCE", (pass.twiddle == Twiddle::Source).into()),
        ("SINK", pass.sink.form as usize),
        ("SINK_ACROSS", pass.sink.is_across.into()),
        ("SINK_STEP", sink_step),
        ("SINK_IS_DENSE", pass.sink.is_dense.into()),
        ("CHIRPS_SINK", pass.sink.chirps.into()),
        ("TWIDDLES_SINK", (pass.twiddle == Twiddle::Sink).into()),
    ] {
        macros.set(name, value);
    }
    macros
}
