//! The array expressions that `benchmarks/peer_arrays.py` times in other libraries.

use oclet::array::*;
use oclet::{NdRange, Program, Queue, Result};
use serde_json::json;

use super::noise::{measure, noise, noise_at};
use super::suite::{Case, Measured, Size};
use super::timing::Timing;

const SMALL_LEN: usize = 4096;

/// The launches in a burst, whose time is that of the host alone.
const BURST: usize = 1000;

const CENTRES: usize = 64;

pub fn cases(size: Size) -> Vec<Case> {
    let side = size.pick(128, 4096, 16384);
    let (len, frame) = (side * side, size.pick(32, 1024, 1024));
    let case = |name: &str, shape: Vec<usize>, run: fn(&Queue, &[usize]) -> Result<Measured>| {
        Case::new(name, json!({ "shape": shape }), move |queue| run(queue, &shape))
    };
    let small = |name: &str, times: usize, run: fn(&Queue, usize) -> Result<Measured>| {
        Case::new(name, json!({ "len": SMALL_LEN, "times": times }), move |queue| run(queue, times))
    };
    vec![
        case("flat_field", vec![len / (frame * frame), frame, frame], flat_field),
        case("sine", vec![len / 2], sine),
        case("stencil", vec![side, side], stencil),
        case("transpose", vec![side, side], transpose),
        case("sum_axis_0", vec![side, side], column_sums),
        case("sum_axis_1", vec![side, side], row_sums),
        case("sum_narrow", vec![len / 4, 3], column_sums),
        case("row_norms", vec![len / 4, 3], row_norms),
        case("standardise", vec![len / 256, 256], standardise),
        case("nearest_centre", vec![len / 256, 16, CENTRES], nearest_centre),
        small("small_expression", 1, small_expression),
        small("small_launch", 1, small_launch),
        small("burst_of_expressions", BURST, small_expression),
        small("burst_of_launches", BURST, small_launch),
    ]
}

fn at(seed: u32, place: usize) -> f64 {
    noise_at::<f32>(seed, place)
}

fn flat_field(queue: &Queue, shape: &[usize]) -> Result<Measured> {
    let raw = (&noise::<u16>(queue, 0, shape)? + 5000).eval(queue)?;
    let dark = noise::<f32>(queue, 1, &shape[1..])?;
    let flat = (&noise::<f32>(queue, 2, &shape[1..])? + 10_000.0).eval(queue)?;
    let job = || (-((raw.cast::<f32>() - &dark) / (&flat - &dark)).maximum(1e-6).ln()).eval(queue);
    measure(queue, 2 * raw.len() + 8 * dark.len(), job, |place| {
        let pixel = place % (shape[1] * shape[2]);
        -((at(0, place) + 5000.0 - at(1, pixel)) / (at(2, pixel) + 10_000.0 - at(1, pixel))).ln()
    })
}

fn sine(queue: &Queue, shape: &[usize]) -> Result<Measured> {
    let unit = |seed| (&noise::<f32>(queue, seed, shape)? / 4096.0).eval(queue);
    let (a, b, c, d) = (unit(0)?, unit(1)?, unit(2)?, unit(3)?);
    measure(
        queue,
        16 * a.len(),
        || (&a * &b + &c * d.sin()).eval(queue),
        |place| {
            let [a, b, c, d] = [0, 1, 2, 3].map(|seed| at(seed, place) / 4096.0);
            a * b + c * d.sin()
        },
    )
}

fn stencil(queue: &Queue, shape: &[usize]) -> Result<Measured> {
    let (u, width) = (noise::<f32>(queue, 0, shape)?, shape[1]);
    let job = || {
        let vertical = u.slice(s![..-2, 1..-1])? + u.slice(s![2.., 1..-1])?;
        let around = vertical + u.slice(s![1..-1, ..-2])? + u.slice(s![1..-1, 2..])?;
        (around - 4.0 * u.slice(s![1..-1, 1..-1])?).eval(queue)
    };
    measure(queue, 4 * u.len(), job, |place| {
        let centre = (place / (width - 2) + 1) * width + place % (width - 2) + 1;
        let around =
            [centre - width, centre + width, centre - 1, centre + 1].map(|place| at(0, place));
        around.iter().sum::<f64>() - 4.0 * at(0, centre)
    })
}

fn transpose(queue: &Queue, shape: &[usize]) -> Result<Measured> {
    let x = noise::<f32>(queue, 0, shape)?;
    measure(
        queue,
        4 * x.len(),
        || x.t().eval(queue),
        |place| at(0, place % shape[0] * shape[1] + place / shape[0]),
    )
}

fn column(shape: &[usize], column: usize) -> impl Iterator<Item = f64> {
    (0..shape[0]).map(move |row| at(0, row * shape[1] + column))
}

fn row(shape: &[usize], row: usize) -> impl Iterator<Item = f64> {
    (0..shape[1]).map(move |column| at(0, row * shape[1] + column))
}

fn column_sums(queue: &Queue, shape: &[usize]) -> Result<Measured> {
    let x = noise::<f32>(queue, 0, shape)?;
    measure(queue, 4 * x.len(), || x.sum_axis(0).eval(queue), |place| column(shape, place).sum())
}

fn row_sums(queue: &Queue, shape: &[usize]) -> Result<Measured> {
    let x = noise::<f32>(queue, 0, shape)?;
    measure(queue, 4 * x.len(), || x.sum_axis(1).eval(queue), |place| row(shape, place).sum())
}

fn row_norms(queue: &Queue, shape: &[usize]) -> Result<Measured> {
    let x = noise::<f32>(queue, 0, shape)?;
    let job = || (&x * &x).sum_axis(1).sqrt().eval(queue);
    measure(queue, 4 * x.len(), job, |place| row(shape, place).map(|x| x * x).sum::<f64>().sqrt())
}

fn standardise(queue: &Queue, shape: &[usize]) -> Result<Measured> {
    let (x, rows) = (noise::<f32>(queue, 0, shape)?, shape[0] as f64);
    let job = || ((&x - x.mean_axis(0)) / x.std_axis(0, 1.0)).eval(queue);
    // The array must be read twice.
    measure(queue, 8 * x.len(), job, |place| {
        let mean = column(shape, place % shape[1]).sum::<f64>() / rows;
        let squares: f64 = column(shape, place % shape[1]).map(|x| (x - mean).powi(2)).sum();
        (at(0, place) - mean) / (squares / (rows - 1.0)).sqrt()
    })
}

fn nearest_centre(queue: &Queue, shape: &[usize]) -> Result<Measured> {
    // With small coordinates the distances are exact, so that ties are ties on the host too.
    let coordinates =
        |seed, shape: &[usize]| noise::<u8>(queue, seed, shape)?.cast::<f32>().eval(queue);
    let (len, width) = (shape[0], shape[1]);
    let (points, centres) = (coordinates(0, &[len, 1, width])?, coordinates(1, &[CENTRES, width])?);
    let job = || (&points - &centres).square().sum_axis(2).argmin_axis(1).eval(queue);
    let measured = measure(queue, 0, job, |point| {
        let gap = |centre: usize, k: usize| {
            noise_at::<u8>(0, point * width + k) - noise_at::<u8>(1, centre * width + k)
        };
        let distance =
            |&centre: &usize| (0..width).map(|k| gap(centre, k).powi(2)).sum::<f64>() as u64;
        (0..CENTRES).min_by_key(distance).map_or(f64::NAN, |centre| centre as f64)
    })?;
    Ok(Measured { bytes: None, ..measured })
}

/// Times `a * b + c`, done `times` times by `job`, which leaves the last result in its `Array`.
fn small(
    queue: &Queue,
    times: usize,
    job: impl Fn([&Array<f32>; 3], &mut Array<f32>) -> Result<()>,
) -> Result<Measured> {
    let input = |seed| noise::<f32>(queue, seed, &[SMALL_LEN]);
    let (a, b, c, mut result) = (input(0)?, input(1)?, input(2)?, input(3)?);
    let timing = Timing::of(queue, || (0..times).try_for_each(|_| job([&a, &b, &c], &mut result)))?;
    let is_right =
        |(place, &got): (usize, &f32)| f64::from(got) == at(0, place) * at(1, place) + at(2, place);
    Ok(Measured {
        timing,
        bytes: None,
        verified: result.to_vec(queue)?.iter().enumerate().all(is_right),
    })
}

fn small_expression(queue: &Queue, times: usize) -> Result<Measured> {
    small(queue, times, |[a, b, c], result| (a * b + c).eval(queue).map(|new| *result = new))
}

fn small_launch(queue: &Queue, times: usize) -> Result<Measured> {
    let source =
        "kernel void plain(global const float* a, global const float* b, global const float* c,
                                    global float* result) {
        size_t i = get_global_id(0);
        result[i] = a[i] * b[i] + c[i];
    }";
    let kernel = Program::builder().source("plain.cl", source).build(queue)?.kernel("plain")?;
    let group = 1usize << kernel.work_group_size(queue.device())?.clamp(1, 256).ilog2();
    // SAFETY: there is one work-item for each element.
    small(queue, times, |[a, b, c], result| unsafe {
        kernel.args((a, b, c, result)).launch(queue, NdRange::new(SMALL_LEN).local(group))
    })
}
