//! NumPy's transforms, made of rustfft's.

use ndarray::{ArrayD, Axis, Slice};
use oclet::array::Complex;
use rustfft::{FftDirection, FftPlanner};

pub type Host = ArrayD<Complex<f64>>;

fn transform(x: &Host, axes: &[usize], direction: FftDirection) -> Host {
    let mut x = x.to_owned();
    for &axis in axes {
        let plan = FftPlanner::new().plan_fft(x.shape()[axis], direction);
        for mut lane in x.lanes_mut(Axis(axis)) {
            let mut line = lane.to_vec();
            plan.process(&mut line);
            lane.assign(&ndarray::aview1(&line));
        }
    }
    x
}

pub fn fft(x: &Host, axes: &[usize]) -> Host {
    transform(x, axes, FftDirection::Forward)
}

pub fn ifft(x: &Host, axes: &[usize]) -> Host {
    let points: usize = axes.iter().map(|&axis| x.shape()[axis]).product();
    transform(x, axes, FftDirection::Inverse).mapv(|z| z / points as f64)
}

pub fn rfft(x: &Host, axes: &[usize]) -> Host {
    let last = axes[axes.len() - 1];
    fft(x, axes).slice_axis(Axis(last), Slice::from(..=x.shape()[last] / 2)).to_owned()
}

pub fn irfft(spectrum: &Host, axes: &[usize], len: usize) -> Host {
    let (&last, others) = axes.split_last().unwrap();
    let half = ifft(spectrum, others);
    let mirrored = half.slice_axis(Axis(last), Slice::from(1..len.div_ceil(2)).step_by(-1));
    let mirrored = mirrored.mapv(|z| z.conj());
    let whole = ndarray::concatenate(Axis(last), &[half.view(), mirrored.view()]).unwrap();
    ifft(&whole, &[last]).mapv(|z| z.re.into())
}
