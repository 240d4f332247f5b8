//! Divides a length among passes.
//!
//! Costs are estimates of time, in copies of the data.

use std::collections::HashMap;

use crate::fft::factors::{LARGEST_PRIME, divisors, is_smooth, next_product, padded_lengths};
use crate::fft::pass::Limits;

/// The passes that transform one axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Route {
    /// One pass for each factor of the length.
    Direct(Vec<usize>),
    /// A convolution of a padded line: passes of the `outer` lengths, one that transforms lines of
    /// `middle` there and back, and the outer ones again.
    Bluestein { outer: Vec<usize>, middle: usize },
}

/// The lines of a pass that have as many neighbours as it could want.
const MANY: usize = usize::MAX;

/// The cheapest lengths found so far, with their cost.
type Split = Option<(f64, Vec<usize>)>;

struct Search<'l> {
    limits: &'l Limits,
    known: HashMap<usize, Split>,
}

impl Route {
    /// `neighbours` is the number of whole lines that lie side by side in memory.
    pub(super) fn choose(len: usize, neighbours: usize, limits: &Limits) -> Self {
        let mut search = Search { limits, known: HashMap::new() };
        let single = search.pass(len, neighbours).map(|cost| (cost, Self::Direct(vec![len])));
        let several = search.several(len).map(|(cost, lens)| (cost, Self::Direct(lens)));
        let padded = if is_smooth(len, LARGEST_PRIME) { None } else { search.padded(len) };
        let best = cheapest([single, several, padded].into_iter().flatten());
        best.expect("a smooth length can be split, and any other can be padded").1
    }

    pub(super) fn is_single_pass(&self) -> bool {
        matches!(self, Self::Direct(lens) if lens.len() == 1)
    }
}

fn cheapest<T>(choices: impl Iterator<Item = (f64, T)>) -> Option<(f64, T)> {
    choices.min_by(|a, b| a.0.total_cmp(&b.0))
}

impl Search<'_> {
    /// The cost of one pass, if its lines fit.
    fn pass(&self, len: usize, neighbours: usize) -> Option<f64> {
        let Limits { is_cpu, pair_bytes, elements, easy_elements, .. } = *self.limits;
        if len > elements {
            return None;
        }
        let (held, work) = match is_smooth(len, LARGEST_PRIME) {
            true => (len, 1.0),
            false => (padded_lengths(len).next().filter(|&padded| padded <= elements)?, 2.2),
        };
        // Of equal routes, the one with the most even lengths wins.
        let cost = work + 0.001 * (len as f64).log2().powi(2);
        if is_cpu {
            return Some(cost * if held > easy_elements { 1.7 } else { 1.0 });
        }
        let wanted = neighbours.min(128 / pair_bytes);
        let lines = wanted.min(1 << (elements / held).ilog2());
        let for_short_runs = match lines * pair_bytes {
            _ if lines == wanted => 0.0,
            64.. => 0.1,
            32.. => 0.8,
            _ => 2.5,
        };
        let for_large_groups = if held * lines > easy_elements { 0.15 } else { 0.0 };
        Some(cost + for_short_runs + for_large_groups)
    }

    /// The best two or more passes, the longest first.
    fn several(&mut self, len: usize) -> Split {
        let firsts = divisors(len).into_iter().filter(|&first| 1 < first && first < len);
        let with_first = |first: usize| {
            let own = self.pass(first, MANY)?;
            let (cost, mut lens) = self.parts(len / first)?;
            lens.insert(lens.partition_point(|&other| other > first), first);
            Some((own + cost, lens))
        };
        cheapest(firsts.filter_map(with_first))
    }

    /// The best passes for a factor of a longer line.
    fn parts(&mut self, len: usize) -> Split {
        if let Some(known) = self.known.get(&len) {
            return known.clone();
        }
        let single = self.pass(len, MANY).map(|cost| (cost, vec![len]));
        let best = cheapest(single.into_iter().chain(self.several(len)));
        self.known.insert(len, best.clone());
        best
    }

    /// The best convolution in several passes. Its lengths are few, so that programs are shared.
    fn padded(&mut self, len: usize) -> Option<(f64, Route)> {
        let mut choices = Vec::new();
        for odd in [1, 3, 5, 7, 9, 15, 25, 27] {
            let padded = odd * next_product((2 * len - 1).div_ceil(odd).max(32), &[2])?;
            let growth = padded as f64 / len as f64;
            let is_aligned = |&middle: &usize| middle.is_multiple_of(16) && middle < padded;
            for middle in divisors(padded).into_iter().filter(is_aligned) {
                let Some(own) = self.pass(middle, 1) else {
                    break;
                };
                let Some((cost, outer)) = self.parts(padded / middle) else { continue };
                // The middle pass transforms twice. The first and the last skip the padding.
                let cost = growth * (1.4 * own + 2.0 * cost - 0.5);
                choices.push((cost, Route::Bluestein { outer, middle }));
            }
        }
        cheapest(choices.into_iter())
    }
}
