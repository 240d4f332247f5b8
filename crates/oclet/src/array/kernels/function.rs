//! The meaning of each function for each type, in OpenCL C. None has undefined behaviour.

use crate::array::expr::{Function, Reducer};
use crate::engine::ElementType;

/// The word for a function in a kernel's name.
pub(super) fn name(function: Function) -> String {
    match function {
        Function::Quick(name) | Function::Slow(name) | Function::Test(name) => name.to_owned(),
        other => format!("{other:?}").to_lowercase(),
    }
}

pub(super) fn reducer_name(reducer: Reducer) -> &'static str {
    match reducer {
        Reducer::Fold(Function::Add) => "sum",
        Reducer::Fold(Function::Mul) => "product",
        Reducer::Fold(Function::Minimum) => "min",
        Reducer::Fold(Function::Maximum) => "max",
        Reducer::Fold(Function::Or) => "any",
        Reducer::Fold(_) => "all",
        Reducer::Deviations => "var",
        Reducer::ArgMin => "argmin",
        Reducer::ArgMax => "argmax",
    }
}

/// C for a function of `inputs`, which have no side effects. The last one has the type `from`, and
/// the result is to be converted to `to`.
pub(super) fn code(
    function: Function,
    from: ElementType,
    to: ElementType,
    inputs: &[String],
) -> String {
    use Function::*;
    let input = |place: usize| inputs.get(place).map_or("", String::as_str);
    let (a, b, c_type) = (input(0), input(1), to.c_name());
    // Signed overflow is undefined, so integers are worked on as unsigned ones.
    let word = if from.size() == 8 { "(ulong)" } else { "(uint)" };
    let (is_integer, is_signed) = (from.is_integer(), from.is_signed_integer());
    let arithmetic = |sign: &str| match is_integer {
        true => format!("{word}{a} {sign} {word}{b}"),
        false => format!("{a} {sign} {b}"),
    };
    let count = || format!("((uint){b} & {})", 8 * from.size() - 1);
    let or_nan = || if is_integer { String::new() } else { format!(" || {a} != {a}") };
    match function {
        Mul if from.is_complex() => format!("product_of_{c_type}({a}, {b})"),
        Div if from.is_complex() => format!("quotient_of_{c_type}({a}, {b})"),
        Eq if from.is_complex() => format!("{a}.x == {b}.x && {a}.y == {b}.y"),
        Ne if from.is_complex() => format!("{a}.x != {b}.x || {a}.y != {b}.y"),
        Add => arithmetic("+"),
        Sub => arithmetic("-"),
        Mul => arithmetic("*"),
        Div if is_signed => {
            format!("{b} == 0 ? 0 : {b} == -1 ? ({c_type})(0 - {word}{a}) : {a} / {b}")
        }
        Div if is_integer => format!("{b} == 0 ? 0 : {a} / {b}"),
        Div => format!("{a} / {b}"),
        Rem if is_signed => format!("{b} == 0 || {b} == -1 ? 0 : {a} % {b}"),
        Rem if is_integer => format!("{b} == 0 ? 0 : {a} % {b}"),
        Rem => format!("fmod({a}, {b})"),
        Neg if is_integer => format!("0 - {word}{a}"),
        Neg => format!("-{a}"),
        Abs if is_signed => format!("{a} < 0 ? 0 - {word}{a} : {word}{a}"),
        Abs if is_integer => a.to_owned(),
        Abs => format!("fabs({a})"),
        Signum if is_signed => format!("({a} > 0) - ({a} < 0)"),
        Signum if is_integer => format!("{a} != 0"),
        Signum => format!("{a} != {a} ? {a} : copysign(({c_type})1, {a})"),
        And => format!("{a} & {b}"),
        Or => format!("{a} | {b}"),
        Xor => format!("{a} ^ {b}"),
        Not if is_integer => format!("~{a}"),
        Not => format!("{a} ^ 1"),
        Shl => format!("{word}{a} << {}", count()),
        Shr => format!("{a} >> {}", count()),
        Eq => format!("{a} == {b}"),
        Ne => format!("{a} != {b}"),
        Lt => format!("{a} < {b}"),
        Le => format!("{a} <= {b}"),
        Maximum => format!("{a} > {b}{} ? {a} : {b}", or_nan()),
        Minimum => format!("{a} < {b}{} ? {a} : {b}", or_nan()),
        Select => format!("{a} ? {b} : {}", input(2)),
        Cast => cast(a, from, to),
        Re => format!("{a}.x"),
        Im if from.is_complex() => format!("{a}.y"),
        Im => "0".to_owned(),
        Complex => format!("({c_type})({a}, {b})"),
        Quick(name) | Slow(name) => format!("{name}({})", inputs.join(", ")),
        Test(name) => format!("{name}({a}) != 0"),
    }
}

fn cast(value: &str, from: ElementType, to: ElementType) -> String {
    use ElementType::{Bool, F16, F32, F64, I64};
    let (source, target) = (from.c_name(), to.c_name());
    match (from, to) {
        (_, Bool) => format!("{value} != 0"),
        (F16, _) => cast(&format!("float_of_half({value})"), F32, to),
        (F64, F16) => format!("half_of_double({value})"),
        // Any integer that a `float` rounds is far beyond the largest `f16`.
        (_, F16) => format!("half_of_float((float){value})"),
        _ if from.is_complex() => format!("convert_{target}({value})"),
        _ if to.is_complex() => {
            let part = to.real().c_name();
            format!("({target})(({part}){value}, ({part})0)")
        }
        (F32 | F64, _) if to.is_integer() => {
            let (least, greatest) = limits(to);
            let clamped = format!(
                "{value} != {value} ? 0 : {value} <= ({source}){least} ? {least} \
                 : {value} >= ({source}){greatest} ? {greatest} : ({target}){value}"
            );
            if to == I64 { format!("LONG_OF({value}, {clamped})") } else { clamped }
        }
        _ => value.to_owned(),
    }
}

/// C for the least and the greatest value.
fn limits(element: ElementType) -> (&'static str, &'static str) {
    match element {
        ElementType::I8 => ("CHAR_MIN", "CHAR_MAX"),
        ElementType::U8 => ("0", "UCHAR_MAX"),
        ElementType::I16 => ("SHRT_MIN", "SHRT_MAX"),
        ElementType::U16 => ("0", "USHRT_MAX"),
        ElementType::I32 => ("INT_MIN", "INT_MAX"),
        ElementType::U32 => ("0", "UINT_MAX"),
        ElementType::I64 => ("LONG_MIN", "LONG_MAX"),
        ElementType::U64 => ("0", "ULONG_MAX"),
        _ => ("-INFINITY", "INFINITY"),
    }
}

/// C for a scalar whose bytes are in the kernel's numbers, from `number` on.
pub(super) fn scalar(element: ElementType, number: u16) -> String {
    match element {
        ElementType::F32 => format!("as_float((uint)number{number})"),
        ElementType::F64 => format!("as_double(number{number})"),
        ElementType::ComplexF32 => format!("as_float2(number{number})"),
        ElementType::ComplexF64 => {
            format!("as_double2((ulong2)(number{number}, number{}))", number + 1)
        }
        _ => format!("(({})number{number})", element.c_name()),
    }
}

/// The line of totals.cl that defines the total of a step, for inputs of this type.
pub(super) fn total(step: usize, reducer: Reducer, element: ElementType) -> String {
    let (c_type, (least, greatest)) = (element.c_name(), limits(element));
    match reducer {
        Reducer::Fold(function) => {
            let identity = match function {
                Function::Mul | Function::And => "1",
                Function::Minimum => greatest,
                Function::Maximum => least,
                _ => "0",
            };
            let identity = cast(identity, ElementType::U8, element);
            let merged = code(function, element, element, &["a".to_owned(), "b".to_owned()]);
            format!("DEFINE_FOLD({step}, {c_type}, {identity}, {merged})")
        }
        Reducer::Deviations => format!("DEFINE_DEVIATIONS({step}, {c_type})"),
        Reducer::ArgMin => format!("DEFINE_SEARCH({step}, {c_type}, {greatest}, <)"),
        Reducer::ArgMax => format!("DEFINE_SEARCH({step}, {c_type}, {least}, >)"),
    }
}

/// The size and the alignment of such a total.
pub(super) fn total_size(
    reducer: Reducer,
    element: ElementType,
    index_size: usize,
    is_cpu: bool,
) -> (usize, usize) {
    let size = element.size();
    match reducer {
        Reducer::Fold(_) => (size, size),
        Reducer::Deviations => (if is_cpu { 5 * size } else { 4 * size }, size),
        Reducer::ArgMin | Reducer::ArgMax => (2 * size.max(index_size), size.max(index_size)),
    }
}
