//! Chooses how a GPU's work-group shares out its lines.

use super::{Limits, Pass, Side, butterfly};
use crate::fft::factors::radix_choices;

/// The work-items that run in step, and share each access to local memory.
pub(super) const WARP: usize = 32;
/// The 4-byte registers of a compute unit, and those that a work-item needs beside its values.
const REGISTERS: usize = 1 << 16;
const OTHER_REGISTERS: usize = 24;

/// The work of one group.
#[derive(Clone, Debug)]
pub(super) struct Tile {
    pub radices: Vec<usize>,
    /// The work-items that hold one line.
    pub items: usize,
    pub lines: usize,
}

impl Tile {
    /// The cheapest tile by the estimate below. `padded` lists the lengths that its transform may
    /// have, each of which fits local memory.
    pub(super) fn choose(pass: &Pass, padded: &[usize], limits: &Limits) -> Self {
        let mut best: Option<(f64, Self)> = None;
        for radices in padded.iter().flat_map(|&padded| radix_choices(padded)) {
            let padded: usize = radices.iter().product();
            let stage_costs: Vec<_> = radices.iter().map(|&r| butterfly::cost(r) + 12.0).collect();
            let rounds = |radix: usize| (1..=8).map(move |n| (padded / radix).div_ceil(n));
            let mut counts: Vec<_> = radices.iter().flat_map(|&radix| rounds(radix)).collect();
            counts.iter_mut().for_each(|items| *items = (*items).min(limits.largest_group));
            counts.sort_unstable();
            counts.dedup();

            let mut tile = Self { radices, items: 1, lines: 1 };
            for items in counts {
                let most = (limits.largest_group / items).min(limits.elements / padded).max(1);
                let is_candidate = |lines: &usize| *lines < 16 || lines.is_power_of_two();
                for lines in (1..=most).filter(is_candidate) {
                    (tile.items, tile.lines) = (items, lines);
                    let cost = tile.cost(pass, limits, &stage_costs) * padded as f64;
                    if best.as_ref().is_none_or(|(least, _)| cost < *least) {
                        best = Some((cost, tile.clone()));
                    }
                }
            }
        }
        best.expect("there is a length").1
    }

    pub(super) fn padded(&self) -> usize {
        self.radices.iter().product()
    }

    pub(super) fn group(&self) -> usize {
        self.items * self.lines
    }

    /// In how many pieces a complex number goes through local memory: 1 or 2.
    pub(super) fn pieces(&self, limits: &Limits) -> usize {
        if self.padded() * self.lines > limits.easy_elements { 2 } else { 1 }
    }

    /// The values that a work-item holds in a stage of this radix.
    fn values_at(&self, radix: usize) -> usize {
        (self.padded() / radix).div_ceil(self.items) * radix
    }

    pub(super) fn values(&self) -> usize {
        self.radices.iter().map(|&radix| self.values_at(radix)).max().unwrap_or(1)
    }

    /// Whether the work-items of one line are too few to use whole pieces of memory.
    fn is_narrow(&self, pass: &Pass, side: &Side) -> bool {
        !side.is_across && pass.len > 1 && self.items * pass.pair_bytes() < 64
    }

    /// Whether this side goes through local memory, so that it is accessed in the order of memory.
    pub(super) fn is_flat(&self, pass: &Pass, side: &Side) -> bool {
        self.is_narrow(pass, side) && pass.is_whole() && !pass.pads()
    }

    /// The most registers for each work-item with which two groups fit a compute unit, if a
    /// compiler might take more and the values allow it.
    pub(super) fn register_limit(&self, pass: &Pass) -> Option<usize> {
        let limit = REGISTERS / (2 * self.group().next_multiple_of(4 * WARP)) / 8 * 8;
        (self.registers(pass)..=128).contains(&limit).then_some(limit)
    }

    fn registers(&self, pass: &Pass) -> usize {
        self.values() * pass.pair_bytes() / 4 + OTHER_REGISTERS
    }

    /// An estimate of the time for each element, in instructions.
    fn cost(&self, pass: &Pass, limits: &Limits, stage_costs: &[f64]) -> f64 {
        let (settings, group, padded) = (&pass.settings, self.group(), self.padded());
        let stages = self.radices.iter().zip(stage_costs);
        let work: f64 = stages.map(|(&radix, cost)| self.values_at(radix) as f64 * cost).sum();
        let mut cost = work * group.next_multiple_of(WARP) as f64 / (padded * self.lines) as f64;

        // Many values crowd the registers, and few leave too few loads in flight.
        // The code of a chirp is repeated for each value, and is slow to compile.
        let divisor = if pass.source.chirps || pass.sink.chirps { 2 } else { 1 };
        let crowding = (divisor * self.values()) as f64 / settings.values as f64;
        cost += 25.0 * (crowding - 1.0).max(0.0) + 30.0 * (0.5 - crowding).max(0.0);
        // In a large group, many wait at each barrier.
        let doublings = (group as f64 / settings.group as f64).log2();
        cost += if doublings > 0.0 { 8.0 * doublings } else { -2.0 * doublings };
        cost += match REGISTERS / (group.next_multiple_of(4 * WARP) * self.registers(pass)) {
            0 => 100.0,
            1 => 20.0,
            _ => 0.0,
        };
        cost += (4 * (self.pieces(limits) - 1) * (self.radices.len() - 1).max(2)) as f64;

        for side in [&pass.source, &pass.sink] {
            let run = self.lines.min(pass.most_neighbours) * pass.pair_bytes();
            let wanted = settings.run_bytes.min(pass.most_neighbours * pass.pair_bytes());
            if side.is_across {
                cost += 10.0 * (wanted as f64 / run as f64 - 1.0).max(0.0);
                cost += if self.lines.is_power_of_two() { 0.0 } else { 10.0 };
            } else if self.is_narrow(pass, side) {
                cost += if self.is_flat(pass, side) { 10.0 } else { 40.0 / self.items as f64 };
            }
        }
        cost
    }
}
