//! The header of complex arithmetic, held against `num-complex`.

#![cfg(feature = "num-complex")]

use num_complex::{Complex, Complex32, Complex64};
use oclet::algo::{self, Operator, Snippet};
use oclet::{Element, Queue, Result};

use super::has_f64;
use crate::common::queue;

const INCLUDE: &str = "#include <oclet/complex.h>";

type Function = fn(Complex64, Complex64) -> Complex64;

const FUNCTIONS: [(&str, Function); 12] = [
    ("complex_mul(a, b)", |a, b| a * b),
    ("complex_div(a, b)", |a, b| a / b),
    ("complex_mul(a, b.x)", |a, b| a * b.re),
    ("complex_mul(a.x, b)", |a, b| a.re * b),
    ("complex_div(a, b.x)", |a, b| a / b.re),
    ("complex_div(a.x, b)", |a, b| a.re / b),
    ("complex_conj(a)", |a, _| a.conj()),
    ("complex_polar(complex_abs(a), complex_arg(a))", |a, _| a),
    ("complex_exp(b)", |_, b| b.re.exp() * Complex::new(b.im.cos(), b.im.sin())),
    ("complex_log(b)", |_, b| Complex::new(size(b).ln(), b.im.atan2(b.re))),
    ("complex_sqrt(a)", |a, _| {
        let half_angle = a.im.atan2(a.re) / 2.0;
        size(a).sqrt() * Complex::new(half_angle.cos(), half_angle.sin())
    }),
    ("complex_div(a * 1e30f, b * 1e30f)", |a, b| a / b),
];

fn size(z: Complex64) -> f64 {
    z.re.hypot(z.im)
}

fn check<R: Copy + Into<f64>>(queue: &Queue, real: fn(f32) -> R, tolerance: f64) -> Result<()>
where
    Complex<R>: Element,
{
    let mut random = fastrand::Rng::with_seed(11);
    let mut number = || [(); 2].map(|()| 8.0 * random.f32() - 4.0);
    let edges = [[0.0, 0.0], [-4.0, 0.0], [-4.0, -0.0], [0.0, 2.0], [1e-20, -1e-25]];
    let a: Vec<_> = edges.into_iter().chain((0..200).map(|_| number())).collect();
    let b: Vec<_> = a.iter().map(|_| number()).collect();
    let [a, b] = [a, b].map(|all| -> Vec<_> {
        all.into_iter().map(|[re, im]| Complex::new(real(re), real(im))).collect()
    });
    let statements = FUNCTIONS.iter().enumerate().map(|(k, (c, _))| format!("y.at[{k}] = {c};"));
    let (left, right) = (queue.upload(&a)?, queue.upload(&b)?);
    let mut results = queue.zeros::<[Complex<R>; FUNCTIONS.len()]>(a.len())?;
    let snippet = Snippet::new(statements.collect::<String>()).definitions(INCLUDE);
    let snippet = snippet.input("a", &left).input("b", &right).output("y", &mut results);
    // SAFETY: arithmetic on floats is defined for all values.
    unsafe { algo::map(queue, snippet) }?;

    let widen = |z: Complex<R>| Complex64::new(z.re.into(), z.im.into());
    for ((a, b), results) in a.into_iter().zip(b).zip(queue.download(&results)?) {
        for ((code, function), got) in FUNCTIONS.into_iter().zip(results) {
            let (a, b, got) = (widen(a), widen(b), widen(got));
            let wanted = function(a, b);
            let is_close = size(got - wanted) <= tolerance * size(wanted);
            assert!(is_close, "{code} of {a} and {b} is {got}, not {wanted}");
        }
    }
    Ok(())
}

#[test]
fn each_function_agrees_with_the_host_in_both_precisions() -> Result<()> {
    let queue = queue();
    check::<f32>(&queue, |x| x, 1e-5)?;
    if has_f64(&queue) { check::<f64>(&queue, f64::from, 1e-13) } else { Ok(()) }
}

#[test]
fn kernels_and_operators_can_include_it_and_a_plain_product_stays_by_lanes() -> Result<()> {
    oclet::kernels! {
        struct Kernels = source("#include <oclet/complex.h>
            kernel void both(global float2* z) {
                float2 a = z[0], b = z[1];
                z[0] = complex_mul(a, b);
                z[1] = a * b;
            }");
        // SAFETY: the one work-item uses two elements.
        #[unsafe(vouch(global = 1, z.len() == 2))]
        fn both(z: &mut [Complex32]);
    }
    let (queue, product) = (queue(), Complex32::new(-5.0, 10.0));
    let mut z = queue.upload(&[Complex32::new(1.0, 2.0), Complex32::new(3.0, 4.0)])?;
    // SAFETY: arithmetic on floats is defined for all values.
    let times = unsafe { Operator::new("complex_mul(a, b)", Complex32::ONE).definitions(INCLUDE) };
    assert_eq!(algo::reduce(&queue, &z, &times)?, product);
    Kernels::build(&queue)?.both(&mut z).launch(&queue)?;
    assert_eq!(queue.download(&z)?, [product, Complex32::new(3.0, 8.0)]);
    Ok(())
}
