//! Writes networks of `min` and `max` that select one rank from each of a block of windows.
//!
//! Neighbouring windows share most of their elements. So the elements that all windows of a block
//! have are sorted once. The block is then halved, and each half merges in what all of its own
//! windows have, until one window is left. After each merge, the elements that are too low or too
//! high to become the answer are forgotten. Equal steps are made once, and unused ones are left out.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

/// Layers, rows and columns.
type Cuboid = [Range<usize>; 3];

/// A value in the network, by the number of the step that makes it.
type Wire = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Input([usize; 3]),
    Min(Wire, Wire),
    Max(Wire, Wire),
}

/// What is known of the elements that some windows share.
#[derive(Clone, Default)]
struct Shared {
    region: Option<Cuboid>,
    /// Those that may still be the answer, in ascending order.
    candidates: Vec<Wire>,
    /// How many were forgotten for being too low.
    below: usize,
}

pub(super) struct Network {
    window: [usize; 3],
    rank: usize,
    steps: Vec<Step>,
    known: HashMap<Step, Wire>,
    /// The row and the column of each window in the block, with its answer.
    results: Vec<([usize; 2], Wire)>,
}

fn volume(cuboid: &Cuboid) -> usize {
    cuboid.iter().map(Range::len).product()
}

fn halves(cuboid: &Cuboid, axis: usize) -> [Cuboid; 2] {
    let middle = cuboid[axis].start + cuboid[axis].len() / 2;
    let mut halves = [cuboid.clone(), cuboid.clone()];
    (halves[0][axis].end, halves[1][axis].start) = (middle, middle);
    halves
}

/// The part of `outer` beside `inner`. They differ at one end of one axis.
fn beside(outer: &Cuboid, inner: &Cuboid) -> Cuboid {
    std::array::from_fn(|axis| match (&outer[axis], &inner[axis]) {
        (outer, inner) if outer.start < inner.start => outer.start..inner.start,
        (outer, inner) if inner.end < outer.end => inner.end..outer.end,
        (outer, _) => outer.clone(),
    })
}

impl Network {
    /// `rank` is below the number of the window's elements. `block` has rows and columns.
    pub(super) fn new(window: [usize; 3], rank: usize, [rows, columns]: [usize; 2]) -> Self {
        let (steps, known, results) = Default::default();
        let mut network = Self { window, rank, steps, known, results };
        network.select([0..1, 0..rows, 0..columns], Shared::default());
        network
    }

    /// `block` has the places at which its windows start.
    fn select(&mut self, block: Cuboid, mut shared: Shared) {
        let common: Cuboid =
            std::array::from_fn(|axis| block[axis].end - 1..block[axis].start + self.window[axis]);
        if volume(&common) > 0 {
            let new = shared.region.map_or(common.clone(), |old| beside(&common, &old));
            let new = self.sorted(&new);
            let merged = self.merged(&shared.candidates, &new);
            // Each element that is still to come can lift a candidate by one place.
            let to_come = self.window.iter().product::<usize>() - volume(&common);
            let place = self.rank - shared.below;
            let kept = place.saturating_sub(to_come)..merged.len().min(place + 1);
            let below = shared.below + kept.start;
            shared = Shared { region: Some(common), candidates: merged[kept].to_vec(), below };
        }
        if volume(&block) == 1 {
            self.results.push(([block[1].start, block[2].start], shared.candidates[0]));
            return;
        }
        // The first cut goes where the windows overlap least.
        let spread = |axis: usize| (block[axis].len() - 1) * self.window[3 - axis];
        for half in halves(&block, if spread(1) >= spread(2) { 1 } else { 2 }) {
            self.select(half, shared.clone());
        }
    }

    /// Rows are sorted first, because a block has more rows than columns that can share them.
    fn sorted(&mut self, region: &Cuboid) -> Vec<Wire> {
        let Some(axis) = [1, 2, 0].into_iter().find(|&axis| region[axis].len() > 1) else {
            return vec![self.step(Step::Input(region.clone().map(|range| range.start)))];
        };
        let [first, second] = halves(region, axis).map(|half| self.sorted(&half));
        self.merged(&first, &second)
    }

    /// Batcher's odd-even merge, for any two lengths.
    fn merged(&mut self, a: &[Wire], b: &[Wire]) -> Vec<Wire> {
        match (a, b) {
            ([], only) | (only, []) => return only.to_vec(),
            (&[a], &[b]) => return self.ordered(a, b).to_vec(),
            _ => {}
        }
        let [even, odd] = [0, 1].map(|first| {
            let [a, b] =
                [a, b].map(|all| Vec::from_iter(all.iter().copied().skip(first).step_by(2)));
            self.merged(&a, &b)
        });
        let mut merged = vec![even[0]];
        for place in 0..odd.len().max(even.len() - 1) {
            match (odd.get(place), even.get(place + 1)) {
                (Some(&odd), Some(&even)) => merged.extend(self.ordered(odd, even)),
                (odd, even) => merged.extend(odd.or(even)),
            }
        }
        merged
    }

    fn ordered(&mut self, a: Wire, b: Wire) -> [Wire; 2] {
        let (a, b) = (a.min(b), a.max(b));
        [self.step(Step::Min(a, b)), self.step(Step::Max(a, b))]
    }

    fn step(&mut self, step: Step) -> Wire {
        *self.known.entry(step).or_insert_with(|| {
            self.steps.push(step);
            self.steps.len() - 1
        })
    }

    /// The steps that a result needs, in order.
    fn needed(&self) -> impl Iterator<Item = (Wire, Step)> {
        let mut is_needed = vec![false; self.steps.len()];
        self.results.iter().for_each(|&(_, wire)| is_needed[wire] = true);
        for (wire, &step) in self.steps.iter().enumerate().rev() {
            if let (true, Step::Min(a, b) | Step::Max(a, b)) = (is_needed[wire], step) {
                (is_needed[a], is_needed[b]) = (true, true);
            }
        }
        self.steps.iter().copied().enumerate().filter(move |&(wire, _)| is_needed[wire])
    }

    /// The definition of `NETWORK`, as gpu_network.cl describes it.
    pub(super) fn source(&self) -> String {
        let mut text = String::from("#define NETWORK");
        for (wire, step) in self.needed() {
            let value = match step {
                Step::Input([layer, row, column]) => format!("INPUT({layer}, {row}, {column})"),
                Step::Min(a, b) => format!("LESSER(w{a}, w{b})"),
                Step::Max(a, b) => format!("GREATER(w{a}, w{b})"),
            };
            let _ = write!(text, " \\\n    const Wire w{wire} = {value};");
        }
        for ([row, column], wire) in &self.results {
            let _ = write!(text, " \\\n    results[{row}][{column}] = w{wire};");
        }
        text + "\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_selects(window: [usize; 3], rank: usize, block: [usize; 2], seed: u64) {
        let network = Network::new(window, rank, block);
        let key = |[layer, row, column]: [usize; 3]| {
            let place = (layer << 16 | row << 8 | column) as u64;
            fastrand::Rng::with_seed(seed << 32 | place).u8(..)
        };
        let mut values = vec![0; network.steps.len()];
        for (wire, step) in network.needed() {
            values[wire] = match step {
                Step::Input(place) => key(place),
                Step::Min(a, b) => values[a].min(values[b]),
                Step::Max(a, b) => values[a].max(values[b]),
            };
        }
        assert_eq!(network.results.len(), block[0] * block[1]);
        let [layers, rows, columns] = window;
        for &([row, column], wire) in &network.results {
            let place = |k| [k / columns / rows, row + k / columns % rows, column + k % columns];
            let mut keys: Vec<_> = (0..layers * rows * columns).map(|k| key(place(k))).collect();
            keys.sort_unstable();
            assert_eq!(values[wire], keys[rank], "rank {rank} of {window:?} in {block:?}");
        }
    }

    #[test]
    fn networks_select_what_sorting_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for seed in 0..500 {
            let window = [random.usize(1..4), random.usize(1..7), random.usize(1..7)];
            let rank = random.usize(..window.iter().product::<usize>());
            assert_selects(window, rank, [1 << random.u32(..3), 1 << random.u32(..3)], seed);
        }
    }

    #[test]
    fn neighbours_share_work() {
        let steps = |block| Network::new([1, 5, 5], 12, block).needed().count();
        assert!(steps([4, 2]) < 4 * steps([1, 1]));
    }
}
