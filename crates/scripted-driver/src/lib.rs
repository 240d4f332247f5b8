//! An OpenCL driver that misbehaves on request, for what real drivers cannot be made to do.
//!
//! It is a real ICD, opened by the system's loader. It hands each call on to PoCL, so results are
//! real, unless its [`Script`] says otherwise. It logs every call and counts every handle.
//!
//! A test gives a process its first script with [`Script::install`]. Inside that process, [`Remote`]
//! changes the script and reads the [`Report`].

mod backend;
mod call;
mod deferral;
mod intercept;
mod ledger;
mod remote;
mod script;
mod table;

pub use remote::{Remote, is_available};
pub use script::{Effect, Logged, Report, Rule, Script};
