//! A small device, on which short lengths take every strategy.

use super::*;
use crate::common::{self, alone, skip};

/// Runs the test in a process whose device has 16 KiB of local memory and groups of 64.
fn on_a_small_device(test: impl FnMut(&Queue)) {
    let variables = [
        ("POCL_MAX_WORK_GROUP_SIZE", "64"),
        ("POCL_CPU_LOCAL_MEM_SIZE", "16384"),
        ("OCLGRIND_MAX_WGSIZE", "64"),
        ("OCLGRIND_LOCAL_MEM_SIZE", "16384"),
    ];
    if alone(&variables) {
        let device = common::queue().device().clone();
        match (device.max_work_group_size().unwrap(), device.local_mem_size().unwrap()) {
            (64, 16_384) => on_each_path(test),
            _ => skip("PoCL 7 or Oclgrind, whose local memory can be set"),
        }
    }
}

#[test]
fn a_small_device_takes_more_passes() {
    on_a_small_device(|queue| {
        // The longest line of a group, one in two passes, and a padded one in three.
        check_complex::<f64>(queue, &[1024], &[0]);
        check_real::<f32>(queue, &[4200], &[0]);
        check_complex::<f64>(queue, &[521], &[0]);
    });
}

#[test]
#[ignore = "builds many programs"]
fn a_small_device_takes_any_length() {
    on_a_small_device(|queue| {
        for len in [37, 509, 1021, 1031, 2048, 2058, 37 * 64, 31 * 31 * 31, 1 << 18] {
            check_complex::<f32>(queue, &[2, len], &[1]);
        }
        check_complex::<f32>(queue, &[1031, 3], &[0]);
        check_real::<f64>(queue, &[2, 2 * 521], &[1]);
        check_real::<f64>(queue, &[2187, 2], &[0]);
    });
}
