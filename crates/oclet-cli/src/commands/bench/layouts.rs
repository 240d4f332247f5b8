//! Array expressions on odd sizes, narrow types, short axes and views, each beside a copy.

use oclet::array::*;
use oclet::{Queue, Result};
use serde_json::json;

use super::noise::{Checked, measure, noise, noise_at};
use super::suite::{Case, Measured, Size};

/// A job on a matrix with these rows and columns.
type Job = fn(&Queue, usize, usize) -> Result<Measured>;

pub fn cases(size: Size) -> Vec<Case> {
    let bytes = size.pick(1 << 16, 1 << 26, 1 << 29);
    let mut cases = of_type::<f32>(bytes, &[3, 10, 32, 100, 0]);
    cases.extend(of_type::<u8>(bytes, &[3, 0]));
    cases.extend(of_type::<u16>(bytes, &[0]));
    cases
}

/// A length of 0 stands for a matrix that is nearly square, with odd sides.
fn of_type<T: Checked>(bytes: usize, short_sides: &[usize]) -> Vec<Case> {
    let len = bytes / size_of::<T>();
    let case = |name: &str, job: Job, [rows, columns]: [usize; 2]| {
        let name = format!("{name} {} {rows}x{columns}", std::any::type_name::<T>());
        Case::new(name, json!({ "shape": [rows, columns] }), move |queue| job(queue, rows, columns))
    };
    let mut cases = Vec::new();
    for &short in short_sides {
        let columns = if short == 0 { len.isqrt() | 1 } else { short };
        let tall = [(len / columns) | 1, columns];
        let jobs: [(&str, Job); 6] = [
            ("add_row", add_row::<T>),
            ("transpose", transpose::<T>),
            ("max_axis_0", max_axis::<T, 0>),
            ("max_axis_1", max_axis::<T, 1>),
            ("argmax_axis_1", argmax_of_rows::<T>),
            ("inner_part", inner_part::<T>),
        ];
        for (name, job) in jobs.into_iter().take(if short == 3 { 5 } else { 6 }) {
            cases.push(case(name, job, tall));
        }
        if short == 3 {
            cases.push(case("transpose", transpose::<T>, [columns, tall[0]]));
            cases.push(case("max_axis_0", max_axis::<T, 0>, [columns, tall[0]]));
        }
        if short == 0 {
            cases.push(case("flip", flip::<T>, tall));
            cases.push(case("roll", roll::<T>, tall));
            cases.push(case("difference", difference::<T>, [1, len - 1]));
            cases.push(case("max_axis_1", max_axis::<T, 1>, [1, len - 1]));
        }
        if size_of::<T>() == 4 && matches!(short, 0 | 10) {
            cases.push(case("cumsum_axis_0", cumsum::<0>, tall));
            cases.push(case("cumsum_axis_1", cumsum::<1>, tall));
        }
    }
    cases
}

/// Times an expression of one matrix of noise. `expected` gets its elements and a result's place.
fn on_matrix<T: Checked, U: Checked>(
    queue: &Queue,
    shape: [usize; 2],
    expr: impl for<'a> Fn(&'a Array<T>) -> Result<Expr<'a, U>>,
    expected: impl Fn(&dyn Fn(usize, usize) -> f64, usize) -> f64 + Sync,
) -> Result<Measured> {
    let x = noise::<T>(queue, 0, &shape)?;
    let at = |row, column| noise_at::<T>(0, row * shape[1] + column);
    measure(queue, x.len() * size_of::<T>(), || expr(&x)?.eval(queue), |place| expected(&at, place))
}

fn add_row<T: Checked>(queue: &Queue, rows: usize, columns: usize) -> Result<Measured> {
    on_matrix::<T, T>(
        queue,
        [rows, columns],
        |x| Ok(x + x.slice(s![0, ..])?),
        |at, place| at(place / columns, place % columns) + at(0, place % columns),
    )
}

fn transpose<T: Checked>(queue: &Queue, rows: usize, columns: usize) -> Result<Measured> {
    on_matrix::<T, T>(
        queue,
        [rows, columns],
        |x| Ok(x.t().into_expr()),
        |at, place| at(place % rows, place / rows),
    )
}

fn max_axis<T: Checked, const AXIS: usize>(
    queue: &Queue,
    rows: usize,
    columns: usize,
) -> Result<Measured> {
    on_matrix::<T, T>(
        queue,
        [rows, columns],
        |x| Ok(x.max_axis(AXIS)),
        |at, place| {
            let element = |k| if AXIS == 0 { at(k, place) } else { at(place, k) };
            (0..[rows, columns][AXIS]).map(element).fold(0.0, f64::max)
        },
    )
}

fn argmax_of_rows<T: Checked>(queue: &Queue, rows: usize, columns: usize) -> Result<Measured> {
    on_matrix::<T, u64>(
        queue,
        [rows, columns],
        |x| Ok(x.argmax_axis(1)),
        |at, row| {
            (0..columns).fold(0, |best, k| if at(row, k) > at(row, best) { k } else { best }) as f64
        },
    )
}

fn inner_part<T: Checked>(queue: &Queue, rows: usize, columns: usize) -> Result<Measured> {
    on_matrix::<T, T>(
        queue,
        [rows, columns],
        |x| Ok(x.slice(s![1.., 1..])?.into_expr()),
        |at, place| at(place / (columns - 1) + 1, place % (columns - 1) + 1),
    )
}

fn flip<T: Checked>(queue: &Queue, rows: usize, columns: usize) -> Result<Measured> {
    on_matrix::<T, T>(
        queue,
        [rows, columns],
        |x| Ok(x.flip(1)?.into_expr()),
        |at, place| at(place / columns, columns - 1 - place % columns),
    )
}

fn roll<T: Checked>(queue: &Queue, rows: usize, columns: usize) -> Result<Measured> {
    on_matrix::<T, T>(
        queue,
        [rows, columns],
        |x| Ok(x.roll(1, -1)),
        |at, place| at(place / columns, (place + 1) % columns),
    )
}

/// The distance between neighbours, one of which is at an odd offset.
fn difference<T: Checked>(queue: &Queue, rows: usize, columns: usize) -> Result<Measured> {
    fn expr<T: Checked>(x: &Array<T>) -> Result<Expr<'_, T>> {
        let (left, right) = (x.slice(s![.., ..-1])?, x.slice(s![.., 1..])?);
        Ok(left.maximum(right) - left.minimum(right))
    }
    on_matrix(queue, [rows, columns], expr::<T>, |at, place| {
        (at(0, place) - at(0, place + 1)).abs()
    })
}

fn cumsum<const AXIS: usize>(queue: &Queue, rows: usize, columns: usize) -> Result<Measured> {
    on_matrix::<f32, f32>(
        queue,
        [rows, columns],
        |x| Ok(x.cumsum(AXIS)),
        |at, place| {
            let (row, column) = (place / columns, place % columns);
            let element = |k| if AXIS == 0 { at(k, column) } else { at(row, k) };
            (0..=[row, column][AXIS]).map(element).sum()
        },
    )
}
