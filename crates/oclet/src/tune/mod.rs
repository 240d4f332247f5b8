//! Finds the fastest settings of a kernel on a device, and remembers them.
//!
//! A [`Space`] lists the values that each parameter may take, and [`Settings`] give each parameter
//! one of them. A [`Tunable`] is a named space for one program. A [`Tuner`] tries candidates from
//! it, and its [`Report`] can save the winner in the [`Store`], where later runs find it. Nothing
//! is tuned unless a `Tuner` is run.
//!
//! ```
//! use oclet::tune::{Space, Tunable, Tuner};
//! use oclet::{Device, NdRange, Program, Queue};
//!
//! let queue = Queue::new(&Device::best()?)?;
//! let source = Program::builder().source("twice.cl", "kernel void twice(global int* x) {
//!     for (int i = 0; i < EACH; i++) x[get_global_id(0) * EACH + i] *= 2;
//! }");
//! let space = Space::new().parameter("EACH", [1, 4]).parameter("group", [16]);
//! let twice = Tunable::new("twice", &source, space)?;
//!
//! let mut x = queue.upload(&[21; 256])?;
//! let report = Tuner::new(&queue).run(
//!     &twice,
//!     &[256],
//!     &mut x,
//!     |settings| source.clone().define("EACH", settings["EACH"]).build(&queue)?.kernel("twice"),
//!     |kernel, settings, x| {
//!         let range = NdRange::new(256 / settings["EACH"]).local(settings["group"]);
//!         // SAFETY: the work-items share out the 256 elements.
//!         unsafe { kernel.args((x,)).launch(&queue, range) }
//!     },
//!     |x| Ok(queue.download(x)? == [42; 256]),
//! )?;
//! assert!(report.trials().iter().all(|trial| trial.time().is_some()));
//! // After `report.save()?`, `twice.settings(&queue, &[256])` gives the winner in any process.
//! # oclet::Result::<()>::Ok(())
//! ```
//!
//! oclet's own kernels are tuned in the same way: see [`BuiltIn`]. Settings can change the order of
//! a sum of floats, and so how it rounds.

// How one of oclet's modules registers its kernels is told at the top of family.rs.

mod space;

mod entry;
mod store;

mod lookup;
mod tunable;

mod model;
mod search;

mod report;
mod restore;
mod trials;

mod family;
mod tuner;

pub use entry::Entry;
pub use family::BuiltIn;
pub(crate) use family::{Family, Workload, workload};
pub use report::{Outcome, Progress, Report, Trial};
pub use restore::Restore;
pub use space::{Settings, Space};
pub use store::{Listing, Store};
pub use tunable::Tunable;
pub use tuner::Tuner;
