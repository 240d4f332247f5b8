//! Every kind of length, and so every strategy.

use oclet::DeviceClass;

use super::*;
use crate::common;

#[test]
fn a_sample_of_lengths_is_accurate() {
    let mut random = fastrand::Rng::with_seed(14);
    on_each_path(|queue| {
        // Nine lines leave the last work-group partly empty.
        check_complex::<f32>(queue, &[9, random.usize(1..=512)], &[1]);
        check_complex::<f64>(queue, &[9, random.usize(1..=512)], &[1]);
        check_real::<f32>(queue, &[9, 2 * random.usize(1..=256)], &[1]);
    });
}

#[test]
fn short_and_odd_real_lengths_are_accurate() {
    on_each_path(|queue| check_real::<f64>(queue, &[9, 7], &[1]));
}

#[test]
fn lengths_that_take_several_passes_are_accurate() {
    let queue = common::queue();
    if queue.device().class() == DeviceClass::Simulator {
        return common::skip("a faster device; with small limits, shorter lengths do the same");
    }
    check_complex::<f32>(&queue, &[2, 32_768], &[1]);
    check_complex::<f32>(&queue, &[2, 10_007], &[1]);
}

/// Each test takes every 16th length, so that they can build their programs side by side.
macro_rules! every_length {
    ($($name:ident)*) => {
        const PARTS: &[&str] = &[$(stringify!($name)),*];
        $(
            #[test]
            #[ignore = "builds about 100 programs on each path"]
            fn $name() {
                let part = PARTS.iter().position(|part| *part == stringify!($name));
                check_every_length(part.unwrap());
            }
        )*
    };
}

mod every_length_to_512 {
    use super::*;

    every_length!(a b c d e f g h i j k l m n o p);

    fn check_every_length(part: usize) {
        on_each_path(|queue| {
            // Staggering the lengths gives each part some of every kind, and of both precisions.
            for (round, first) in (1..=512).step_by(PARTS.len()).enumerate() {
                let shape = [9, first + (part + round) % PARTS.len()];
                if round % 2 == 0 {
                    check_complex::<f32>(queue, &shape, &[1]);
                    check_real::<f64>(queue, &shape, &[1]);
                } else {
                    check_complex::<f64>(queue, &shape, &[1]);
                    check_real::<f32>(queue, &shape, &[1]);
                }
            }
        });
    }
}

/// On a GPU with 48 KiB of local memory, an `f32` line fits outright up to 5,768 elements and in
/// halves up to 11,536. A padded one fits up to half of that, and `f64` halves each limit again. On
/// a CPU the limits are powers of two.
fn lengths_around_limits() -> impl Iterator<Item = usize> {
    let smooth = [2880, 2916, 4096, 5760, 5832, 8192, 11_520, 11_664, 16_384, 16_807];
    let primes = [1439, 1447, 2879, 2887, 4093, 4099, 5749, 5779, 8191, 8209];
    // The largest butterflies, a padded pass among others, and two passes against three.
    let mixed = [31 * 29 * 11, 37 * 1024, 37 * 41 * 43, 1 << 20, 3 << 20];
    smooth.into_iter().chain(primes).chain(mixed)
}

#[test]
#[ignore = "builds many large programs"]
fn f32_lengths_around_each_change_of_strategy_are_accurate() {
    on_each_path(|queue| {
        lengths_around_limits().for_each(|len| check_complex::<f32>(queue, &[2, len], &[1]));
    });
}

#[test]
#[ignore = "builds many large programs"]
fn f64_lengths_around_each_change_of_strategy_are_accurate() {
    on_each_path(|queue| {
        lengths_around_limits().for_each(|len| check_complex::<f64>(queue, &[2, len], &[1]));
    });
}

#[test]
#[ignore = "builds many large programs"]
fn long_real_lengths_are_accurate() {
    on_each_path(|queue| {
        for len in [2 * 11_520, 2 * 11_664, 2 * 5749, 2 * 8209, 19_683, 8209, 1 << 21] {
            check_real::<f32>(queue, &[2, len], &[1]);
        }
        check_real::<f64>(queue, &[2, 2 * 100_003], &[1]);
    });
}

#[test]
#[ignore = "needs 4 GB"]
fn sixteen_million_points_are_accurate() {
    let queue = common::queue();
    check_complex::<f32>(&queue, &[1 << 24], &[0]);
    check_complex::<f64>(&queue, &[1 << 24], &[0]);
}

#[test]
#[ignore = "needs 8 GB"]
fn a_prime_number_of_sixteen_million_points_is_accurate() {
    let queue = common::queue();
    check_complex::<f32>(&queue, &[16_777_259], &[0]);
    check_complex::<f64>(&queue, &[16_777_259], &[0]);
}

/// A pure tone has a known spectrum, so no reference has to hold this much.
#[test]
#[ignore = "needs a GPU with 80 GB"]
fn indices_of_64_bits_reach_every_element() {
    use oclet::array::*;
    let queue = common::queue();
    if queue.device().max_mem_alloc_size().unwrap() < 18 << 30 {
        return common::skip("buffers of 18 GiB");
    }
    for shape in [[(1 << 19) + 1, 4096], [1, 1 << 31], [2, 33_554_467]] {
        let [lines, len] = shape;
        let turns =
            (Expr::<u64>::index(shape, 1) * 12_345 % len as u64 * 3).cast::<f64>() / len as f64;
        let tone = Expr::from_polar(1.0, turns * std::f64::consts::TAU).cast::<Complex<f32>>();
        let spectrum = fft::fft(&queue, &tone.eval(&queue).unwrap(), &[1]).unwrap();
        let is_peak = Expr::<u64>::index(shape, 1).eq(3 * 12_345 % len as u64);
        let error =
            &spectrum - is_peak.select(Complex::new(len as f32, 0.0), Complex::new(0.0, 0.0));
        let energy = error.norm_sqr().cast::<f64>().sum().item(&queue).unwrap();
        let error = (energy / lines as f64).sqrt() / len as f64;
        assert!(error < 1e-6, "{shape:?} has an error of {error:e}");
        drop(spectrum);
        queue.context().pool().trim();
    }
}
