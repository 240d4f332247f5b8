//! The filters, against SciPy itself.

mod scipy;
mod windows;

mod limits;
mod regions;
mod resample;
mod tomography;

use oclet::Queue;
use oclet::array::{Array, Evaluate, Indexing, Real};
use oclet::filter::Border;

use self::scipy::SciPy;
use crate::algo::on_each_path;

/// A number that the tests can hand to NumPy. Its values must be exact in an `f64`.
trait Pixel: Real {
    const DTYPE: &str;

    fn from_f64(value: f64) -> Self;
    fn to_f64(self) -> f64;
}

macro_rules! pixels {
    ($($type:ty: $dtype:literal),*) => {$(
        impl Pixel for $type {
            const DTYPE: &str = $dtype;

            fn from_f64(value: f64) -> Self {
                value as Self
            }

            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}

pixels!(i8: "i1", u8: "u1", i16: "i2", u16: "u2", i32: "i4", u32: "u4", i64: "i8", u64: "u8");
pixels!(f32: "f4", f64: "f8");

/// Seeded numbers between -100 and 100. An unsigned type gets their absolute values.
fn random<T: Pixel>(queue: &Queue, shape: &[usize]) -> Array<T> {
    let len = shape.iter().product();
    let mut random = fastrand::Rng::with_seed(len as u64);
    let least = if T::DTYPE.starts_with('u') { 0.0 } else { -100.0 };
    let values: Vec<T> =
        (0..len).map(|_| T::from_f64(least + (100.0 - least) * random.f64())).collect();
    Array::from_slice(queue, shape, &values).unwrap()
}

/// Each border, with the arguments that ask `scipy.ndimage`'s filters for it.
fn borders<T: Pixel>() -> [(Border<T>, &'static str); 5] {
    [
        (Border::Reflect, "mode='reflect'"),
        (Border::Mirror, "mode='mirror'"),
        (Border::Nearest, "mode='nearest'"),
        (Border::Wrap, "mode='wrap'"),
        (Border::Constant(T::from_f64(7.0)), "mode='constant', cval=7"),
    ]
}

#[test]
fn padding_has_the_borders_of_scipy() {
    let Some(mut scipy) = SciPy::start() else { return };
    on_each_path(|queue| {
        let x = random::<f32>(queue, &[3]);
        scipy.set(queue, "x", &x);
        for (border, mode) in borders() {
            // These weights pick the element that lies eight places back.
            let expected = format!("ndi.correlate1d(x, [1] + [0] * 16, {mode})");
            let padded = x.pad([(8, 0)], border).slice_axis(0, ..3).unwrap();
            scipy.assert_close(queue, &padded.eval(queue).unwrap(), &expected, 0.0);
        }
    });
}
