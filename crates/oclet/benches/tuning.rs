//! What it costs to look up a stored winner.

mod common;

use std::hint::black_box;

use oclet::tune::{Space, Store, Tunable, Tuner};
use oclet::{Device, Program, Queue, Result};

const CALLS: usize = 1000;

fn main() -> Result<()> {
    let (queue, folder) = (Queue::new(&Device::best()?)?, tempfile::tempdir()?);
    let source = Program::builder().source("k.cl", "kernel void k(global int* x) {}");
    let space = Space::new().parameter("A", [1, 2]).parameter("B", [1, 2]);
    let store = Store::new(folder.path());
    let fresh =
        || Tunable::new("k", &source, space.clone()).map(|new| new.with_store(store.clone()));
    let (kept, mut data) = (fresh()?, queue.zeros::<u8>(1)?);
    let mut tuner = Tuner::new(&queue);
    let report =
        tuner.run(&kept, &[100], &mut data, |_| Ok(()), |(), _, _| Ok(()), |_| Ok(true))?;
    let entry = report.save()?;

    let look_up = |tunable: &Tunable| assert!(tunable.is_tuned(&queue, black_box(&[100])).unwrap());
    let [first, later, read] = common::medians(
        21,
        [
            &mut || (0..CALLS).for_each(|_| look_up(&fresh().unwrap())),
            &mut || (0..CALLS).for_each(|_| look_up(&kept)),
            &mut || (0..CALLS).for_each(|_| drop(std::fs::read(entry.path()).unwrap())),
        ],
    );
    common::report("a new Tunable, and its look-up", first, ("reading the file", read), CALLS);
    common::report("a later look-up", later, ("reading the file", read), CALLS);
    Ok(())
}
