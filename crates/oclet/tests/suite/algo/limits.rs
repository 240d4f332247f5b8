//! Small devices, threads, memory, and the choice of a path.

use oclet::algo::{self, Path, Predicate};
use oclet::{DeviceClass, ErrorKind, Queue};

use super::*;
use crate::common::{self, alone, refused, skip};

/// Runs one algorithm of each family.
fn check_each_family(queue: &Queue, seed: u64, len: usize) {
    let mut values = random::<u32>(seed, len);
    let (mut input, mut output) = (queue.upload(&values).unwrap(), queue.zeros(len).unwrap());
    let total = values.iter().copied().fold(0, u32::wrapping_add);
    assert_eq!(algo::sum(queue, &input).unwrap(), total);
    algo::inclusive_sum(queue, &input, &mut output).unwrap();
    assert_eq!(queue.download(&output).unwrap()[len - 1], total);

    // SAFETY: the test is defined for all values.
    let count =
        algo::select(queue, &input, unsafe { Predicate::new("x & 1") }, &mut output).unwrap();
    let odd: Vec<_> = values.iter().copied().filter(|x| x & 1 == 1).collect();
    assert_same(&queue.download(&output).unwrap()[..count], &odd);

    algo::sort(queue, &mut input).unwrap();
    values.sort_unstable();
    assert_same(&queue.download(&input).unwrap(), &values);
}

fn check_with_largest_group(size: &str) {
    if common::queue().device().vendor_key() != "pocl" {
        return skip("PoCL, whose largest work-group can be set");
    }
    if alone(&[("POCL_MAX_WORK_GROUP_SIZE", size), ("OCLET_ALGO_PATH", "portable")]) {
        let queue = common::queue();
        assert_eq!(queue.device().max_work_group_size().unwrap().to_string(), size);
        assert_eq!(Path::of(&queue).unwrap(), Path::Portable);
        check_each_family(&queue, 1, 50_021);
    }
}

#[test]
fn work_groups_of_1_give_right_results() {
    check_with_largest_group("1");
}

#[test]
fn work_groups_of_12_give_right_results() {
    check_with_largest_group("12");
}

#[test]
fn work_groups_of_64_give_right_results() {
    check_with_largest_group("64");
}

#[test]
fn threads_that_share_an_algorithm_get_their_own_answers() {
    let shared = common::isolated().build().unwrap();
    if shared.device().name().unwrap().contains("Oclgrind") {
        return skip("a driver that is thread-safe");
    }
    std::thread::scope(|scope| {
        for seed in 0..8 {
            let queue = match seed % 2 {
                0 => shared.clone(),
                _ => common::beside(&shared).build().unwrap(),
            };
            scope.spawn(move || (1..4).for_each(|k| check_each_family(&queue, seed, 7001 * k)));
        }
    });
}

#[test]
fn scratch_memory_is_within_its_stated_bounds() {
    on_fast_paths(|queue| {
        let len = match queue.device().class() {
            DeviceClass::Simulator => return skip("a fast device"),
            DeviceClass::Cpu => 1 << 22,
            _ => 1 << 26,
        };
        let queue = common::isolated().build().inspect(|own| {
            Path::of(queue).unwrap().force(own).unwrap();
        });
        let queue = queue.unwrap();
        let mut keys = queue.zeros::<u32>(len).unwrap();
        let bytes = 4 * len as u64;
        let scratch = || queue.context().pool().statistics().peak - bytes;
        algo::sum(&queue, &keys).unwrap();
        algo::inclusive_sum_in_place(&queue, &mut keys).unwrap();
        assert!(scratch() <= bytes / 100, "{}", scratch());
        algo::sort(&queue, &mut keys).unwrap();
        assert!((bytes..=bytes + bytes / 20).contains(&scratch()), "{}", scratch());
    });
}

#[test]
fn a_device_gets_its_own_path_and_no_path_that_it_cannot_run() {
    if !alone(&[("OCLET_ALGO_PATH", "")]) {
        return;
    }
    let queue = common::queue();
    let is_nvidia = queue.device().compute_capability_major_nv().is_ok_and(|major| major >= 7);
    let wanted = match queue.device().class() {
        DeviceClass::Cpu => Path::Cpu,
        _ if is_nvidia => Path::Nvidia,
        _ => Path::Portable,
    };
    if !is_nvidia {
        refused(Path::Nvidia.force(&queue), ErrorKind::Unsupported, &["compute capability 7.0"]);
    }
    assert_eq!(Path::of(&queue).unwrap(), wanted);
}

#[test]
fn a_misspelt_path_is_an_error() {
    if alone(&[("OCLET_ALGO_PATH", "gpu")]) {
        let queue = common::queue();
        let outcome = algo::sum(&queue, &queue.upload(&[1]).unwrap());
        refused(outcome, ErrorKind::InvalidInput, &["OCLET_ALGO_PATH", "\"gpu\"", "portable"]);
    }
}
