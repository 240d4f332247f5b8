use std::collections::HashSet;

use oclet::tune::{BuiltIn, Tuner};
use oclet::{DeviceClass, Queue};

use crate::algo::on_each_path;
use crate::common;

/// Settings that a store may hold must all give the right result.
fn assert_candidates_are_right(queue: &Queue, kernel: &BuiltIn, trials: usize) {
    let report = Tuner::new(queue).trials(trials).run_built_in(kernel).unwrap();
    assert!(report.trials().len() > 1, "{kernel:?}");
    assert!(report.trials().iter().all(|trial| trial.time().is_some()), "{kernel:?}\n{report}");
}

#[test]
fn each_kernel_is_listed_once() {
    let all = BuiltIn::all();
    let distinct: HashSet<_> = all.iter().map(|kernel| (kernel.name(), kernel.class())).collect();
    assert_eq!(distinct.len(), all.len());
}

#[test]
fn candidates_for_a_sum_are_right() {
    let queue = common::queue();
    if queue.device().class() == DeviceClass::Simulator {
        return common::skip("a device that can sum millions of elements");
    }
    let is_wanted =
        |kernel: &&BuiltIn| (kernel.name(), kernel.class()) == ("algo.reduce", "medium");
    assert_candidates_are_right(&queue, BuiltIn::all().iter().find(is_wanted).unwrap(), 2);
}

fn sweep(is_wanted: fn(&BuiltIn) -> bool) {
    on_each_path(|queue| {
        // A CPU would take hours over the workloads of a GPU.
        if queue.device().class() == DeviceClass::Cpu
            && oclet::algo::Path::of(queue).unwrap() != oclet::algo::Path::Cpu
        {
            return;
        }
        for kernel in BuiltIn::all().into_iter().filter(is_wanted) {
            if kernel.is_tunable(queue).unwrap() {
                assert_candidates_are_right(queue, &kernel, 4);
            }
        }
    });
}

#[test]
#[ignore = "large: compiles a hundred programs"]
fn candidates_for_the_algorithms_are_right() {
    sweep(|kernel| kernel.name().starts_with("algo.") && kernel.class() == "medium");
}

#[test]
#[ignore = "large: compiles hundreds of programs"]
fn candidates_for_the_other_modules_are_right() {
    sweep(|kernel| !kernel.name().starts_with("algo."));
}
