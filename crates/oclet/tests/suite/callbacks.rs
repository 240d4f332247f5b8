//! Callbacks are neither lost nor stuck, and few threads serve any number of them.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use oclet::{Event, Queue, Result, UserEvent};

use crate::common::{alone, beside, gate, isolated, queue, reordering};

const PATIENCE: Duration = Duration::from_secs(60);

/// Counts callbacks that are slow enough to be left behind by whoever does not wait for them.
#[derive(Clone, Default)]
struct Tally(Arc<AtomicUsize>);

impl Tally {
    fn attach(&self, event: &Event) -> Result<()> {
        let tally = self.clone();
        event.on_complete(move |_| {
            thread::sleep(Duration::from_millis(2));
            tally.0.fetch_add(1, SeqCst);
        })
    }

    /// Attaches a callback to each of 30 new commands, which the returned event holds back.
    fn attach_many(&self, queue: &Queue) -> Result<UserEvent> {
        let gate = gate(queue);
        (0..30).try_for_each(|_| self.attach(&queue.marker()?)).map(|()| gate)
    }

    fn count(&self) -> usize {
        self.0.load(SeqCst)
    }
}

#[test]
fn dropping_or_releasing_a_queue_waits_for_its_callbacks() -> Result<()> {
    for out_of_order in [false, true] {
        let queue = || isolated().out_of_order(out_of_order).build();
        let (dropped, failed, released, tally) = (queue()?, queue()?, queue()?, Tally::default());
        tally.attach_many(&dropped)?.complete()?;
        drop(dropped);
        assert_eq!(tally.count(), 30);

        tally.attach_many(&failed)?.fail()?;
        drop(failed);
        assert_eq!(tally.count(), 60);

        tally.attach_many(&released)?.complete()?;
        released.clone().release()?;
        assert_eq!(tally.count(), 90);
    }
    Ok(())
}

#[test]
fn a_drop_waits_only_for_the_callbacks_that_no_open_event_holds_back() -> Result<()> {
    let (queue, tally, (sender, receiver)) = (queue(), Tally::default(), mpsc::channel());
    let first = tally.attach_many(&queue)?;
    let second = gate(&queue);
    queue.marker()?.on_complete(move |outcome| sender.send(outcome).unwrap())?;
    first.complete()?;
    drop(queue);
    assert!(tally.count() == 30 && receiver.try_recv().is_err());
    second.complete()?;
    receiver.recv_timeout(PATIENCE).unwrap()
}

#[test]
fn callbacks_can_drop_their_own_queue_and_each_other_s() -> Result<()> {
    let (queues, (sender, receiver)) = ([queue(), queue(), queue()], mpsc::channel());
    let gates = queues.each_ref().map(gate);
    let [own, left, right] = queues.each_ref().map(|queue| queue.marker().unwrap());
    for (event, victim) in [own, right, left].into_iter().zip(queues) {
        let sender = sender.clone();
        event.on_complete(move |_| sender.send(victim.release()).unwrap())?;
    }
    gates.into_iter().try_for_each(UserEvent::complete)?;
    (0..3).try_for_each(|_| receiver.recv_timeout(PATIENCE).unwrap())
}

#[test]
fn the_callbacks_of_a_queue_that_a_callback_drops_are_waited_for_too() -> Result<()> {
    let (outer, inner, tally) = (queue(), queue(), Tally::default());
    let (outer_gate, inner_gate) = (gate(&outer), tally.attach_many(&inner)?);
    outer.marker()?.on_complete(move |_| drop(inner))?;
    inner_gate.complete()?;
    outer_gate.complete()?;
    drop(outer);
    assert_eq!(tally.count(), 30);
    Ok(())
}

/// Runs `work` in this process, and asserts that it leaves few more threads than there were.
fn with_few_threads<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    let before = threads();
    let outcome = work()?;
    assert!(threads() < before + 16, "{before} threads became {}", threads());
    Ok(outcome)
}

#[test]
#[cfg(target_os = "linux")]
fn dropped_transfers_on_an_out_of_order_queue_share_a_few_threads() -> Result<()> {
    let Some(queue) = alone(&[]).then(isolated).and_then(reordering) else { return Ok(()) };
    let mut buffers: Vec<_> = (0..200).map(|_| queue.zeros::<u8>(4)).collect::<Result<_>>()?;
    let gate = gate(&queue);
    with_few_threads(|| {
        buffers.iter_mut().try_for_each(|buffer| queue.upload_async(vec![7; 4], buffer).map(drop))
    })?;
    gate.complete()?;
    assert!(buffers.iter().all(|buffer| queue.download(buffer).unwrap() == [7; 4]));
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn user_events_share_a_few_threads_and_none_waits_for_another() -> Result<()> {
    if !alone(&[]) {
        return Ok(());
    }
    let (queue, (sender, receiver)) = (queue(), mpsc::channel());
    let watched = |index: usize| {
        let (event, sender) = (UserEvent::new(queue.context())?, sender.clone());
        event.event().on_complete(move |_| sender.send(index).unwrap()).map(|()| event)
    };
    let events: Vec<_> = with_few_threads(|| (0..100).map(watched).collect())?;
    for (index, event) in events.into_iter().enumerate().rev() {
        event.complete()?;
        assert_eq!(receiver.recv_timeout(PATIENCE), Ok(index));
    }

    // Each of these is dropped while the commands behind it still wait for the first.
    let (held, mut buffer) = (beside(&queue).build()?, queue.zeros::<u32>(1)?);
    let first = gate(&held);
    with_few_threads(|| {
        (1..=100).try_for_each(|value| {
            let gate = gate(&held);
            held.fill(&mut buffer, value)?;
            gate.complete()
        })
    })?;
    first.complete()?;
    assert_eq!(queue.download(&buffer)?, [100]);
    Ok(())
}
