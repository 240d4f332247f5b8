//! Writes the part of a kernel that comes from the expression: the macros that expression.cl lists.

use std::fmt::Write;

use super::form::{Action, Form, LOOP_AXIS, Layout, Role, Scope, Way};
use super::function;
use crate::array::expr::{Function, Reducer};
use crate::engine::ElementType;

/// The most operations that a kernel's name lists.
const MOST_NAMED: usize = 5;

/// The positions that a work-item computes at once: `rows` packets of `pack` neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Block {
    pub rows: usize,
    pub pack: usize,
    /// One bit for each axis along which the rows differ.
    pub row_axes: u16,
    pub pack_axis: usize,
}

/// Whether a value differs between the rows of a block, and within a packet.
#[derive(Clone, Copy, Default)]
struct Varies {
    by_row: bool,
    in_packet: bool,
}

pub(super) struct Source<'a> {
    form: &'a Form,
    block: Block,
    varies: Vec<Varies>,
}

impl<'a> Source<'a> {
    pub(super) fn new(form: &'a Form, block: Block) -> Self {
        let mut varies: Vec<Varies> = Vec::new();
        for (number, step) in form.steps.iter().enumerate() {
            let own = match step.action {
                Action::Load { access }
                | Action::Position { access, .. }
                | Action::Gather { access, .. } => {
                    let layout = form.layouts[form.accesses[access as usize].layout as usize];
                    Varies {
                        by_row: layout.varies(block.row_axes),
                        in_packet: layout.varies(1 << block.pack_axis),
                    }
                }
                _ => Varies::default(),
            };
            let inputs = form.inputs_of(number).iter().map(|&input| varies[input as usize]);
            let all = inputs.fold(own, |all, one| Varies {
                by_row: all.by_row || one.by_row,
                in_packet: all.in_packet || one.in_packet,
            });
            varies.push(if step.scope == Scope::Finish { Varies::default() } else { all });
        }
        Self { form, block, varies }
    }

    /// A name such as `array_mul_add_sum`, from the first few operations and the reductions.
    pub(super) fn kernel_name(&self, otherwise: &str) -> String {
        let mut words: Vec<String> = Vec::new();
        for step in &self.form.steps {
            let word = match step.action {
                Action::Total(reducer) | Action::Loop(reducer, _) => {
                    function::reducer_name(reducer).to_owned()
                }
                _ if words.len() >= MOST_NAMED || step.scope == Scope::Finish => continue,
                Action::Apply(Function::Cast) if step.element == ElementType::Bool => continue,
                Action::Apply(function) => function::name(function),
                Action::Gather { .. } => "take".to_owned(),
                Action::Snippet { call } => self.form.snippets[call as usize].name().to_owned(),
                _ => continue,
            };
            if !words.contains(&word) {
                words.push(word);
            }
        }
        let is_read = |role| matches!(role, Role::Read | Role::Reread);
        if words.is_empty() {
            let reads = self.form.accesses.iter().any(|access| is_read(access.role));
            words.push(if reads { otherwise } else { "fill" }.to_owned());
        }
        format!("array_{}", words.join("_"))
    }

    /// The fixed files and the generated macros that every kernel of an expression starts with.
    pub(super) fn text(&self, snippet_parameters: &[Parameter]) -> String {
        let Form { rank, has_long_indices, .. } = *self.form;
        let Block { rows, pack, pack_axis, .. } = self.block;
        let mut text = String::new();
        let mut define = |name: &str, value: &dyn std::fmt::Display| {
            let _ = writeln!(text, "#define {name} {value}");
        };
        define("RANK", &rank);
        define("ROWS", &rows);
        define("PACK", &pack);
        define("PACK_AXIS", &pack_axis);
        define("LONG_INDICES", &u8::from(has_long_indices));
        define(
            "HAS_DOUBLES",
            &u8::from(self.form.steps.iter().any(|step| step.element.is_double())),
        );
        define("AXIS_PARAMETERS", &declare(&self.axes()));
        define("AXIS_COUNTS", &format!("{{0{}}}", pass(&self.axes())));
        define("INPUT_PARAMETERS", &declare(&[&self.inputs(), snippet_parameters].concat()));
        define("OUTPUT_PARAMETERS", &declare(&self.arrays(&[Role::Write, Role::Result], "WRITES")));
        define("POINTERS", &lines(self.pointers()));
        for (number, layout) in self.form.layouts.iter().enumerate() {
            define(&format!("PLACE{number}(r, k)"), &self.place(number, *layout));
        }
        define("BODY(rows, pack)", &lines(self.statements(Scope::Body)));
        let mut text = [include_str!("functions.cl"), include_str!("expression.cl")]
            .iter()
            .fold(text, |text, file| text + "\n" + file);
        let reductions: Vec<_> =
            (0..self.form.steps.len()).filter_map(|step| self.total(step)).collect();
        if !reductions.is_empty() {
            text += &["\n", include_str!("totals.cl"), "\n", &reductions.join("\n"), "\n"].concat();
        }
        text
    }

    /// The macros that reduction.cl lists.
    pub(super) fn reduction_macros(&self) -> String {
        let totals: Vec<_> = self.form.totals().map(|(step, ..)| format!("X({step})")).collect();
        let result = self.form.accesses.iter().find(|access| access.role == Role::Result);
        format!(
            "#define TOTALS(X) {}\n#define RESULT_PLACE PLACE{}\n#define FINISH {}\n",
            totals.join(" "),
            result.map_or(0, |access| access.layout),
            lines(self.statements(Scope::Finish))
        )
    }

    /// The macro that transpose.cl lists.
    pub(super) fn staged_macro(&self) -> String {
        let staged =
            self.form.accesses.iter().enumerate().filter(|(_, access)| access.way == Way::Staged);
        let entries = staged.map(|(number, access)| {
            format!("X(array{number}, {}, PLACE{})", access.element.c_name(), access.layout)
        });
        format!("#define STAGED(X) {}\n", lines(entries))
    }

    /// The parameters with the number of blocks along each axis but the first.
    pub(super) fn axes(&self) -> Vec<Parameter> {
        (1..self.form.rank).map(|axis| Parameter::number(format!("axis{axis}_count"))).collect()
    }

    /// The parameters for what `Job::inputs` passes, up to the snippets' own.
    pub(super) fn inputs(&self) -> Vec<Parameter> {
        let strides = self.form.layouts.iter().enumerate().flat_map(|(number, layout)| {
            let given = (0..=LOOP_AXIS).filter(|axis| layout.given >> axis & 1 == 1);
            given.map(move |axis| Parameter::number(format!("stride{number}_{axis}")))
        });
        let numbers =
            (0..self.form.numbers).map(|number| Parameter::number(format!("number{number}")));
        strides.chain(self.arrays(&[Role::Read, Role::Gather], "READS")).chain(numbers).collect()
    }

    fn arrays(&self, roles: &[Role], direction: &str) -> Vec<Parameter> {
        let accesses = self.form.accesses.iter().enumerate();
        let wanted = accesses.filter(|(_, access)| roles.contains(&access.role));
        wanted.map(|(number, _)| Parameter::array(direction, &format!("array{number}"))).collect()
    }

    fn pointers(&self) -> impl Iterator<Item = String> {
        self.form.accesses.iter().enumerate().filter_map(|(number, access)| {
            let kind = match access.role {
                Role::Read | Role::Gather => "READER",
                Role::Write | Role::Result => "WRITER",
                Role::Reread | Role::Position => return None,
            };
            Some(format!("{kind}(array{number}, {})", access.element.c_name()))
        })
    }

    /// C for the place of element `k` of row `r`.
    fn place(&self, number: usize, layout: Layout) -> String {
        let term = |axis: usize| {
            let index = match axis {
                LOOP_AXIS => "turn".to_owned(),
                _ if axis == self.block.pack_axis => format!("(at[r][{axis}] + k)"),
                _ => format!("at[r][{axis}]"),
            };
            match layout.given >> axis & 1 {
                0 => index,
                _ => format!("{index} * (position_t)stride{number}_{axis}"),
            }
        };
        let terms: Vec<_> =
            (0..=LOOP_AXIS).filter(|axis| layout.varies(1 << axis)).map(term).collect();
        if terms.is_empty() { "0".to_owned() } else { format!("({})", terms.join(" + ")) }
    }

    fn total(&self, step: usize) -> Option<String> {
        let (Action::Total(reducer) | Action::Loop(reducer, _)) = self.form.steps[step].action
        else {
            return None;
        };
        let input = self.form.steps[self.form.inputs_of(step)[0] as usize];
        Some(function::total(step, reducer, input.element))
    }

    /// C for a step's value at element `k` of row `r`.
    fn value(&self, step: u16) -> String {
        let Varies { by_row, in_packet } = self.varies[step as usize];
        match self.form.steps[step as usize] {
            super::form::Step { action: Action::Scalar { number }, element, .. } => {
                function::scalar(element, number)
            }
            _ => format!(
                "t{step}[{}][{}]",
                if by_row { "r" } else { "0" },
                if in_packet { "k" } else { "0" }
            ),
        }
    }

    fn statements(&self, scope: Scope) -> Vec<String> {
        let steps = self.form.steps.iter().enumerate();
        let statements = steps.flat_map(|(number, step)| match step.action {
            Action::Total(reducer) if scope == Scope::Body => {
                vec![format!("ACCUMULATE({number}, rows, pack, {})", self.reduced(number, reducer))]
            }
            _ if step.scope == scope => self.statement(number),
            _ => Vec::new(),
        });
        statements.collect()
    }

    /// The element and its place, as a total takes them.
    fn reduced(&self, step: usize, reducer: Reducer) -> String {
        let value = |place: usize| self.value(self.form.inputs_of(step)[place]);
        match reducer {
            Reducer::ArgMin | Reducer::ArgMax => format!("{}, (position_t){}", value(0), value(1)),
            _ => format!("{}, 0", value(0)),
        }
    }

    fn statement(&self, number: usize) -> Vec<String> {
        let (step, sources) = (self.form.steps[number], self.form.inputs_of(number));
        let inputs: Vec<_> = sources.iter().map(|&input| self.value(input)).collect();
        let Varies { by_row, in_packet } = self.varies[number];
        let extent = format!(
            "{}, {}",
            if by_row { "rows" } else { "1" },
            if in_packet { "pack" } else { "1" }
        );
        let c_type = step.element.c_name();
        let assign = |value: &str| format!("STEP({c_type}, t{number}, {extent}, {value})");
        let statement = match step.action {
            Action::Scalar { .. } => return Vec::new(),
            Action::Load { access } => match self.array(access) {
                (array, place, Way::Singly) => assign(&format!("{array}[{place}(r, k)]")),
                (array, _, Way::Staged) => assign(&format!("{array}_tile[spot[r]]")),
                (array, place, Way::Wide) => {
                    format!(
                        "LOAD_WIDE({c_type}, {}, t{number}, {extent}, {array}, {place})",
                        self.wide(step.element)
                    )
                }
            },
            Action::Position { access, number } => {
                assign(&format!("(long)number{number} + {}(r, k)", self.array(access).1))
            }
            Action::Gather { access, first_number } => {
                assign(&self.gather(access, first_number, &inputs))
            }
            Action::Apply(function) => {
                let from = self.form.steps[sources[sources.len() - 1] as usize].element;
                match function {
                    Function::Slow(name) if sources.len() == 1 && in_packet => {
                        let (input, is_periodic) =
                            (sources[0], matches!(name, "sin" | "cos" | "tan"));
                        format!(
                            "CALL({c_type}, t{number}, {extent}, {name}, t{input}, {is_periodic})"
                        )
                    }
                    _ => assign(&function::code(function, from, step.element, &inputs)),
                }
            }
            Action::Snippet { call } => {
                assign(&self.form.snippets[call as usize].call(call.into(), &inputs))
            }
            Action::Loop(reducer, len) => {
                let body = self.statements(Scope::Loop(len)).into_iter();
                let body = body.chain([format!(
                    "ADD_TURN({number}, {extent}, {})",
                    self.reduced(number, reducer)
                )]);
                let opening = format!("LOOP({number}, {extent}, number{len}) {{");
                let closing =
                    ["}".to_owned(), assign(&format!("result{number}(loop{number}[r][k])"))];
                return [opening]
                    .into_iter()
                    .chain(body.map(|line| format!("    {line}")))
                    .chain(closing)
                    .collect();
            }
            Action::Total(_) => assign(&format!("result{number}(complete.of{number})")),
            Action::Store { access } => match self.array(access) {
                (array, ..) if step.scope == Scope::Finish => {
                    format!("EACH(1, 1) {array}[result] = {};", inputs[0])
                }
                (array, place, Way::Wide) => {
                    format!(
                        "STORE_WIDE({c_type}, {}, rows, pack, {array}, {place}, {})",
                        self.wide(step.element),
                        inputs[0]
                    )
                }
                (array, place, _) => format!("STORE(rows, pack, {array}, {place}, {})", inputs[0]),
            },
            Action::Give => format!("EACH(1, 1) given = {};", inputs[0]),
        };
        vec![statement]
    }

    /// The pointer of an access, the macro for its places, and its way.
    fn array(&self, number: u16) -> (String, String, Way) {
        let access = self.form.accesses[number as usize];
        let pointer =
            if access.role == Role::Reread { self.form.accesses.len() - 1 } else { number.into() };
        (format!("array{pointer}"), format!("PLACE{}", access.layout), access.way)
    }

    /// The type that moves a whole packet.
    fn wide(&self, element: ElementType) -> &'static str {
        match self.block.pack * element.size() {
            2 => "ushort",
            4 => "uint",
            8 => "uint2",
            _ => "uint4",
        }
    }

    fn gather(&self, access: u16, first_number: u16, inputs: &[String]) -> String {
        let (array, place, _) = self.array(access);
        let (mut is_within, mut place) = ("true".to_owned(), format!("{place}(r, k)"));
        for (index, number) in inputs[1..].iter().zip((first_number..).step_by(2)) {
            is_within += &format!(" && (ulong){index} < number{number}");
            place += &format!(" + (position_t){index} * (position_t)number{}", number + 1);
        }
        format!("{} ? {array}[{place}] : {}", is_within.trim_start_matches("true && "), inputs[0])
    }
}

/// A kernel's parameter, as C to declare it and to pass it on. Each starts with a comma.
#[derive(Clone)]
pub(in crate::array) struct Parameter {
    pub declared: String,
    pub passed: String,
}

impl Parameter {
    pub(in crate::array) fn value(c_type: &str, name: String) -> Self {
        Self { declared: format!(", {c_type} {name}"), passed: format!(", {name}") }
    }

    pub(in crate::array) fn array(direction: &str, name: &str) -> Self {
        Self {
            declared: format!(" {direction}({name})"),
            passed: format!(", {name}_base, {name}_offset"),
        }
    }

    fn number(name: String) -> Self {
        Self::value("ulong", name)
    }
}

pub(super) fn declare(parameters: &[Parameter]) -> String {
    parameters.iter().map(|parameter| &*parameter.declared).collect()
}

pub(super) fn pass(parameters: &[Parameter]) -> String {
    parameters.iter().map(|parameter| &*parameter.passed).collect()
}

/// The body of a macro, with one statement on each line.
fn lines(statements: impl IntoIterator<Item = String>) -> String {
    statements
        .into_iter()
        .map(|statement| format!("\\\n    {statement} "))
        .collect::<String>()
        .trim_end()
        .to_owned()
}

/// Directives that end the macros which a text defines.
pub(in crate::array) fn undefine(text: &str) -> String {
    let directives = oclet_scan::scan(text.as_bytes()).directives;
    let name = |body: &str| {
        body.trim_start()
            .bytes()
            .take_while(|&byte| oclet_scan::is_word(byte))
            .map(char::from)
            .collect::<String>()
    };
    let defined = directives.iter().filter(|directive| directive.keyword == "define");
    defined.map(|directive| format!("#undef {}\n", name(&directive.body))).collect()
}

/// The text of `feed`, with its two macros.
pub(in crate::array) fn feed_source(form: &Form) -> String {
    let source =
        Source::new(form, Block { rows: 1, pack: 1, row_axes: 0, pack_axis: form.rank - 1 });
    let element = form.steps[form.steps.len() - 1].element.c_name();
    let text = format!("#define FED {element}\n{}\n{}", source.text(&[]), include_str!("feed.cl"));
    let parameters = [source.axes(), source.inputs()].concat();
    format!(
        "{text}{}#define FEED_PARAMETERS {}\n#define FEED_ARGUMENTS {}\n",
        undefine(&text),
        declare(&parameters),
        pass(&parameters)
    )
}
