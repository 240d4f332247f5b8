//! What a queue does for the sake of its driver's [quirks](Quirk).

use std::time::Duration;

use super::Timeline;
use crate::device::Quirk;
use crate::queue::health::Gate;
use crate::queue::signal::Signal;
use crate::{Device, sys};

/// No time is known to be late enough to release the sub-device of a queue, so it never is.
pub(super) fn keep_sub_device(device: &Device) {
    if device.is_part() && device.has_quirk(Quirk::UsesReleasedSubDevices) {
        std::mem::forget(device.clone());
    }
}

impl Timeline {
    /// Adds what a command behind `gates` must wait for, although the queue's order implies it.
    #[cold]
    pub(super) fn add_waits_of_gates(&self, gates: &[Gate], waits: &mut Vec<sys::cl_event>) {
        // Out of order, a list would keep a marker from waiting for everything.
        if !self.in_order && waits.is_empty() {
            return;
        }
        waits.extend(gates.iter().filter_map(|gate| gate.signal.anchor()).map(Signal::raw));
    }

    /// Has the gates hold on to an event behind them.
    pub(super) fn keep_event(&self, gates: &[Gate], signal: &Signal) {
        if !gates.is_empty() && self.device.has_quirk(Quirk::FreesEventsBehindFailure) {
            gates.iter().for_each(|gate| gate.signal.keep(signal));
        }
    }

    pub(super) fn spin_before_waiting(&self, signal: &Signal) {
        if self.device.has_quirk(Quirk::WakesWaitersSlowly) {
            signal.spin(Duration::from_micros(20));
        }
    }
}
