//! Random work over three queues gives what the same work gives in sequence.

use std::ops::Range;

use oclet::{Buffer, Kernel, NdRange, Pending, Program, Queue, Result};

use crate::common::{beside, isolated};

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

impl Model {
    /// Two ranges of one length: whole buffers, or parts that may or may not suit a sub-buffer.
    fn ranges(&mut self) -> [Range<usize>; 2] {
        let len = if self.random.bool() { LEN } else { self.random.usize(..LEN) };
        let step = if self.random.bool() { 1 } else { 1024 };
        [(); 2]
            .map(|()| self.random.usize(..=LEN - len) / step * step)
            .map(|start| start..start + len)
    }

    fn step(&mut self) -> Result<()> {
        let [to, from] = self.ranges();
        let Self { random, queues, blend, arrays, downloads } = self;
        let queue = &queues[random.usize(..3)];
        random.shuffle(arrays);
        let [(buffer, values), (source, source_values), ..] = arrays;
        let (mut target, expected) = (buffer.slice_mut(to.clone())?, &mut values[to]);
        let (source, given) = (source.slice(from.clone())?, &source_values[from]);
        let word = random.u32(..);
        match random.u8(..12) {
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
    let blend = Program::builder().source("blend.cl", SOURCE).build(&first)?.kernel("blend")?;
    let is_slow = first.device().class() == oclet::DeviceClass::Simulator;
    for seed in 0..if is_slow { 2 } else { 12 } {
        // Odd seeds use an out-of-order queue, where the device has them.
        let third = beside(&first).out_of_order(seed % 2 == 1).build();
        let third = third.or_else(|_| beside(&first).build())?;
        let mut model = Model {
            random: fastrand::Rng::with_seed(seed),
            queues: [first.clone(), beside(&first).staging(true).build()?, third],
            blend: blend.clone(),
            arrays: [(); 4].map(|()| (first.zeros(LEN).unwrap(), vec![0; LEN])),
            downloads: Vec::new(),
        };
        println!("seed {seed}");
        for _ in 0..if is_slow { 40 } else { 250 } {
            model.step()?;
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
