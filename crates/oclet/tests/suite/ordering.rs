//! Random work over three queues gives what the same work gives in sequence.

use std::ops::Range;

use oclet::{
    Buffer, DeviceClass, ErrorKind, Kernel, NdRange, Pending, Program, Queue, Result, UserEvent,
};

use crate::common::{POISONED_HEAP, alone, beside, isolated, skip};

/// The loop makes the kernel slow enough to be overtaken if nothing holds the next command back.
const SOURCE: &str = "
kernel void blend(global uint* to, global const uint* from, uint len, uint rounds) {
    size_t i = get_global_id(0);
    if (i >= len) return;
    uint word = to[i];
    for (uint round = 0; round < rounds; round++) word = (word ^ word >> 7) * 3 + from[i];
    to[i] = word;
}";
const LEN: usize = 4096;

struct Model {
    random: fastrand::Rng,
    queues: [Queue; 3],
    blend: Kernel,
    /// Each buffer, with what it would hold if every command ended before the next began.
    arrays: [(Buffer<u32>, Vec<u32>); 4],
    downloads: Vec<(Pending<Vec<u32>>, Vec<u32>)>,
}

fn blend_kernel(queue: &Queue) -> Result<Kernel> {
    Program::builder().source("blend.cl", SOURCE).build(queue)?.kernel("blend")
}

impl Model {
    fn new(first: Queue, blend: &Kernel, seed: u64) -> Result<Self> {
        println!("seed {seed}");
        // Odd seeds use an out-of-order queue, where the device has them.
        let third = beside(&first).out_of_order(seed % 2 == 1).build();
        let third = third.or_else(|_| beside(&first).build())?;
        let second = beside(&first).staging(true).build()?;
        Ok(Self {
            random: fastrand::Rng::with_seed(seed),
            arrays: [(); 4].map(|()| (first.zeros(LEN).unwrap(), vec![0; LEN])),
            queues: [first, second, third],
            blend: blend.clone(),
            downloads: Vec::new(),
        })
    }

    /// Two ranges of one length: whole buffers, or parts that may or may not suit a sub-buffer.
    fn ranges(&mut self) -> [Range<usize>; 2] {
        let len = if self.random.bool() { LEN } else { self.random.usize(..LEN) };
        let step = if self.random.bool() { 1 } else { 1024 };
        [(); 2]
            .map(|()| self.random.usize(..=LEN - len) / step * step)
            .map(|start| start..start + len)
    }

    fn step(&mut self, may_block: bool) -> Result<()> {
        let [to, from] = self.ranges();
        let Self { random, queues, blend, arrays, downloads } = self;
        let queue = &queues[random.usize(..3)];
        random.shuffle(arrays);
        let [(buffer, values), (source, source_values), ..] = arrays;
        let (mut target, expected) = (buffer.slice_mut(to.clone())?, &mut values[to]);
        let (source, given) = (source.slice(from.clone())?, &source_values[from]);
        let word = random.u32(..);
        match random.u8(..12) {
            // These steps wait for the device, which behind an open gate would never end.
            1 | 3 | 7 if !may_block => {}
            0 => {
                expected.fill(word);
                queue.fill(&mut target, word)?;
            }
            1 => {
                expected.fill_with(|| random.u32(..));
                queue.upload_into(expected, &mut target)?;
            }
            2 => {
                expected.fill_with(|| random.u32(..));
                drop(queue.upload_async(expected.to_vec(), &mut target)?);
            }
            3 => assert!(queue.download(&source)? == given, "a download"),
            4 => {
                downloads.push((queue.download_async(&source, vec![0; given.len()])?, given.into()))
            }
            5 | 6 => {
                expected.copy_from_slice(given);
                queue.copy(&source, &mut target)?;
            }
            7 => {
                let mut mapped = queue.map_mut(&mut target)?;
                assert!(*mapped == *expected, "a map");
                mapped.reverse();
                expected.reverse();
            }
            // The old block goes to the pool while commands on other queues may still use it.
            8 => (*buffer, *values) = (queue.zeros(LEN)?, vec![0; LEN]),
            _ => {
                let (len, rounds) = (given.len(), word % 24);
                for (word, from) in expected.iter_mut().zip(given) {
                    for _ in 0..rounds {
                        *word = (*word ^ *word >> 7).wrapping_mul(3).wrapping_add(*from);
                    }
                }
                let call = blend.args((target, source, len as u32, rounds));
                // SAFETY: the kernel stops at the length of both views.
                unsafe { call.launch(queue, NdRange::cover(len)) }?;
            }
        }
        Ok(())
    }
}

#[test]
fn random_work_over_three_queues_matches_a_sequential_reference() -> Result<()> {
    let first = isolated().build()?;
    let blend = blend_kernel(&first)?;
    let is_slow = first.device().class() == DeviceClass::Simulator;
    for seed in 0..if is_slow { 2 } else { 12 } {
        let mut model = Model::new(first.clone(), &blend, seed)?;
        for _ in 0..if is_slow { 40 } else { 250 } {
            model.step(true)?;
        }
        for (download, expected) in model.downloads {
            assert!(download.wait()? == expected, "a download that did not block");
        }
        for (buffer, expected) in &model.arrays {
            assert!(first.download(buffer)? == *expected, "the final contents");
        }
    }
    Ok(())
}

#[test]
fn random_work_behind_a_failed_event_is_right_or_refused() -> Result<()> {
    if !alone(POISONED_HEAP) {
        return Ok(());
    }
    let first = isolated().build()?;
    if first.device().class() == DeviceClass::Simulator {
        skip("a driver that can hold commands back");
        return Ok(());
    }
    let blend = blend_kernel(&first)?;
    let (mut right, mut refused) = (0, 0);
    for seed in 0..300 {
        let mut model = Model::new(beside(&first).build()?, &blend, seed)?;
        (0..10).try_for_each(|_| model.step(false))?;
        let mut gates = Vec::new();
        for _ in 0..model.random.usize(1..=2) {
            let gate = UserEvent::new(first.context())?;
            model.queues[model.random.usize(..3)].wait_for(gate.event())?;
            (0..model.random.usize(..20)).try_for_each(|_| model.step(false))?;
            gates.push(gate);
        }
        // Commands from before the gates may still be running as they end.
        model.random.shuffle(&mut gates);
        let mut has_failed = false;
        for gate in gates {
            let fails = model.random.u8(..3) > 0;
            has_failed |= fails;
            if fails { gate.fail() } else { gate.complete() }?;
        }

        let mut outcomes = Vec::new();
        for (download, expected) in model.downloads {
            outcomes.push((download.wait(), expected));
        }
        for (buffer, expected) in model.arrays {
            outcomes.push((beside(&first).build()?.download(&buffer), expected));
        }
        for (outcome, expected) in outcomes {
            match outcome {
                Ok(values) => {
                    assert!(values == expected, "stale data");
                    right += 1;
                }
                Err(error) => {
                    assert!(has_failed && error.kind() == ErrorKind::CommandFailed, "{error}");
                    refused += 1;
                }
            }
        }
    }
    assert!(right > 0 && refused > 0, "{right} right and {refused} refused");
    Ok(())
}
