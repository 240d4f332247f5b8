//! Array expressions.

use oclet::array::*;

use super::super::trial::{Checked, Trial, near};
use super::{Check, check};

pub const CHECKS: &[Check] = &[
    check("array.elementwise", elementwise),
    check("array.functions", functions),
    check("array.views", views),
    check("array.reductions", reductions),
];

fn elementwise(trial: &Trial) -> Checked {
    let columns = trial.shape[1];
    let (x, pixels) = trial.array::<u16>(1, &trial.shape, 200)?;
    let (y, line) = trial.array::<i32>(2, &[columns], 9)?;
    // Division by zero is defined to give 0.
    let quotient = |(at, &x): (usize, &u16)| (i32::from(x) - 100).checked_div(line[at % columns]);
    let wanted = pixels.iter().enumerate().map(|pixel| quotient(pixel).unwrap_or(0).max(-20));
    trial.gives("a broadcast quotient", ((x.cast::<i32>() - 100) / &y).maximum(-20), wanted)
}

fn functions(trial: &Trial) -> Checked {
    let (x, host) = trial.array::<f32>(3, &[trial.len], 250)?;
    let got = (x.sin() + (&x + 1.0).ln() + (&x / -64.0).exp() + x.sqrt()).to_vec(&trial.queue)?;
    let sum = |x: f64| x.sin() + (x + 1.0).ln() + (x / -64.0).exp() + x.sqrt();
    near("a sum of functions", &got, host.into_iter().map(|x| sum(x.into())), 1e-4)
}

fn views(trial: &Trial) -> Checked {
    let ([rows, columns], (x, host)) = (trial.shape, trial.array::<f32>(4, &trial.shape, 250)?);
    let turned = (0..host.len()).map(|at| host[at % rows * columns + at / rows]);
    trial.gives("a transpose", x.t(), turned)?;
    let stepped = host.chunks(columns).rev().flat_map(|row| row[1..].iter().step_by(3).copied());
    trial.gives("a strided view", x.slice(s![..;-1, 1..;3])?, stepped)
}

fn reductions(trial: &Trial) -> Checked {
    let (columns, (x, host)) = (trial.shape[1], trial.array::<f32>(5, &trial.shape, 16)?);
    let down = (0..columns).map(|column| host[column..].iter().step_by(columns).sum());
    trial.gives("the sums of columns", x.sum_axis(0), down)?;
    trial.gives(
        "the sums of rows",
        x.sum_axis(1),
        host.chunks(columns).map(|row| row.iter().sum()),
    )?;
    let mut sums = host.clone();
    (1..sums.len()).filter(|at| at % columns > 0).for_each(|at| sums[at] += sums[at - 1]);
    trial.gives("a running sum", x.cumsum(1), sums)
}
