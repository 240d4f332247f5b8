//! The filters with windows.
//!
//! On a GPU's paths most windows build a program of their own, so the quick tests use few, each with
//! every border. The large ones in `random` cover the rest.

mod bad_input;
mod limits;
mod linear;
mod order;
mod random;

use oclet::array::Array;
use oclet::filter::Border;
use oclet::{DeviceClass, Queue, Result};

use super::{Pixel, SciPy, borders, on_each_path, random};

/// Runs a test on each path, if there is SciPy.
fn with_scipy(mut test: impl FnMut(&mut Judge)) {
    if let Some(mut scipy) = SciPy::start() {
        on_each_path(|queue| test(&mut Judge { queue, scipy: &mut scipy, turn: 0 }));
    }
}

struct Judge<'a> {
    queue: &'a Queue,
    scipy: &'a mut SciPy,
    turn: usize,
}

impl Judge<'_> {
    /// Random elements, which SciPy knows by this name.
    fn random<T: Pixel>(&mut self, name: &str, shape: &[usize]) -> Array<T> {
        let array = random(self.queue, shape);
        self.scipy.set(self.queue, name, &array);
        array
    }

    fn is_simulator(&self) -> bool {
        self.queue.device().class() == DeviceClass::Simulator
    }

    /// A shape of several tiles, or one that a simulator gets through.
    fn pick<const N: usize>(&self, large: [usize; N], small: [usize; N]) -> [usize; N] {
        if self.is_simulator() { small } else { large }
    }

    /// Holds a filter against a call of `scipy.ndimage`, with each border. A simulator takes one
    /// border for each call, in turn.
    #[track_caller]
    fn agrees<T: Pixel>(
        &mut self,
        call: &str,
        tolerance: f64,
        filter: impl Fn(&Queue, Border<T>) -> Result<Array<T>>,
    ) {
        let call = call.strip_suffix(')').unwrap();
        let mut borders = borders();
        self.turn += 1;
        borders.rotate_right(self.turn % 5);
        for &(border, mode) in &borders[..if self.is_simulator() { 1 } else { 5 }] {
            let got = filter(self.queue, border).unwrap();
            self.scipy.assert_close(self.queue, &got, &format!("ndi.{call}, {mode})"), tolerance);
        }
    }
}
