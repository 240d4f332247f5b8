//! The transforms, against rustfft in double precision.
//!
//! Each length and layout builds programs of its own, so the quick tests are a sample, and the
//! large ones cover the rest.

mod bad_input;
mod convolution;
mod frequencies;
mod layouts;
mod lengths;
mod limits;
mod plans;
mod queues;
mod reference;

use oclet::array::{Array, Complex, Evaluate, Float, Value};
use oclet::{Queue, fft};

use self::reference::Host;

/// `f32` or `f64`, with the relative RMS error that its transforms may have.
trait Precision: Float + Into<f64> {
    const TOLERANCE: f64;

    fn nearest(value: f64) -> Self;

    fn runs_on(queue: &Queue) -> bool {
        let runs = size_of::<Self>() == 4 || queue.device().has_extension("cl_khr_fp64");
        if !runs {
            crate::common::skip("double precision");
        }
        runs
    }
}

impl Precision for f32 {
    const TOLERANCE: f64 = 1e-6;

    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Precision for f64 {
    const TOLERANCE: f64 = 2e-15;

    fn nearest(value: f64) -> Self {
        value
    }
}

/// A real or complex element.
trait Sample: Value {
    type Part: Precision;

    fn from_host(value: Complex<f64>) -> Self;
    fn to_host(self) -> Complex<f64>;
}

macro_rules! samples {
    ($($float:ty),*) => {$(
        impl Sample for $float {
            type Part = $float;

            fn from_host(value: Complex<f64>) -> Self {
                Self::nearest(value.re)
            }

            fn to_host(self) -> Complex<f64> {
                Complex::new(self.into(), 0.0)
            }
        }

        impl Sample for Complex<$float> {
            type Part = $float;

            fn from_host(value: Complex<f64>) -> Self {
                Complex::new(<$float>::nearest(value.re), <$float>::nearest(value.im))
            }

            fn to_host(self) -> Complex<f64> {
                Complex::new(self.re.into(), self.im.into())
            }
        }
    )*};
}

samples!(f32, f64);

/// Seeded values, on the device and on the host.
fn random<T: Sample>(queue: &Queue, shape: &[usize]) -> (Array<T>, Host) {
    let len = shape.iter().product();
    let mut random = fastrand::Rng::with_seed(len as u64);
    let mut part = || 2.0 * random.f64() - 1.0;
    let values: Vec<T> = (0..len).map(|_| T::from_host(Complex::new(part(), part()))).collect();
    (Array::from_slice(queue, shape, &values).unwrap(), host(shape, values))
}

fn host<T: Sample>(shape: &[usize], values: Vec<T>) -> Host {
    Host::from_shape_vec(shape, values.into_iter().map(T::to_host).collect()).unwrap()
}

fn download<T: Sample>(queue: &Queue, array: &Array<T>) -> Host {
    host(array.shape(), array.to_vec(queue).unwrap())
}

#[track_caller]
fn assert_close<T: Sample>(queue: &Queue, got: &Array<T>, expected: &Host) {
    assert_eq!(got.shape(), expected.shape());
    let energy = |values: &Host| values.iter().map(Complex::norm_sqr).sum::<f64>();
    let error = (energy(&(download(queue, got) - expected)) / energy(expected)).sqrt();
    println!("{got:?}: an error of {error:.2e}");
    assert!(error <= T::Part::TOLERANCE, "{got:?} has an error of {error:e}");
}

/// Checks `fft` and `ifft`.
fn check_complex<T: Precision>(queue: &Queue, shape: &[usize], axes: &[usize])
where
    Complex<T>: Sample,
{
    if T::runs_on(queue) {
        let (x, host) = random::<Complex<T>>(queue, shape);
        assert_close(queue, &fft::fft(queue, &x, axes).unwrap(), &reference::fft(&host, axes));
        assert_close(queue, &fft::ifft(queue, &x, axes).unwrap(), &reference::ifft(&host, axes));
    }
}

/// Checks `rfft`, and `irfft` of a spectrum that has the imaginary parts that it must ignore.
fn check_real<T: Precision + Sample>(queue: &Queue, shape: &[usize], axes: &[usize])
where
    Complex<T>: Sample,
{
    if T::runs_on(queue) {
        let (x, host) = random::<T>(queue, shape);
        let expected = reference::rfft(&host, axes);
        assert_close(queue, &fft::rfft(queue, &x, axes).unwrap(), &expected);

        let len = shape[axes[axes.len() - 1]];
        let (spectrum, host) = random::<Complex<T>>(queue, expected.shape());
        let signal = fft::irfft(queue, &spectrum, axes, len).unwrap();
        assert_close(queue, &signal, &reference::irfft(&host, axes, len));
    }
}

/// Runs the test on each path, unless `OCLET_ALGO_PATH` names one.
fn on_each_path(mut test: impl FnMut(&Queue)) {
    match std::env::var_os("OCLET_ALGO_PATH") {
        Some(_) => test(&crate::common::queue()),
        None => crate::algo::on_each_path(test),
    }
}
