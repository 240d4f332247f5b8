//! Finds the centres of some clouds of points by k-means.

#![forbid(unsafe_code)]

use oclet::algo::Philox;
use oclet::array::*;
use oclet::{Device, Queue, Result};

const POINTS: usize = 200_000;
const DIMENSIONS: usize = 16;
const CLOUDS: usize = 12;

fn main() -> Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let mut random = Philox::new(7);
    let mut normal = |rows| Array::<f32>::random_normal(&queue, [rows, DIMENSIONS], &mut random);
    let truth = (&normal(CLOUDS)? * 3.0).eval(&queue)?;
    let cloud = Expr::<u32>::index([POINTS], 0) % CLOUDS as u32;
    let points = (truth.take(0, cloud) + &normal(POINTS)?).eval(&queue)?;

    // Each cloud starts from one of its points. The axes below are [point, centre, dimension].
    let mut centres = points.slice(s![..CLOUDS, ..])?.eval(&queue)?;
    let points = points.insert_axis(1)?;
    for round in 1..=50 {
        // Neither the differences nor the distances are ever stored.
        let nearest = (points - &centres).square().sum_axis(2).argmin_axis(1).eval(&queue)?;
        let is_member = nearest.slice(s![.., NewAxis, NewAxis])?.eq(Expr::index([CLOUDS, 1], 0));
        let members = is_member.count_axis(0).maximum(1).cast::<f32>();
        let moved = (is_member.select(points, 0.0).sum_axis(0) / members).eval(&queue)?;

        let change = (&moved - &centres).abs().max().item(&queue)?;
        println!("Round {round}: the centres moved by at most {change:.4}");
        centres = moved;
        if change == 0.0 {
            break;
        }
    }

    let error = (&centres - &truth).abs().max().item(&queue)?;
    println!("{}: the centres are within {error:.3} of the true ones", queue.device());
    assert!(error < 0.05, "a cloud was missed");
    Ok(())
}
