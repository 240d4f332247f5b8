//! The numbered commands of one queue. Every enqueue goes through [`Timeline::submit`].

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::backlog::Backlog;
use super::event::Event;
use super::health::{Gate, Health, hold_gates};
use super::held_back::HeldLaunches;
use super::linger::Share;
use super::recorder::Recorder;
use super::signal::{Signal, WaitError};
use super::stamps::{Dependency, Mark, Usage};
use super::watch::Watcher;
use crate::context::ContextCore;
use crate::sync::lock;
use crate::sys::{self, Failure, Owned, kind};
use crate::{Device, Error, Result, Status};

/// What a command is, for profiles and traces.
#[derive(Clone, Copy)]
pub(crate) struct Command<'a> {
    pub name: &'a str,
    pub kind: CommandKind,
    pub bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CommandKind {
    Kernel,
    Transfer,
    /// A later piece of a transfer, which adds time and bytes but is not another call.
    Piece,
    /// A marker or the like, which is left out of profiles.
    Silent,
}

impl<'a> Command<'a> {
    pub(crate) const SILENT: Self = Self { name: "", kind: CommandKind::Silent, bytes: 0 };

    pub(crate) fn transfer(name: &'a str, bytes: usize) -> Self {
        Self { name, kind: CommandKind::Transfer, bytes }
    }
}

/// The first and the last three arguments of every `clEnqueue*` function.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub queue: sys::cl_command_queue,
    pub num_waits: u32,
    pub waits: *const sys::cl_event,
    pub event: *mut sys::cl_event,
}

/// Makes the closure for [`Timeline::submit`] from a call that lacks the arguments in [`Slot`].
/// Use it inside an `unsafe` block.
macro_rules! enqueue {
    ($function:ident($($argument:expr),* $(,)?)) => {
        |slot: $crate::queue::Slot| {
            $crate::sys::$function(slot.queue, $($argument,)* slot.num_waits, slot.waits, slot.event)
        }
    };
}
pub(crate) use enqueue;

/// The part of a queue that stamps and events hold on to. It does not hold the context's cache.
pub(crate) struct Timeline {
    recorder: Option<Recorder>,
    handle: Owned<kind::Queue>,
    device: Device,
    core: Arc<ContextCore>,
    in_order: bool,
    /// All commands up to this one have succeeded.
    settled: AtomicU64,
    /// Set while `health` has gates or has failed, so that an event's word is not enough.
    in_doubt: AtomicBool,
    pub(super) held_launches: HeldLaunches,
    state: Mutex<State>,
    pub(super) watcher: Arc<Watcher>,
    /// What to drop once a queue that has failed has come to rest.
    pub(super) wreckage: Backlog<Share>,
}

#[derive(Default)]
struct State {
    issued: u64,
    /// Whether any command has waited for an event that may not be of this queue.
    has_waited: bool,
    health: Health,
}

/// What the next command waits for.
#[derive(Default)]
struct Waits {
    signals: Vec<Signal>,
    /// The gates that hold those events back.
    gates: Vec<Signal>,
    /// How many commands the waiting queue had issued when these were looked up.
    seen: u64,
    /// Whether all of them are known to be commands of the waiting queue.
    are_own: bool,
}

impl Timeline {
    pub(super) fn new(
        handle: Owned<kind::Queue>,
        device: Device,
        core: Arc<ContextCore>,
        in_order: bool,
        recorder: Option<Recorder>,
    ) -> Self {
        // PoCL's threads read a queue's sub-device after its last event has ended, with no reference
        // of their own. No time is known to be late enough, so it is never released.
        if device.is_part() && device.vendor_key() == "pocl" {
            std::mem::forget(device.clone());
        }
        let (settled, in_doubt, state, watcher, wreckage) = Default::default();
        Self {
            recorder,
            handle,
            device,
            core,
            in_order,
            settled,
            in_doubt,
            held_launches: HeldLaunches::default(),
            state,
            watcher,
            wreckage,
        }
    }

    pub(crate) fn raw(&self) -> sys::cl_command_queue {
        self.handle.raw()
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn core(&self) -> &Arc<ContextCore> {
        &self.core
    }

    pub(super) fn is_in_order(&self) -> bool {
        self.in_order
    }

    pub(super) fn recorder(&self) -> Option<&Recorder> {
        self.recorder.as_ref()
    }

    /// Enqueues a command after everything that conflicts with its `usages`. The caller has
    /// checked that they are of this context. `enqueue` must not ask the driver to block.
    #[inline]
    pub(crate) fn submit<'a>(
        self: &Arc<Self>,
        command: Command<'_>,
        usages: impl IntoIterator<Item = Usage<'a>, IntoIter: Clone>,
        enqueue: impl FnOnce(Slot) -> Result<(), Failure>,
    ) -> Result<()> {
        self.issue(command, usages.into_iter(), None, false, enqueue).map(drop)
    }

    /// Like `submit`, with the command's event. If it fails, the command is not running.
    pub(crate) fn submit_with_event<'a>(
        self: &Arc<Self>,
        command: Command<'_>,
        usages: impl IntoIterator<Item = Usage<'a>, IntoIter: Clone>,
        enqueue: impl FnOnce(Slot) -> Result<(), Failure>,
    ) -> Result<Event> {
        let mark = self.issue(command, usages.into_iter(), None, true, enqueue)?;
        let signal = mark.signal.expect("`issue` gives the event that it is asked for");
        Ok(Event::of_command(signal, self.clone(), mark.count))
    }

    /// Holds all later commands back until the earlier ones and `event` have ended.
    pub(super) fn barrier(self: &Arc<Self>, event: Option<&Event>) -> Result<()> {
        let mut waits = Waits::default();
        if let Some(event) = event {
            let signal = event.signal().clone();
            match event.command() {
                Some((timeline, count)) => {
                    timeline.resolve(Mark { count, signal: Some(signal) }, &mut waits)?;
                    timeline.flush()?;
                }
                None => (waits.signals, waits.gates) = (vec![signal.clone()], vec![signal]),
            }
        }
        // SAFETY: the slot holds all the arguments.
        let enqueue = unsafe { enqueue!(clEnqueueBarrierWithWaitList()) };
        self.issue(Command::SILENT, [].into_iter(), Some(waits), false, enqueue).map(drop)
    }

    pub(crate) fn marker(self: &Arc<Self>) -> Result<Event> {
        // SAFETY: the slot holds all the arguments.
        self.submit_with_event(Command::SILENT, [], unsafe {
            enqueue!(clEnqueueMarkerWithWaitList())
        })
    }

    #[inline]
    fn issue<'a>(
        self: &Arc<Self>,
        command: Command<'_>,
        usages: impl Iterator<Item = Usage<'a>> + Clone,
        mut waits: Option<Waits>,
        mut wants_event: bool,
        enqueue: impl FnOnce(Slot) -> Result<(), Failure>,
    ) -> Result<Mark> {
        // Other queues are locked here, before this one, so no thread ever holds two.
        if !usages.clone().all(|usage| usage.stamps.is_at_home(self)) {
            waits = Some(self.dependencies(&mut usages.clone())?);
            // Memory that has crossed queues will do so again, and an event is a finer thing to
            // wait for than a later marker.
            wants_event = true;
        }
        let recorder = self.recorder.as_ref().filter(|_| command.kind != CommandKind::Silent);

        let mut state = lock(&self.state);
        let mut list = Vec::new();
        if let Some(waits) = &waits {
            self.add_gates(&mut state, waits)?;
            list.extend(waits.signals.iter().map(Signal::raw));
        }
        let held = (!state.health.is_beyond_doubt()).then(hold_gates);
        if held.is_some() {
            self.check(&mut state, u64::MAX)?;
        }
        let signal =
            self.call(&state.health.gates, list, wants_event || recorder.is_some(), enqueue)?;
        drop(held);
        state.issued += 1;
        let mark = Mark { count: state.issued, signal };
        let seen = waits.as_ref().map_or(0, |waits| waits.seen);
        for usage in usages {
            usage.stamps.record(self, usage.writes, &mark, seen);
        }
        let may_block = state.health.is_beyond_doubt();
        drop(state);

        if let (Some(recorder), Some(signal)) = (recorder, &mark.signal) {
            recorder.record(self, command, (mark.count, signal.clone()), may_block);
        }
        Ok(mark)
    }

    #[inline]
    fn call(
        &self,
        gates: &[Gate],
        mut waits: Vec<sys::cl_event>,
        wants_event: bool,
        enqueue: impl FnOnce(Slot) -> Result<(), Failure>,
    ) -> Result<Option<Signal>, Failure> {
        let wants_event = wants_event || !gates.is_empty();
        // Out of order, a list would keep a marker from waiting for everything.
        if !gates.is_empty() && (self.in_order || !waits.is_empty()) {
            waits.extend(gates.iter().filter_map(|gate| gate.signal.anchor()).map(Signal::raw));
        }
        let mut event = ptr::null_mut();
        enqueue(Slot {
            queue: self.raw(),
            num_waits: waits.len() as u32,
            waits: if waits.is_empty() { ptr::null() } else { waits.as_ptr() },
            event: if wants_event { &raw mut event } else { ptr::null_mut() },
        })?;
        if !wants_event {
            return Ok(None);
        }
        if event.is_null() {
            // SAFETY: the queue is live. Nothing else can tell when the command has ended.
            unsafe { sys::clFinish(self.raw()) }?;
            return Err(Failure::Null { call: "clEnqueue*" });
        }
        // SAFETY: the call made this event for us.
        let signal = Signal::new(unsafe { Owned::adopt(event) });
        self.keep(gates, &signal);
        Ok(Some(signal))
    }

    fn keep(&self, gates: &[Gate], signal: &Signal) {
        if !gates.is_empty() && self.device.vendor_key() == "pocl" {
            gates.iter().for_each(|gate| gate.signal.keep(signal));
        }
    }

    fn raw_marker(&self, gates: &[Gate], waits: Vec<sys::cl_event>) -> Result<Signal, Failure> {
        // SAFETY: the slot holds all the arguments.
        let signal =
            self.call(gates, waits, true, unsafe { enqueue!(clEnqueueMarkerWithWaitList()) })?;
        Ok(signal.expect("`call` gives the event that it is asked for"))
    }

    #[cold]
    fn dependencies(&self, usages: &mut dyn Iterator<Item = Usage<'_>>) -> Result<Waits> {
        let mut waits = Waits { seen: lock(&self.state).issued, are_own: true, ..Waits::default() };
        let mut dependencies = Vec::new();
        for usage in usages {
            usage.stamps.dependencies(self, usage.writes, &mut dependencies);
        }
        for run in dependencies.chunk_by(|a, b| Arc::ptr_eq(&a.timeline, &b.timeline)) {
            for Dependency { timeline, mark } in run {
                timeline.resolve(mark.clone(), &mut waits)?;
            }
            // A command that another queue waits for must be on its way.
            if !ptr::eq(&*run[0].timeline, self) {
                waits.are_own = false;
                run[0].timeline.flush()?;
            }
        }
        waits.signals.sort_by_key(Signal::raw);
        waits.signals.dedup_by_key(|signal| signal.raw());
        Ok(waits)
    }

    /// Adds an event that ends no earlier than this queue's command `mark`.
    fn resolve(&self, mark: Mark, waits: &mut Waits) -> Result<()> {
        let mut state = lock(&self.state);
        let held = hold_gates();
        self.check(&mut state, mark.count)?;
        let gates = &state.health.gates;
        let (earlier, later) =
            gates.split_at(gates.partition_point(|g| g.first_held <= mark.count));
        for gate in earlier {
            if !waits.gates.iter().any(|known| known.is(&gate.signal)) {
                waits.gates.push(gate.signal.clone());
            }
        }
        let signal = match (mark.signal, later.first()) {
            (Some(signal), _) => signal,
            (None, Some(gate)) => gate.before.clone(),
            (None, None) => self.raw_marker(gates, Vec::new())?,
        };
        drop((held, state));
        waits.signals.push(signal);
        Ok(())
    }

    fn add_gates(&self, state: &mut State, waits: &Waits) -> Result<()> {
        state.has_waited |= !waits.signals.is_empty() && !waits.are_own;
        for signal in &waits.gates {
            let _held = hold_gates();
            self.check(state, u64::MAX)?;
            if !state.health.gates.iter().any(|gate| gate.signal.is(signal)) {
                let (first_held, before) =
                    (state.issued + 1, self.raw_marker(&state.health.gates, Vec::new())?);
                let gate = Gate { signal: signal.clone(), first_held, before };
                self.keep(std::slice::from_ref(&gate), &gate.before);
                // Markers that have no list get the anchor through this one.
                if let Some(anchor) = signal.anchor().filter(|_| !self.in_order) {
                    signal.keep(&self.raw_marker(&state.health.gates, vec![anchor.raw()])?);
                }
                state.health.gates.push(gate);
                self.in_doubt.store(true, Ordering::Release);
            }
        }
        let gates = &state.health.gates;
        let is_gate = |signal: &&Signal| waits.gates.iter().any(|gate| gate.is(signal));
        let earlier = waits.signals.iter().filter(|signal| !is_gate(signal));
        earlier.for_each(|signal| self.keep(gates, signal));
        Ok(())
    }

    fn check(&self, state: &mut State, count: u64) -> Result<()> {
        let outcome = state.health.check(count);
        self.in_doubt.store(!state.health.is_beyond_doubt(), Ordering::Release);
        outcome
    }

    /// Fails if command `count` is known to be lost, whatever its own event says.
    pub(super) fn confirm(&self, count: u64) -> Result<()> {
        if !self.in_doubt.load(Ordering::Acquire) {
            return Ok(());
        }
        self.check(&mut lock(&self.state), count)
    }

    /// Whether the command is known to have succeeded.
    pub(super) fn has_done(&self, mark: &Mark) -> bool {
        mark.count <= self.settled.load(Ordering::Acquire)
            || (!self.in_doubt.load(Ordering::Acquire)
                && mark.signal.as_ref().is_some_and(Signal::is_complete))
    }

    pub(crate) fn flush(&self) -> Result<()> {
        // SAFETY: the queue is live.
        Ok(unsafe { sys::clFlush(self.raw()) }?)
    }

    /// Waits for command `count`, whose event is `signal`. The command is over when this returns.
    pub(super) fn wait(&self, signal: &Signal, count: u64) -> Result<()> {
        // Some drivers start nothing before a flush. If it fails, the wait must still be made.
        let _ = self.flush();
        // Intel's CPU driver takes longer to wake a waiter than to run a small command.
        if self.device.is_intel_cpu_driver() {
            signal.spin(Duration::from_micros(20));
        }
        let outcome = signal.wait();
        if let Err(WaitError::Driver(_)) = outcome {
            self.outlast();
        }
        self.confirm(count)?;
        match outcome {
            Ok(()) => self.settle(if self.in_order { count } else { 0 }),
            Err(error) => return Err(self.give_up(error.into())),
        }
        Ok(())
    }

    /// The last means to wait for the commands so far. A driver that keeps refusing has lost its
    /// device, and runs nothing.
    pub(super) fn outlast(&self) {
        // SAFETY: the queue is live.
        (0..3).find(|_| unsafe { sys::clFinish(self.raw()) }.is_ok());
    }

    pub(crate) fn finish(self: &Arc<Self>) -> Result<()> {
        let (issued, has_waited) = {
            let state = lock(&self.state);
            (state.issued, state.has_waited)
        };
        self.confirm(u64::MAX)?;
        // `clFinish` reports a crashed kernel, but not a failure that came through an event.
        if has_waited {
            self.marker()?.wait()?;
        // SAFETY: the queue is live.
        } else if let Err(failure) = unsafe { sys::clFinish(self.raw()) } {
            return Err(self.give_up(failure.into()));
        }
        self.settle(issued);
        Ok(())
    }

    fn settle(&self, count: u64) {
        self.settled.fetch_max(count, Ordering::AcqRel);
        if let Some(recorder) = &self.recorder {
            recorder.collect(count);
        }
    }

    /// Nobody can tell which command failed, so all that are not known to be good are lost.
    pub(crate) fn give_up(&self, error: Error) -> Error {
        let first = self.settled.load(Ordering::Acquire) + 1;
        let call = error.call().unwrap_or("the driver");
        let status = error.status().unwrap_or(Status::OUT_OF_RESOURCES);
        let mut state = lock(&self.state);
        state.health.fail(first, call, status);
        self.in_doubt.store(true, Ordering::Release);
        error
    }

    /// Waits for the commands so far, unless they may be waiting for this very thread.
    pub(crate) fn finish_unless_gated(self: &Arc<Self>) -> Result<()> {
        self.confirm(u64::MAX)?;
        if self.is_in_doubt() { Ok(()) } else { self.finish() }
    }

    /// Whether the queue waits for a gate that it has not seen complete, or has failed.
    #[inline]
    pub(super) fn is_in_doubt(&self) -> bool {
        self.in_doubt.load(Ordering::Acquire)
    }

    /// Waits for the callbacks of the commands so far, but for those that an open gate holds back.
    pub(super) fn await_callbacks(&self) {
        if self.watcher.is_idle() {
            return;
        }
        let state = lock(&self.state);
        let first_left = state.health.first_held().unwrap_or(state.issued + 1);
        drop(state);
        self.watcher.await_jobs_before(first_left);
    }

    pub(super) fn release(self) -> Result<(), Failure> {
        drop((self.recorder, self.state));
        self.handle.release()
    }
}
