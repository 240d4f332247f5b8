//! Array expressions beside the same jobs as hand-fused ndarray loops, on all of the host's threads.

use ndarray::parallel::prelude::*;
use ndarray::{Array1, Array2, Array3, ArrayRef, Axis, Dimension, Zip};
use oclet::array::*;
use oclet::{Device, Queue, Result};

const SIDE: usize = 4096;
const LEN: usize = SIDE * SIDE;

/// Times both, and checks that they agree. The loop writes to an array that exists already.
fn compare<D: Dimension>(
    queue: &Queue,
    name: &str,
    expr: Expr<f32>,
    mut result: ndarray::Array<f32, D>,
    by_hand: impl Fn(&mut ndarray::Array<f32, D>),
) -> Result<()> {
    let time = |job: &mut dyn FnMut() -> Result<()>| {
        let start = std::time::Instant::now();
        job().map(|()| start.elapsed().as_secs_f64() * 1e3)
    };
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..11 {
        ours.push(time(&mut || expr.eval(queue).and_then(|_| queue.finish()))?);
        theirs.push(time(&mut || {
            by_hand(&mut result);
            Ok(())
        })?);
    }
    let is_near = |(got, wanted): (&f32, &f32)| (got - wanted).abs() <= 1e-3 * (1.0 + wanted.abs());
    assert!(expr.to_vec(queue)?.iter().zip(&result).all(is_near), "{name} is wrong");
    let [ours, theirs] = [ours, theirs].map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    });
    println!("{name:16}{ours:10.2}{theirs:12.2}{:8.2}", ours / theirs);
    Ok(())
}

fn upload<T: Value, D: Dimension>(queue: &Queue, array: &ArrayRef<T, D>) -> Result<Array<T>> {
    Array::from_slice(queue, array.shape(), array.as_slice().expect("it is row-major"))
}

fn matrix(rows: usize, columns: usize) -> Array2<f32> {
    Array2::from_shape_simple_fn((rows, columns), fastrand::f32)
}

/// The sum of `term(element, column)` in each column, with a block of rows for each task.
fn column_sums(x: &Array2<f32>, term: impl Fn(f32, usize) -> f32 + Sync) -> Array1<f32> {
    let blocks = x.axis_chunks_iter(Axis(0), x.nrows() / 64).into_par_iter().map(|block| {
        let mut sums = vec![0.0; x.ncols()];
        for row in block.as_slice().expect("it is row-major").chunks_exact(x.ncols()) {
            sums.iter_mut().zip(row).enumerate().for_each(|(k, (sum, &x))| *sum += term(x, k));
        }
        Array1::from(sums)
    });
    blocks.reduce(|| Array1::zeros(x.ncols()), |a, b| a + b)
}

fn elementwise(queue: &Queue) -> Result<()> {
    let raw = Array3::from_shape_simple_fn((LEN >> 20, 1024, 1024), || fastrand::u16(200..4200));
    let (dark, flat) = (matrix(1024, 1024), matrix(1024, 1024) + 5000.0);
    let (r, d, f) = (upload(queue, &raw)?, upload(queue, &dark)?, upload(queue, &flat)?);
    let expr = -((r.cast::<f32>() - &d) / (&f - &d)).maximum(1e-6).ln();
    compare(queue, "flat_field", expr, Array3::zeros(raw.dim()), |result| {
        Zip::from(result).and(&raw).and_broadcast(&dark).and_broadcast(&flat).par_for_each(
            |result, &raw, &dark, &flat| {
                *result = -((f32::from(raw) - dark) / (flat - dark)).max(1e-6).ln()
            },
        );
    })?;

    let [a, b, c, d] = [(); 4].map(|()| matrix(SIDE / 2, SIDE));
    let on_device = [&a, &b, &c, &d]
        .map(|array| upload(queue, array))
        .into_iter()
        .collect::<Result<Vec<_>>>()?;
    let expr = &on_device[0] * &on_device[1] + &on_device[2] * on_device[3].sin();
    compare(queue, "sine", expr, Array2::zeros(a.dim()), |result| {
        let all = Zip::from(result).and(&a).and(&b).and(&c).and(&d);
        all.par_for_each(|result, a, b, c, d| *result = a * b + c * d.sin());
    })
}

fn square(queue: &Queue) -> Result<()> {
    let x = matrix(SIDE, SIDE);
    let u = upload(queue, &x)?;
    let vertical = u.slice(s![..-2, 1..-1])? + u.slice(s![2.., 1..-1])?;
    let expr = vertical + u.slice(s![1..-1, ..-2])? + u.slice(s![1..-1, 2..])?
        - 4.0 * u.slice(s![1..-1, 1..-1])?;
    compare(queue, "stencil", expr, Array2::zeros((SIDE - 2, SIDE - 2)), |result| {
        Zip::indexed(result.rows_mut()).par_for_each(|row, result| {
            let part = |down: usize, right: usize| {
                x.slice(ndarray::s![row + down, right..right + SIDE - 2])
            };
            let all =
                Zip::from(result).and(part(0, 1)).and(part(2, 1)).and(part(1, 0)).and(part(1, 2));
            all.and(part(1, 1))
                .for_each(|result, a, b, c, d, own| *result = a + b + c + d - 4.0 * own);
        });
    })?;
    compare(queue, "transpose", u.t().into_expr(), Array2::zeros(x.dim()), |result| {
        let tiles = Zip::from(result.exact_chunks_mut((32, 32)));
        tiles.and(x.t().exact_chunks((32, 32))).par_for_each(|mut to, from| to.assign(&from));
    })?;
    compare(queue, "sum_axis_0", u.sum_axis(0), Array1::zeros(SIDE), |sums| {
        *sums = column_sums(&x, |x, _| x)
    })?;
    compare(queue, "sum_axis_1", u.sum_axis(1), Array1::zeros(SIDE), |sums| {
        Zip::from(sums).and(x.rows()).par_for_each(|sum, row| *sum = row.sum());
    })
}

fn tall(queue: &Queue) -> Result<()> {
    let x = matrix(LEN / 4, 3);
    let u = upload(queue, &x)?;
    compare(queue, "sum_narrow", u.sum_axis(0), Array1::zeros(3), |sums| {
        *sums = column_sums(&x, |x, _| x)
    })?;
    compare(
        queue,
        "row_norms",
        u.square().sum_axis(1).sqrt(),
        Array1::zeros(x.nrows()),
        |norms| {
            Zip::from(norms)
                .and(x.rows())
                .par_for_each(|norm, row| *norm = row.fold(0.0, |sum, x| sum + x * x).sqrt());
        },
    )?;

    let x = matrix(LEN / 256, 256);
    let (u, rows) = (upload(queue, &x)?, x.nrows() as f32);
    compare(
        queue,
        "standardise",
        (&u - u.mean_axis(0)) / u.std_axis(0, 1.0),
        Array2::zeros(x.dim()),
        |result| {
            let mean = column_sums(&x, |x, _| x) / rows;
            let means = mean.as_slice().expect("it is contiguous");
            let spread = (column_sums(&x, |x, k| (x - means[k]).powi(2)) / (rows - 1.0)).sqrt();
            let all = Zip::from(result).and(&x).and_broadcast(&mean).and_broadcast(&spread);
            all.par_for_each(|result, x, mean, spread| *result = (x - mean) / spread);
        },
    )?;

    // Whole coordinates make the distances exact, so that both sides break ties alike.
    let [points, centres] = [LEN / 256, 64].map(|rows| (matrix(rows, 16) * 64.0).floor());
    let (p, c) = (upload(queue, &points)?, upload(queue, &centres)?);
    let expr = (p.insert_axis(1)? - &c).square().sum_axis(2).argmin_axis(1).cast();
    compare(queue, "nearest_centre", expr, Array1::zeros(points.nrows()), |labels| {
        Zip::from(labels).and(points.rows()).par_for_each(|label, point| {
            let distances = centres.rows().into_iter().map(|centre| {
                Zip::from(point).and(centre).fold(0.0, |sum, a, b| sum + (a - b) * (a - b))
            });
            *label = distances
                .enumerate()
                .min_by(|a, b| f32::total_cmp(&a.1, &b.1))
                .map_or(0, |best| best.0) as f32;
        });
    })
}

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    println!("{}\n{:16}{:>10}{:>12}{:>8}", queue.device(), "ms", "oclet", "ndarray", "ratio");
    elementwise(&queue)?;
    square(&queue)?;
    tall(&queue)
}
