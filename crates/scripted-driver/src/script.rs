//! What tests tell the driver, and what it tells them.

use serde::{Deserialize, Serialize};

/// How the driver behaves. By default it is one platform with one sound device.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Script {
    /// For each platform, which of PoCL's devices it lists. Only the first script's list counts.
    pub platforms: Vec<Vec<usize>>,
    /// Leaves the entry points of OpenCL 2.0 and later null, so that calling one crashes. Only the
    /// first script's value counts.
    pub lacks_later_entries: bool,
    /// Holds every copy to or from the host back until someone waits.
    pub defers_copies: bool,
    /// How many bytes of buffers there is room for.
    pub memory: usize,
    /// The first rule that applies to a call decides what happens.
    pub rules: Vec<Rule>,
}

impl Default for Script {
    fn default() -> Self {
        Self {
            platforms: vec![vec![0]],
            lacks_later_entries: false,
            defers_copies: false,
            memory: usize::MAX,
            rules: Vec::new(),
        }
    }
}

impl Script {
    /// The default script with these rules.
    pub fn new(rules: impl IntoIterator<Item = Rule>) -> Self {
        Self { rules: rules.into_iter().collect(), ..Self::default() }
    }
}

/// What happens to a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    /// It does nothing and gives this code. A release still releases.
    Fail(i32),
    /// Like `Fail`, but a wait first lets the commands end, as on a device that has been lost.
    Lose(i32),
    /// It does nothing, writes nothing and reports success.
    Ignore,
    /// A query answers with these bytes.
    Answer(Vec<u8>),
    /// A query claims that its answer has this size.
    Size(usize),
    /// A read or write of a buffer leaves out its last byte.
    Shorten,
    /// It starts this many milliseconds late.
    Delay(u64),
    /// It ends the process with a signal.
    Crash,
}

/// An effect, and the calls that it applies to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    pub(crate) effect: Effect,
    pub(crate) prefix: String,
    pub(crate) query: Option<u32>,
    pub(crate) subject: Option<usize>,
    pub(crate) skip: usize,
    pub(crate) times: usize,
}

impl Rule {
    /// Applies to every call whose name starts with `prefix`.
    pub fn new(prefix: &str, effect: Effect) -> Self {
        let prefix = prefix.to_owned();
        Self { effect, prefix, query: None, subject: None, skip: 0, times: usize::MAX }
    }

    /// Applies to every `clGet*Info` call that asks this query.
    pub fn query(query: u32, effect: Effect) -> Self {
        Self { query: Some(query), ..Self::new("clGet", effect) }
    }

    /// Answers a query with this text and a terminator.
    pub fn text(query: u32, text: impl AsRef<[u8]>) -> Self {
        Self::query(query, Effect::Answer([text.as_ref(), b"\0"].concat()))
    }

    /// Applies only to calls about this platform, or this one of PoCL's devices.
    pub fn on(self, index: usize) -> Self {
        Self { subject: Some(index), ..self }
    }

    /// Lets the first `calls` that match go by.
    pub fn after(self, calls: usize) -> Self {
        Self { skip: calls, ..self }
    }

    /// Applies to no more than this many calls.
    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }
}

/// What the driver has seen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// The calls since the script began.
    pub calls: Vec<Logged>,
    /// For each object that has not been released, the call that made it.
    pub live: Vec<String>,
    /// What the program did that OpenCL forbids.
    pub offences: Vec<String>,
    /// How many copies are being held back.
    pub deferred: usize,
}

impl Report {
    /// How many calls have a name that starts with `prefix`.
    pub fn count(&self, prefix: &str) -> usize {
        self.calls.iter().filter(|call| call.name.starts_with(prefix)).count()
    }
}

/// One call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Logged {
    /// The function.
    pub name: String,
    /// What a `clGet*Info` call asked.
    pub query: Option<u32>,
    /// Whether it asked for an event.
    pub makes_event: bool,
    /// Whether a rule applied to it.
    pub is_scripted: bool,
}
