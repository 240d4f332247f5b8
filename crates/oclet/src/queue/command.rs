//! What describes a command, and what its `clEnqueue*` call is given.

use crate::sys;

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
