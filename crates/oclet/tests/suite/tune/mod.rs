//! The tuner and its store. No test depends on which candidate is the fastest.

mod built_in;
mod declared;
mod store;
mod tuner;

use oclet::tune::{Report, Space, Store, Tunable, Tuner};
use oclet::{Program, ProgramBuilder, Queue};

fn source() -> ProgramBuilder {
    Program::builder()
        .source("k.cl", "kernel void k(global int* x) { x[get_global_id(0)] += ADD; }")
}

fn tunable(store: &Store, values: &[usize]) -> Tunable {
    let space = Space::new().parameter("VALUE", values.iter().copied());
    Tunable::new("a/b: c", &source(), space).unwrap().with_store(store.clone())
}

/// A search for size 100 in which only `right` gives the right result.
fn won_by(queue: &Queue, tunable: &Tunable, right: usize) -> Report {
    let report = Tuner::new(queue).run(
        tunable,
        &[100],
        &mut queue.zeros::<u64>(1).unwrap(),
        |_| Ok(()),
        |(), settings, x| queue.fill(x, settings["VALUE"] as u64),
        |x| Ok(queue.download(x)? == [right as u64]),
    );
    report.unwrap()
}
