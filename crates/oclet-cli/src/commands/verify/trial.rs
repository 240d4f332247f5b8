//! What a check works with: a queue, data, and comparisons with the host.

use std::fmt::Debug;

use oclet::array::{Array, Evaluate, IntoExpr, Value};
use oclet::{AsView, DeviceClass, Element, Queue};

pub enum Fault {
    /// A call gave an error.
    Refused(oclet::Error),
    /// A result differs from the host's.
    Wrong(String),
}

pub type Checked<T = ()> = Result<T, Fault>;

impl From<oclet::Error> for Fault {
    fn from(error: oclet::Error) -> Self {
        Self::Refused(error)
    }
}

pub struct Trial {
    pub queue: Queue,
    /// A prime number of elements that keeps every compute unit busy.
    pub len: usize,
    /// The shape of an image or a matrix, which is no whole number of tiles.
    pub shape: [usize; 2],
}

impl Trial {
    pub fn new(queue: Queue) -> Self {
        let (len, shape) = match queue.device().class() {
            DeviceClass::Simulator => (5003, [35, 67]),
            DeviceClass::Cpu => (300_007, [263, 521]),
            _ => (2_000_003, [773, 1031]),
        };
        Self { queue, len, shape }
    }

    /// An array of [`numbers`], and its elements.
    pub fn array<T: Value + From<u8>>(
        &self,
        seed: u64,
        shape: &[usize],
        bound: u8,
    ) -> Checked<(Array<T>, Vec<T>)> {
        let whole = numbers(seed, shape.iter().product(), bound.into());
        let host: Vec<_> = whole.into_iter().map(|number| T::from(number as u8)).collect();
        Ok((Array::from_slice(&self.queue, shape, &host)?, host))
    }

    /// Holds a buffer against the host's result.
    pub fn holds<T: Element + PartialEq + Debug>(
        &self,
        what: &str,
        got: &impl AsView<T>,
        wanted: impl IntoIterator<Item = T>,
    ) -> Checked {
        same(what, &self.queue.download(got)?, wanted)
    }

    /// Holds an array, a view or an expression against the host's result.
    pub fn gives<'a, T: Value>(
        &self,
        what: &str,
        got: impl IntoExpr<'a, T>,
        wanted: impl IntoIterator<Item = T>,
    ) -> Checked {
        same(what, &got.into_expr().to_vec(&self.queue)?, wanted)
    }
}

/// Whole numbers below `bound`, in no order. Small ones keep sums of floats exact.
pub fn numbers(seed: u64, len: usize, bound: u32) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| random.u32(..bound)).collect()
}

pub fn same<T: PartialEq + Debug>(
    what: &str,
    got: &[T],
    wanted: impl IntoIterator<Item = T>,
) -> Checked {
    compare(what, got, wanted, |got, wanted| got == wanted)
}

/// Like [`same`], within an absolute tolerance.
pub fn near<T: Copy + Into<f64>>(
    what: &str,
    got: &[T],
    wanted: impl IntoIterator<Item = f64>,
    tolerance: f64,
) -> Checked {
    let got: Vec<f64> = got.iter().map(|&number| number.into()).collect();
    compare(what, &got, wanted, |got, wanted| (got - wanted).abs() <= tolerance)
}

pub fn ensure(holds: bool, otherwise: &str) -> Checked {
    if holds { Ok(()) } else { Err(Fault::Wrong(otherwise.to_owned())) }
}

fn compare<T: Debug>(
    what: &str,
    got: &[T],
    wanted: impl IntoIterator<Item = T>,
    agree: impl Fn(&T, &T) -> bool,
) -> Checked {
    let (wanted, len): (Vec<_>, _) = (wanted.into_iter().collect(), got.len());
    ensure(len == wanted.len(), &format!("{what} has {len} elements, not {}", wanted.len()))?;
    let mut places = (0..len).filter(|&at| !agree(&got[at], &wanted[at]));
    let Some(at) = places.next() else { return Ok(()) };
    Err(Fault::Wrong(format!(
        "{what} differs in {} of {len} elements; element {at} is {:?}, not {:?}",
        1 + places.count(),
        got[at],
        wanted[at]
    )))
}
