//! The elementwise functions against Rust's own, corner cases included.

use oclet::Queue;
use oclet::array::*;

use super::{has_doubles, host, vector};
use crate::common;

/// Computes many expressions of one shape in a few kernels, since each costs a build.
fn all<'a, T: Value>(queue: &Queue, exprs: &[Expr<'a, T>]) -> Vec<Vec<T>> {
    let groups = exprs.chunks(12).flat_map(|group| {
        let len = group[0].shape().unwrap().iter().product::<usize>();
        let shape = [&[group.len()], group[0].shape().unwrap()].concat();
        let which = Expr::<u8>::index(shape, 0);
        let pick = |rest: Expr<'a, T>, (place, expr): (usize, &Expr<'a, T>)| {
            which.eq(place as u8).select(expr, rest)
        };
        let values = host(queue, group.iter().enumerate().fold(group[0].clone(), pick));
        values.chunks(len).map(<[T]>::to_vec).collect::<Vec<_>>()
    });
    groups.collect()
}

macro_rules! integers {
    ($($name:ident: $type:ty,)*) => {$(
        #[test]
        fn $name() {
            type T = $type;
            let queue = &common::queue();
            let values = [0, 1, 2, 7, 64, 100, T::MAX, T::MIN, !0, !6];
            let x = vector(queue, &values);
            let (a, b) = (x.slice(s![.., NewAxis]).unwrap(), &x);
            let unless_zero = |b: T, value: &dyn Fn() -> T| if b == 0 { 0 } else { value() };
            let cases: [(Expr<T>, &dyn Fn(T, T) -> T); 12] = [
                (a + b - 3, &|a, b| a.wrapping_add(b).wrapping_sub(3)),
                (-a * b, &|a, b| a.wrapping_neg().wrapping_mul(b)),
                (a / b, &|a, b| unless_zero(b, &|| a.wrapping_div(b))),
                (a % b, &|a, b| unless_zero(b, &|| a.wrapping_rem(b))),
                (a.div_euclid(b), &|a, b| unless_zero(b, &|| a.wrapping_div_euclid(b))),
                (a.rem_euclid(b), &|a, b| unless_zero(b, &|| a.wrapping_rem_euclid(b))),
                (a << b, &|a, b| a.wrapping_shl(b as u32)),
                (a >> b, &|a, b| a.wrapping_shr(b as u32)),
                ((a & b | 8) ^ !a, &|a, b| (a & b | 8) ^ !a),
                (a.clamp(b, 50), &|a, b| a.max(b).min(50)),
                (a.abs() + b.signum(), &|a, b| (a.abs_diff(0) as T).wrapping_add(b.cmp(&0) as T)),
                (a.pow(5) - b.pow(0), &|a, _| a.wrapping_pow(5).wrapping_sub(1)),
            ];
            let exprs: Vec<_> = cases.iter().map(|case| case.0.clone()).collect();
            for (number, (got, (_, function))) in all(queue, &exprs).iter().zip(&cases).enumerate() {
                let wanted: Vec<_> = values.iter().flat_map(|&a| values.map(|b| function(a, b))).collect();
                assert_eq!(*got, wanted, "case {number}");
            }
        }
    )*};
}

integers! {
    every_operation_on_i8_is_defined: i8,
    every_operation_on_u16_is_defined: u16,
    every_operation_on_i32_is_defined: i32,
    every_operation_on_i64_is_defined: i64,
    every_operation_on_u64_is_defined: u64,
}

macro_rules! floats {
    ($($name:ident: $type:ty,)*) => {$(
        #[test]
        fn $name() {
            type T = $type;
            let queue = &common::queue();
            if size_of::<T>() == 8 && !has_doubles(queue) {
                return;
            }
            let mut values = vec![0.0, -0.0, 0.5, -0.5, 0.3, 1.0, -1.0, 1.5, 2.5, -7.25, 1e-6, 20.0];
            values.extend([0.9, 3.0, T::INFINITY, T::NEG_INFINITY, T::NAN]);
            let x = vector::<T>(queue, &values);
            let mut cases: Vec<(&str, Expr<T>, fn(T) -> T)> = floats!(@same x:
                floor() ceil() trunc() round() round_ties_even() fract() abs() signum() sqrt() cbrt()
                recip() exp() exp2() exp_m1() ln() ln_1p() log2() log10() sin() cos() tan() asin()
                acos() atan() sinh() cosh() tanh() asinh() acosh() atanh() to_degrees() to_radians()
                powi(-3) powf(1.5) log(3.0) atan2(-2.0) hypot(2.0) copysign(-1.0) mul_add(3.0, 0.5)
                div_euclid(-2.0) rem_euclid(-2.0) midpoint(5.0) clamp(-0.4, 2.0));
            cases.extend(floats!(@tests x: is_nan is_infinite is_finite is_normal is_subnormal));
            cases.push(("sign", x.is_sign_positive().cast(), |x| x.is_sign_positive().into()));
            cases.push(("rem", &x % 2.0, |x| x % 2.0));
            cases.push(("maximum", x.maximum(T::NAN), |_| T::NAN));
            cases.push(("ne", x.ne(&x).cast(), |x| x.is_nan().into()));
            cases.push(("erf", x.erf() + x.erfc(), |x| if x.is_nan() { x } else { 1.0 }));
            let exprs: Vec<_> = cases.iter().map(|case| case.1.clone()).collect();
            for (got, (name, _, function)) in all(queue, &exprs).iter().zip(&cases) {
                for (&got, &x) in got.iter().zip(&values) {
                    let wanted = function(x);
                    let is_near = (got - wanted).abs() <= 40.0 * T::EPSILON * wanted.abs();
                    let is_same = got == wanted || got.is_nan() && wanted.is_nan();
                    assert!(is_same || is_near && wanted.is_finite(), "{name}({x}) = {got}, not {wanted}");
                }
            }
            assert!((host(queue, x.erf())[2] - 0.520_499_9).abs() < 1e-6);
        }
    )*};
    (@same $x:ident: $($name:ident($($argument:expr),*))*) => {
        vec![$((stringify!($name), $x.$name($($argument),*), |x| x.$name($($argument),*))),*]
    };
    (@tests $x:ident: $($name:ident)*) => {
        [$((stringify!($name), $x.$name().cast(), (|x: T| x.$name().into()) as fn(T) -> T)),*]
    };
}

floats! {
    functions_of_f32_are_those_of_rust: f32,
    functions_of_f64_are_those_of_rust: f64,
}

#[test]
fn a_large_angle_does_not_spoil_its_neighbours() {
    let queue = &common::queue();
    let angles: Vec<_> =
        (0..64).map(|k| if k % 16 == 5 { 1e3f32.powi(k / 16 + 1) } else { 1e-6 }).collect();
    for (got, angle) in host(queue, vector(queue, &angles).sin()).iter().zip(angles) {
        assert!((got / angle.sin() - 1.0).abs() < 1e-5, "sin({angle}) = {got}");
    }
}

#[test]
fn casts_are_those_of_as() {
    let queue = &common::queue();
    let floats = [0.9, -0.9, 200.7, -200.7, 3e9, -3e9, 1e30, f32::INFINITY, f32::NAN];
    let x = vector(queue, &floats);
    let wide = x.cast::<i64>();
    let casts =
        (x.cast::<u8>(), x.cast::<i32>(), x.cast::<u64>(), wide.cast::<i8>(), wide.cast::<f32>());
    let (bytes, ints, longs, wrapped, back) = casts.eval(queue).unwrap();
    assert_eq!(host(queue, &bytes), floats.map(|x| x as u8));
    assert_eq!(host(queue, &ints), floats.map(|x| x as i32));
    assert_eq!(host(queue, &longs), floats.map(|x| x as u64));
    assert_eq!(host(queue, &wrapped), floats.map(|x| x as i64 as i8));
    assert_eq!(host(queue, &back), floats.map(|x| x as i64 as f32));
}

/// Intel's CPU compiler can crash on this pair of casts when it vectorises a loop.
#[test]
fn floats_pass_through_long_and_back() {
    let queue = &common::queue();
    let floats = [0.9, -200.7, 3e9, 1e30, f32::NEG_INFINITY, f32::NAN];
    let x = Array::from_slice(queue, [2, 3], &floats).unwrap();
    let back = x.cast::<i64>().cast::<f32>();
    let [a, b, c, d, e, f] = floats.map(|x| x as i64 as f32);
    assert_eq!(host(queue, back.t()), [a, d, b, e, c, f]);
    assert_eq!(host(queue, back.max_axis(1)), [c, d]);
    assert_eq!(host(queue, back.sum_axis(0)), [a + d, b + e, c + f]);
    assert_eq!(host(queue, back.cumsum(0)), [a, b, c, a + d, b + e, c + f]);
    if has_doubles(queue) {
        let doubles = floats.map(f64::from);
        let back = host(queue, vector(queue, &doubles).cast::<i64>().cast::<f64>());
        assert_eq!(back, doubles.map(|x| x as i64 as f64));
    }
}

#[test]
#[cfg(feature = "half")]
fn halves_are_stored_on_any_device() {
    use half::f16;
    let queue = &common::queue();
    let floats = [0.0, -1.5, 0.1, 2049.0, 65504.0, 1e5, 1e-7, f32::NEG_INFINITY];
    let halves = vector(queue, &floats).cast::<f16>().eval(queue).unwrap();
    assert_eq!(host(queue, &halves), floats.map(f16::from_f32));
    let doubled = floats.map(|x| f16::from_f32(x).to_f32() * 2.0);
    assert_eq!(host(queue, halves.cast::<f32>() * 2.0), doubled);
}

#[test]
fn complex_arithmetic_is_not_lane_by_lane() {
    let queue = &common::queue();
    let c = Complex::<f32>::new;
    let (left, right) =
        ([c(1.0, 2.0), c(-3.0, 0.5), c(0.0, -1.0)], [c(3.0, -4.0), c(0.5, 7.0), c(2.0, 0.0)]);
    let (a, b) = (vector(queue, &left), vector(queue, &right));
    let norm = |z: Complex<f32>| z.re.hypot(z.im);
    let polar = |radius: f32, angle: f32| c(radius * angle.cos(), radius * angle.sin());
    type OnHost<'a> = &'a dyn Fn(Complex<f32>, Complex<f32>) -> Complex<f32>;
    let cases: [(Expr<_>, OnHost); 9] = [
        (&a * &b - c(1.0, 1.0), &|a, b| a * b - c(1.0, 1.0)),
        (&a / &b, &|a, b| a / b),
        (&a * 1e30 / (&b * 1e30), &|a, b| a / b),
        (a.conj() * b.re() / 2.0, &|a, b| a.conj() * b.re / 2.0),
        (b.im() * &a + a.re() / &b, &|a, b| a * b.im + c(a.re, 0.0) / b),
        (Expr::from_parts(a.abs(), b.norm_sqr()), &|a, b| c(norm(a), b.norm_sqr())),
        (a.exp(), &|a, _| polar(a.re.exp(), a.im)),
        (a.ln(), &|a, _| c(norm(a).ln(), a.im.atan2(a.re))),
        (a.eq(&a).select(Expr::from_polar(2.0, a.arg()), &b), &|a, _| a * 2.0 / norm(a)),
    ];
    let exprs: Vec<_> = cases.iter().map(|case| case.0.clone()).collect();
    for (number, (got, (_, function))) in all(queue, &exprs).iter().zip(&cases).enumerate() {
        for (place, &got) in got.iter().enumerate() {
            let wanted = function(left[place], right[place]);
            assert!(
                norm(got - wanted) <= 1e-5 * norm(wanted),
                "case {number}: {got:?}, not {wanted:?}"
            );
        }
    }
    let (mean, product) = (a.mean(), a.product()).eval(queue).unwrap();
    assert!(norm(mean.item(queue).unwrap() - c(-2.0 / 3.0, 0.5)) < 1e-6);
    assert_eq!(product.item(queue).unwrap(), left[0] * left[1] * left[2]);
}

#[test]
fn any_byte_but_zero_is_true() {
    let queue = &common::queue();
    let mask = Array::<bool>::from_buffer(queue.upload(&[0u8, 1, 2, 255]).unwrap(), [4]).unwrap();
    let other = vector(queue, &[true, true, true, false]);
    assert_eq!(host(queue, &mask), [false, true, true, true]);
    assert_eq!(
        host(queue, (&mask & &other).cast::<i32>() + (!&mask ^ true).cast::<i32>()),
        [0, 2, 2, 1]
    );
}

#[test]
fn scalars_go_on_either_side() {
    let queue = &common::queue();
    let x = vector(queue, &[1.0f32, 4.0]);
    assert_eq!(host(queue, (8.0 / &x - 1.0).abs() * (2.0 - x.t())), [7.0, -2.0]);
}
