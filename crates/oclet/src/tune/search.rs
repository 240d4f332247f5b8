//! Chooses which candidate to try next.
//!
//! After a few at random, it is the one whose score could be highest: the model's prediction plus a
//! share of its uncertainty. No candidate comes twice, and given time every one comes.

use std::collections::HashSet;
use std::time::Duration;

use super::model::{Model, Point};
use super::{Settings, Space};

/// A space with at most this many combinations of values is listed in full.
const MOST_LISTED: usize = 1 << 20;

/// The untried candidates that the model weighs at a time, besides the neighbours of the best.
const POOL: usize = 4096;

/// Draws in a row that may find nothing new before an unlisted space counts as used up.
const MOST_MISSES: usize = 1 << 18;

const RANDOM_TRIALS: usize = 12;

/// The model's cost grows with the square of its trials, so it learns from this many at most.
const MOST_MODELLED: usize = 400;

/// How many standard deviations of doubt count in a candidate's favour.
const OPTIMISM: f64 = 1.0;

pub(super) struct Search<'a> {
    space: &'a Space,
    random: fastrand::Rng,
    /// The numbers of the allowed combinations that have not been drawn, if the space is listed.
    undrawn: Option<Vec<usize>>,
    size: Option<usize>,
    /// All that are in the pool or have left it.
    seen: HashSet<Settings>,
    pool: Vec<(Settings, Point)>,
    model: Model,
    /// The outcomes, in the order of the proposals.
    times: Vec<Option<Duration>>,
    best: Option<Duration>,
}

impl<'a> Search<'a> {
    pub(super) fn new(space: &'a Space, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = space.lists().iter().try_fold(1usize, |n, list| n.checked_mul(list.len()));
        let undrawn = count.filter(|&count| count <= MOST_LISTED).map(|count| {
            let is_allowed = |&number: &usize| space.contains(&combination(space, number));
            let mut numbers: Vec<_> = (0..count).filter(is_allowed).collect();
            random.shuffle(&mut numbers);
            numbers
        });
        let size = undrawn.as_ref().map(Vec::len);
        let (seen, pool, model, times, best) = Default::default();
        Self { space, random, undrawn, size, seen, pool, model, times, best }
    }

    /// The number of candidates, unless there are too many to count.
    pub(super) fn size(&self) -> Option<usize> {
        self.size
    }

    /// Takes a candidate of the caller's choice as the next proposal, before any other is made.
    pub(super) fn start_with(&mut self, settings: &Settings) -> bool {
        let is_new = self.admit(settings.clone());
        if is_new {
            self.take(self.pool.len() - 1);
        }
        is_new
    }

    /// The next candidate. Several may be proposed before any is recorded.
    pub(super) fn propose(&mut self) -> Option<Settings> {
        self.refill();
        if self.model.len() < RANDOM_TRIALS || self.best.is_none() {
            let chosen = self.random.choice(0..self.pool.len())?;
            return Some(self.take(chosen));
        }
        let weights = self.model.weights(&self.scores());
        let promise = self.pool.iter_mut().map(|(_, point)| {
            let (expected, doubt) = self.model.predict(point, &weights);
            expected + OPTIMISM * doubt
        });
        let (chosen, _) = promise.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(self.take(chosen))
    }

    /// Takes the outcome of the earliest proposal that has none. A failure has no time.
    pub(super) fn record(&mut self, settings: &Settings, time: Option<Duration>) {
        self.times.push(time);
        if time.is_some_and(|time| self.best.is_none_or(|best| time < best)) {
            self.best = time;
            self.admit_neighbours(settings);
        }
    }

    /// Speeds, scaled to a mean of 0 and a variance of 1. Squaring them spreads the fast candidates,
    /// whose differences matter, and packs the slow ones together.
    fn scores(&self) -> Vec<f64> {
        let best = self.best.unwrap_or_default();
        let speed = |time: Duration| best.div_duration_f64(time.max(Duration::from_nanos(1)));
        let times = self.times.iter().take(MOST_MODELLED);
        let scores: Vec<_> = times.map(|time| time.map_or(0.0, speed).powi(2)).collect();
        let mean = scores.iter().sum::<f64>() / scores.len() as f64;
        let variance = scores.iter().map(|s| (s - mean).powi(2)).sum::<f64>() / scores.len() as f64;
        scores.iter().map(|score| (score - mean) / variance.sqrt().max(1e-9)).collect()
    }

    fn take(&mut self, index: usize) -> Settings {
        let (settings, mut point) = self.pool.swap_remove(index);
        if self.model.len() < MOST_MODELLED {
            self.model.add(&mut point);
        }
        settings
    }

    fn refill(&mut self) {
        let mut misses = 0;
        // Where few combinations are allowed, a pool that has some is not worth a long hunt.
        while self.pool.len() < POOL
            && misses < if self.pool.is_empty() { MOST_MISSES } else { 256 }
        {
            let drawn = match &mut self.undrawn {
                Some(numbers) => match numbers.pop() {
                    Some(number) => combination(self.space, number),
                    None => return,
                },
                None => {
                    let lists = self.space.lists().iter();
                    self.space.settings(lists.map(|list| list[self.random.usize(..list.len())]))
                }
            };
            misses = if self.admit(drawn) { 0 } else { misses + 1 };
        }
    }

    /// Adds the candidates that differ from this one in a single parameter.
    fn admit_neighbours(&mut self, settings: &Settings) {
        for (parameter, list) in self.space.lists().iter().enumerate() {
            for &value in list.iter().take(POOL) {
                let mut values = settings.values().to_vec();
                values[parameter] = value;
                self.admit(self.space.settings(values));
            }
        }
    }

    /// Puts a candidate in the pool, if it is allowed and new.
    fn admit(&mut self, settings: Settings) -> bool {
        if !self.space.contains(&settings) || !self.seen.insert(settings.clone()) {
            return false;
        }
        let varying = self.space.lists().iter().zip(settings.values()).filter(|(l, _)| l.len() > 1);
        let position = varying.map(|(list, value)| {
            list.iter().filter(|other| *other < value).count() as f64 / (list.len() - 1) as f64
        });
        let point = Point::new(position.collect());
        self.pool.push((settings, point));
        true
    }
}

/// Reads `number` as one digit for each parameter.
fn combination(space: &Space, mut number: usize) -> Settings {
    space.settings(space.lists().iter().map(|list| {
        let value = list[number % list.len()];
        number /= list.len();
        value
    }))
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeSet, HashMap};
    use std::sync::Arc;

    use super::*;

    /// The matrix product's space, with the time that each candidate took on one GPU.
    fn recorded() -> (Space, Arc<HashMap<Vec<usize>, usize>>) {
        let mut lines = include_str!("../../tests/data/matrix-times.tsv").lines();
        let names: Vec<_> = lines.next().unwrap().split('\t').collect();
        let row = |line: &str| {
            let mut values: Vec<usize> =
                line.split('\t').map(|cell| cell.parse().unwrap()).collect();
            let microseconds = values.pop().unwrap();
            (values, microseconds)
        };
        let times = Arc::new(lines.map(row).collect::<HashMap<_, _>>());
        let space = (0..names.len() - 1).fold(Space::new(), |space, column| {
            let values: BTreeSet<_> = times.keys().map(|values| values[column]).collect();
            space.parameter(names[column], values)
        });
        let known = times.clone();
        (space.require(move |settings| known.contains_key(settings.values())), times)
    }

    /// For each seed, the best of 100 trials over the best of all. No search is told the defaults.
    fn replay(seeds: u64) -> Vec<f64> {
        let (space, times) = recorded();
        let best_found = |seed| {
            let mut search = Search::new(&space, seed);
            for _ in 0..25 {
                for settings in [(); 4].map(|()| search.propose().unwrap()) {
                    let time = Duration::from_micros(times[settings.values()] as u64);
                    search.record(&settings, Some(time));
                }
            }
            search.best.unwrap().as_micros() as f64 / *times.values().min().unwrap() as f64
        };
        (0..seeds).map(best_found).collect()
    }

    #[test]
    fn a_hundred_trials_come_within_5_percent_of_the_best_matrix_product() {
        let ratios = replay(5);
        assert!(ratios.iter().all(|&ratio| ratio <= 1.05), "{ratios:?}");
    }

    #[test]
    #[ignore = "large: replays 200 searches"]
    fn they_do_so_whatever_the_seed() {
        let ratios = replay(200);
        assert!(ratios.iter().all(|&ratio| ratio <= 1.05), "{ratios:?}");
    }
}
