//! What the compiler had to say of code that did build.

use crate::engine::Engine;
use crate::{Diagnostic, Queue, Result, ResultExt};

/// The compiler's warnings about the snippets, operators and predicates that were built for the
/// queue's device and context since the last call, with their notes.
///
/// Each text is built once, when it first runs, so its warnings come once. The last 1,000 are kept.
///
/// ```
/// use oclet::algo::{self, Snippet};
/// use oclet::{Device, Queue};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let mut x = queue.upload(&[1, 2])?;
/// // SAFETY: a comparison is defined for all values.
/// unsafe { algo::map(&queue, Snippet::new("x == 0;").update("x", &mut x))? };
/// for warning in algo::take_warnings(&queue)? {
///     eprintln!("{warning}"); // snippet:1:3: warning: equality comparison result unused
/// }
/// # oclet::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn take_warnings(queue: &Queue) -> Result<Vec<Diagnostic>> {
    Engine::of(queue).map(|engine| engine.take_warnings()).at_caller()
}
