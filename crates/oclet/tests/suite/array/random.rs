//! Seeded random expressions over random shapes, strides and types, against ndarray.

use fastrand::Rng;
use ndarray::{ArrayD, Axis, IxDyn, Slice, Zip};
use oclet::Queue;
use oclet::array::*;

use super::{is_simulator, on_each_path};

/// A type with the host's version of each operation. Floats stay whole and small, and so exact.
trait Sample: Real + PartialOrd + Magnitude<Output = Self> {
    fn of(number: i64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn modulo(self, other: Self) -> Self;
}

macro_rules! samples {
    ($add:ident $sub:ident $mul:ident: $($type:ty),*) => {$(
        impl Sample for $type {
            fn of(number: i64) -> Self { number as Self }
            fn plus(self, other: Self) -> Self { self.$add(other) }
            fn minus(self, other: Self) -> Self { self.$sub(other) }
            fn times(self, other: Self) -> Self { self.$mul(other) }
            fn modulo(self, other: Self) -> Self { self % other }
        }
    )*};
}

samples!(wrapping_add wrapping_sub wrapping_mul: u8, i16, i32, u64);
use std::ops::{Add, Mul, Sub};
samples!(add sub mul: f32, f64);

/// An expression, and its value on the host.
type Pair<T> = (Expr<'static, T>, ArrayD<T>);

struct Maker<'q, T: Sample> {
    queue: &'q Queue,
    random: Rng,
    most_elements: usize,
    /// Earlier results, which later ones may use again.
    made: Vec<Pair<T>>,
    /// The arrays that the expressions borrow.
    arrays: Vec<*mut Array<T>>,
}

impl<T: Sample> Maker<'_, T> {
    fn len(&mut self, others: usize) -> usize {
        let lens = [1, 2, 3, 4, 5, 8, 12, 16, 17, 33, 64, 70, 128, 257, 1024, 4099, 20_000];
        let fitting =
            lens.iter().take_while(|&&len| len == 1 || len * others <= self.most_elements);
        lens[self.random.usize(..fitting.count())]
    }

    fn shape(&mut self) -> Vec<usize> {
        let mut shape = Vec::new();
        for _ in 0..[0, 1, 1, 2, 2, 2, 3, 3, 4][self.random.usize(..9)] {
            shape.push(self.len(shape.iter().product()));
        }
        self.random.shuffle(&mut shape);
        shape
    }

    fn values(&mut self, shape: &[usize]) -> ArrayD<T> {
        ArrayD::from_shape_simple_fn(shape, || T::of(self.random.i64(-9..10)))
    }

    fn leaf(&mut self, shape: &[usize]) -> Pair<T> {
        let values = self.values(shape);
        let array = Box::into_raw(Box::new(Array::from_ndarray(self.queue, &values).unwrap()));
        self.arrays.push(array);
        // SAFETY: it is freed only when the maker is dropped, after the expressions' last use.
        (unsafe { &*array }.into_expr(), values)
    }

    /// A larger shape, and the slice of it that has this one.
    fn surround(&mut self, shape: &[usize]) -> (Vec<usize>, Vec<Slice>) {
        let mut one = |&len: &usize| {
            let step: isize = [1, 1, 1, 1, -1, 2, -3][self.random.usize(..7)];
            let [before, after] = [(); 2].map(|()| [0, 0, 1, 4][self.random.usize(..4)]);
            let end = before + (len - 1) * step.unsigned_abs() + 1;
            (end + after, Slice::new(before as isize, Some(end as isize), step))
        };
        shape.iter().map(&mut one).unzip()
    }

    /// Something of this shape, made by up to `depth` operations in a row.
    fn make(&mut self, shape: &[usize], depth: usize) -> Pair<T> {
        let fits = |pair: &&Pair<T>| pair.1.shape() == shape;
        if let Some(known) = self.made.iter().rfind(fits).filter(|_| self.random.u8(..4) == 0) {
            return known.clone();
        }
        let has_room = shape.iter().product::<usize>() <= self.most_elements;
        let (expr, values) = match self.random.u8(..10) {
            _ if depth == 0 || !has_room => self.leaf(shape),
            0..=3 => self.combine(shape, depth - 1),
            4..=6 => self.rearrange(shape, depth - 1),
            7 if !shape.is_empty() => self.along_axis(shape, depth - 1),
            _ => self.reduce(shape, depth - 1),
        };
        assert_eq!((expr.shape().unwrap(), values.shape()), (shape, shape));
        self.made.push((expr.clone(), values.clone()));
        (expr, values)
    }

    fn combine(&mut self, shape: &[usize], depth: usize) -> Pair<T> {
        let dropped = self.random.usize(..=shape.len()) * usize::from(self.random.bool());
        let shrink = |&len: &usize| if self.random.u8(..4) == 0 { 1 } else { len };
        let smaller: Vec<_> = shape[dropped..].iter().map(shrink).collect();
        let ((a, left), (b, right)) = (self.make(shape, depth), self.make(&smaller, depth));
        let scalar = T::of(self.random.i64(1..9));
        let (expr, function): (_, fn(T, T, T) -> T) = match self.random.u8(..5) {
            0 => (a + b, |a, b, _| a.plus(b)),
            1 => (b - a + scalar, |a, b, scalar| b.minus(a).plus(scalar)),
            2 => (a * b % T::of(11), |a, b, _| a.times(b).modulo(T::of(11))),
            3 => (a.maximum(b), |a, b, _| if a > b { a } else { b }),
            _ => (a.lt(&b).select(scalar, b), |a, b, scalar| if a < b { scalar } else { b }),
        };
        (expr, Zip::from(&left).and_broadcast(&right).map_collect(|&a, &b| function(a, b, scalar)))
    }

    fn rearrange(&mut self, shape: &[usize], depth: usize) -> Pair<T> {
        match self.random.u8(..5) {
            0 | 1 => {
                let (larger, slices) = self.surround(shape);
                let (expr, values) = self.make(&larger, depth);
                let part = values.slice_each_axis(|axis| slices[axis.axis.index()]).to_owned();
                (expr.slice(items(&slices)).unwrap(), part)
            }
            2 | 3 => {
                let mut order: Vec<_> = (0..shape.len()).collect();
                self.random.shuffle(&mut order);
                let mut before = shape.to_vec();
                order.iter().zip(shape).for_each(|(&axis, &len)| before[axis] = len);
                let (expr, values) = self.make(&before, depth);
                (expr.permute(&order).unwrap(), values.permuted_axes(order))
            }
            _ => {
                let mut before = [shape, &[1]].concat();
                self.random.shuffle(&mut before);
                let (expr, values) = self.make(&before, depth);
                (expr.reshape(shape).unwrap(), values.to_shape(shape).unwrap().into_owned())
            }
        }
    }

    fn along_axis(&mut self, shape: &[usize], depth: usize) -> Pair<T> {
        let axis = self.random.usize(..shape.len());
        let (expr, mut values) = self.make(shape, depth);
        if self.random.bool() {
            values.accumulate_axis_inplace(Axis(axis), |&before, own| *own = own.plus(before));
            return (expr.cumsum(axis) % T::of(11), values.mapv(|sum| sum.modulo(T::of(11))));
        }
        let (len, shift) = (shape[axis] as isize, self.random.isize(-40..40));
        let sources: Vec<_> =
            (0..len).map(|place| (place - shift).rem_euclid(len) as usize).collect();
        (expr.roll(axis, shift), values.select(Axis(axis), &sources))
    }

    fn reduce(&mut self, shape: &[usize], depth: usize) -> Pair<T> {
        let (mut whole, mut axes) = (shape.to_vec(), Vec::new());
        for _ in 0..self.random.usize(1..=2).min(6usize.saturating_sub(shape.len())) {
            let axis = self.random.usize(axes.last().map_or(0, |last| last + 1)..=whole.len());
            whole.insert(axis, self.len(whole.iter().product::<usize>().div_ceil(4)));
            axes.push(axis);
        }
        let (expr, values) = self.make(&whole, depth);
        let first_best = |line: &[T], wins: fn(&T, &T) -> bool| {
            (0..line.len())
                .fold(0, |best, place| if wins(&line[place], &line[best]) { place } else { best })
        };
        let (over, kind) = (expr.over(&axes), self.random.u8(..4));
        let expr = match kind {
            0 | 1 => over.sum() % T::of(11),
            2 => over.max(),
            _ => (over.argmin() % 11).cast(),
        };
        let kept = (0..whole.len()).filter(|axis| !axes.contains(axis));
        let order: Vec<_> = kept.chain(axes.iter().copied()).collect();
        let lines: Vec<_> = values.permuted_axes(order).iter().copied().collect();
        let results =
            lines.chunks(axes.iter().map(|&axis| whole[axis]).product()).map(|line| match kind {
                0 | 1 => line.iter().fold(T::of(0), |sum, &next| sum.plus(next)).modulo(T::of(11)),
                2 => line[first_best(line, T::gt)],
                _ => T::of(first_best(line, T::lt) as i64 % 11),
            });
        (expr, ArrayD::from_shape_vec(shape, results.collect()).unwrap())
    }
}

impl<T: Sample> Drop for Maker<'_, T> {
    fn drop(&mut self) {
        // SAFETY: each came from a box, and no expression is used after this.
        self.arrays.drain(..).for_each(|array| drop(unsafe { Box::from_raw(array) }));
    }
}

fn items(slices: &[Slice]) -> Vec<SliceItem> {
    slices
        .iter()
        .map(|slice| SliceItem::from(slice.start..slice.end.unwrap()).step(slice.step))
        .collect()
}

fn check<T: Sample>(queue: &Queue, seed: u64) {
    let most_elements = if is_simulator(queue) { 1_200 } else { 100_000 };
    let (random, made, arrays) = (Rng::with_seed(seed), Vec::new(), Vec::new());
    let mut maker = Maker::<T> { queue, random, most_elements, made, arrays };
    let shape = maker.shape();
    let depth = maker.random.usize(1..5);
    let (expr, wanted) = maker.make(&shape, depth);
    let same = |got: ArrayD<T>, wanted: &ArrayD<T>| {
        assert!(got == *wanted, "seed {seed}, {:?}:\n{got:?}\n{wanted:?}", expr.explain(queue));
    };
    match maker.random.u8(..4) {
        0 => same(expr.to_ndarray(queue).unwrap(), &wanted),
        1 => {
            let (other, other_wanted) = maker.made[maker.random.usize(..maker.made.len())].clone();
            let (first, second) = (expr.clone(), other).eval(queue).unwrap();
            same(first.to_ndarray(queue).unwrap(), &wanted);
            same(second.to_ndarray(queue).unwrap(), &other_wanted);
        }
        kind => {
            // Only the view's own elements may change.
            let (larger, slices) = maker.surround(&shape);
            let mut all = maker.values(&larger);
            let mut array = Array::from_ndarray(queue, &all).unwrap();
            let mut view = array.slice_mut(items(&slices)).unwrap();
            let part =
                Zip::from(all.slice_each_axis_mut(|axis| slices[axis.axis.index()])).and(&wanted);
            if kind == 2 {
                view.assign(queue, &expr).unwrap();
                part.for_each(|own, &new| *own = new);
            } else {
                view.update(queue, |old| old - &expr).unwrap();
                part.for_each(|own, &new| *own = own.minus(new));
            }
            same(array.to_ndarray(queue).unwrap(), &all.into_dimensionality::<IxDyn>().unwrap());
        }
    }
}

fn check_seed(queue: &Queue, seed: u64) {
    match seed % 6 {
        0 => check::<u8>(queue, seed),
        1 => check::<i16>(queue, seed),
        2 => check::<i32>(queue, seed),
        3 => check::<u64>(queue, seed),
        4 if queue.device().has_extension("cl_khr_fp64") => check::<f64>(queue, seed),
        _ => check::<f32>(queue, seed),
    }
}

#[test]
fn a_few_agree_with_ndarray() {
    let mut seeds = 0..;
    on_each_path(|queue| seeds.by_ref().take(9).for_each(|seed| check_seed(queue, seed)));
}

/// `OCLET_TEST_SEEDS=100..150` chooses the seeds, so that several processes can share them out.
#[test]
#[ignore = "builds thousands of programs"]
fn thousands_agree_with_ndarray() {
    let seeds = std::env::var("OCLET_TEST_SEEDS").unwrap_or("100..2100".to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    let mut paths = 0;
    on_each_path(|queue| {
        // Neighbouring seeds have different types, so each path takes runs of them.
        let own = seeds.clone().filter(|seed: &u64| seed / 6 % 2 == paths % 2);
        own.for_each(|seed| check_seed(queue, seed));
        paths += 1;
    });
}
