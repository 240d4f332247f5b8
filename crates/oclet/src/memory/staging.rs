//! Moves ordinary memory at the speed of the bus.
//!
//! A GPU can only fetch from pinned memory, and its driver copies everything else there on one
//! thread. Here several threads do it. Each has two pinned blocks, and copies into or out of one
//! while the other is on the bus.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};
use std::{ptr, thread};

use super::Pinned;
use super::transfer::{Direction, Transfer};
use crate::queue::CommandKind;
use crate::sync::lock;
use crate::{Event, Queue, Result};

fn tune(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
}
static BLOCK_BYTES: LazyLock<usize> = LazyLock::new(|| tune("X_BLOCK", 4 << 20));
static MOST_THREADS: LazyLock<usize> = LazyLock::new(|| tune("X_THREADS", 8));
/// A thread must have this much to do to repay its start.
static BYTES_PER_THREAD: LazyLock<usize> = LazyLock::new(|| tune("X_PER_THREAD", 2 << 20));
/// Smaller pieces cost more in commands than they gain in overlap.
static SMALLEST_PIECE: LazyLock<usize> = LazyLock::new(|| tune("X_PIECE", 256 << 10));

/// Two blocks, side by side.
type Pair = Pinned<u8>;

/// A context's pairs. They are made when first needed, at most one for each thread.
#[derive(Default)]
struct Store {
    idle: Vec<Pair>,
    made: usize,
}

/// Does the transfer, or returns `None` if no pinned block can be had.
///
/// # Safety
///
/// `host` is as [`Transfer::start`] demands, for the length of the call.
pub(super) unsafe fn transfer(transfer: Transfer, host: *mut u8) -> Option<Result<()>> {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, Into::into));
    let store = transfer.queue.context().local(Mutex::<Store>::default);
    let wanted = (transfer.bytes / *BYTES_PER_THREAD).clamp(1, CORES.min(*MOST_THREADS));
    let mut pairs: Vec<_> = (0..wanted).map_while(|_| borrow(&store, transfer.queue)).collect();
    let threads = pairs.len();
    let (own, others) = pairs.split_first_mut()?;

    let piece_bytes = (transfer.bytes / (4 * threads)).next_power_of_two();
    let piece_bytes = piece_bytes.clamp(*SMALLEST_PIECE, *BLOCK_BYTES);
    let job = &Job { transfer, host, piece_bytes, next: AtomicUsize::new(0) };
    let outcome = thread::scope(|scope| {
        // The pieces of a thread that cannot be started go to the others.
        let helpers: Vec<_> = (others.iter_mut())
            .filter_map(|pair| thread::Builder::new().spawn_scoped(scope, || job.work(pair)).ok())
            .collect();
        helpers.into_iter().fold(job.work(own), |outcome, helper| {
            outcome.and(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    });
    lock(&store).idle.append(&mut pairs);
    Some(outcome)
}

fn borrow(store: &Mutex<Store>, queue: &Queue) -> Option<Pair> {
    let mut store = lock(store);
    if store.idle.is_empty() && store.made < *MOST_THREADS {
        store.idle.push(queue.pinned(2 * *BLOCK_BYTES).ok()?);
        store.made += 1;
    }
    store.idle.pop()
}

struct Job<'a> {
    transfer: Transfer<'a>,
    host: *mut u8,
    piece_bytes: usize,
    /// Where the next piece starts.
    next: AtomicUsize,
}

// SAFETY: `next` gives each piece of `host` to one thread alone.
unsafe impl Sync for Job<'_> {}

/// A piece that is on the bus.
struct Flight {
    event: Event,
    block: *mut u8,
    host: *mut u8,
    bytes: usize,
}

impl Job<'_> {
    /// Moves pieces until none is left. No command uses `pair` when this returns.
    fn work(&self, pair: &mut Pair) -> Result<()> {
        let first = pair.as_mut_ptr();
        let mut blocks = [first, first.wrapping_add(*BLOCK_BYTES)];
        let mut earlier = None;
        loop {
            let started = self.start_next(blocks[0]);
            let landed = self.land(earlier.take());
            earlier = started?;
            if landed.is_err() || earlier.is_none() {
                return landed.and(self.land(earlier));
            }
            blocks.swap(0, 1);
        }
    }

    fn start_next(&self, block: *mut u8) -> Result<Option<Flight>> {
        let start = self.next.fetch_add(self.piece_bytes, Ordering::Relaxed);
        if start >= self.transfer.bytes {
            return Ok(None);
        }
        let bytes = self.piece_bytes.min(self.transfer.bytes - start);
        let kind = if start == 0 { CommandKind::Transfer } else { CommandKind::Piece };
        let piece = Transfer { offset: self.transfer.offset + start, bytes, kind, ..self.transfer };
        let host = self.host.wrapping_add(start);
        // SAFETY: the piece is within `host` and fits the block, which is idle. `work` lands every
        // flight before it uses the block again or returns.
        let event = unsafe {
            if piece.direction == Direction::Upload {
                ptr::copy_nonoverlapping(host, block, bytes);
            }
            piece.start(block.cast())?
        };
        event.flush();
        Ok(Some(Flight { event, block, host, bytes }))
    }

    fn land(&self, flight: Option<Flight>) -> Result<()> {
        let Some(Flight { event, block, host, bytes }) = flight else { return Ok(()) };
        event.wait()?;
        if self.transfer.direction == Direction::Download {
            // SAFETY: the data has arrived in the block, and this piece of `host` is ours.
            unsafe { ptr::copy_nonoverlapping(block, host, bytes) };
        }
        Ok(())
    }
}
