//! Writes a pass for a CPU.

use super::source::{Macros, Source};
use super::tables::{self, root};
use super::{Limits, Pass, butterfly};
use crate::fft::factors::radix_choices;

/// The size of the vectors. Narrower units take them in two halves.
pub(super) const VECTOR_BYTES: usize = 32;

/// How many lines a work-item takes. Leaves only the `padded` lengths that suit that number.
pub(super) fn lanes(padded: &mut Vec<usize>, limits: &Limits) -> usize {
    let full = 2 * VECTOR_BYTES / limits.pair_bytes;
    if padded[0] > limits.easy_elements {
        return full / 2;
    }
    padded.retain(|&padded| padded <= limits.easy_elements);
    full
}

/// About how many instructions a transform with these radices takes.
fn cost(radices: &[usize], values: usize) -> f64 {
    let spills = |radix: usize| 0.5 * radix.saturating_sub(values) as f64;
    let of_stage = |&radix: &usize| butterfly::cost(radix) + 8.0 + spills(radix);
    radices.iter().map(of_stage).sum::<f64>() * radices.iter().product::<usize>() as f64
}

/// Adds the kernel to the source. `padded` lists the lengths that its transform may have.
pub(super) fn write(source: &mut Source, pass: &Pass, padded: &[usize]) {
    let choices = padded.iter().flat_map(|&padded| radix_choices(padded));
    let cost = |radices: &[usize]| cost(radices, pass.settings.values);
    let radices = choices.min_by(|a, b| cost(a).total_cmp(&cost(b))).expect("there is a length");
    let padded: usize = radices.iter().product();
    let reverse_digits = |n: usize| {
        let digit = |(place, n), &radix: &usize| (place * radix + n % radix, n / radix);
        radices.iter().rev().fold((0, n), digit).0
    };
    let reversed: Vec<usize> = (0..padded).map(reverse_digits).collect();

    source.add_butterflies(&radices);
    let mut span = 1;
    for (stage, &radix) in radices.iter().enumerate() {
        let twiddles = (0..span).flat_map(|k| (1..radix).map(move |r| root(k * r, span * radix)));
        let macros = Macros::default()
            .with("STAGE", stage)
            .with("RADIX", radix)
            .with("SPAN", span)
            .with("TWIDDLES_AT", source.tables.add(twiddles));
        source.add_template("cpu_stage.cl", include_str!("../kernels/cpu_stage.cl"), &macros);
        span *= radix;
    }

    if pass.pads() {
        let sorted = tables::filter(pass.len, padded);
        let mut filter = sorted.clone();
        reversed.iter().zip(sorted).for_each(|(&place, z)| filter[place] = z);
        source.add_bluestein_tables(pass.len, filter);
    }
    let calls = |transposed: bool| {
        (0..radices.len()).map(move |stage| format!("stage_{stage}(&call, data, {transposed}); "))
    };
    let reversed_at = source.tables.end_with_indices(&reversed);
    source.macros.set("REVERSED_AT", reversed_at);
    source.macros.set("PADDED", padded);
    source.macros.set("STAGES", calls(false).collect::<String>());
    source.macros.set("STAGES_BACKWARDS", calls(true).rev().collect::<String>());
    source.add("cpu.cl", include_str!("../kernels/cpu.cl"));
}
