//! A rough measure of a device's speed that can be compared between makers.
//!
//! Each maker means something else by a compute unit. So the units are turned into *lanes*: the
//! work-items that do arithmetic in one cycle.

use super::Device;
use super::facts::ask;
use crate::sys;

/// A multiprocessor of NVIDIA's, or a core of Apple's. Some of NVIDIA's have half as many lanes,
/// but those are in cards whose memory and `f64` units more than make up for it.
const LANES_OF_A_MULTIPROCESSOR: u32 = 128;

/// One compute unit of AMD's, which also stands for that of a maker whom we do not know.
const LANES_OF_A_COMPUTE_UNIT: u32 = 64;

const LANES_OF_AN_EXECUTION_UNIT: u32 = 8;

impl Device {
    /// Lanes times megahertz. Only devices of one class should be compared by it.
    pub(crate) fn estimated_speed(&self) -> u128 {
        // Some drivers report a clock of 0. Their compute units must still count.
        let clock = self.max_clock_frequency().unwrap_or(0).max(1);
        let lanes = if self.class().is_gpu() { self.lanes_per_compute_unit() } else { 1 };
        [self.limits().compute_units, lanes, clock].map(u128::from).iter().product()
    }

    /// It goes by who made the card, since Mesa and Apple drive the cards of others.
    fn lanes_per_compute_unit(&self) -> u32 {
        let handle = self.0.handle;
        let maker = self.vendor().unwrap_or_default().to_lowercase();
        if self.has_extension("cl_amd_device_attribute_query") {
            // On RDNA a unit is a pair of compute units, which these answers allow for.
            let simds: u32 = ask(handle, sys::CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD, 4);
            simds.saturating_mul(ask(handle, sys::CL_DEVICE_SIMD_WIDTH_AMD, 16))
        } else if maker.contains("intel") {
            // The smallest sub-group is as wide as the unit: 16 on Ponte Vecchio and from Xe2 on.
            let sizes: Vec<usize> = ask(handle, sys::CL_DEVICE_SUB_GROUP_SIZES_INTEL, vec![]);
            let is_wide = sizes.iter().min().is_some_and(|&smallest| smallest >= 16);
            LANES_OF_AN_EXECUTION_UNIT * if is_wide { 2 } else { 1 }
        } else if maker.contains("nvidia") || maker.contains("apple") {
            LANES_OF_A_MULTIPROCESSOR
        } else {
            LANES_OF_A_COMPUTE_UNIT
        }
    }
}
