//! What tests tell the driver, and what it tells them.

use serde::{Deserialize, Serialize};

use crate::Habit;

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
    /// Variables that hide devices. Each lists those that stay, by their aliases or by their places
    /// among those that the one before it has left. Only the first script's list counts.
    pub filters: Vec<String>,
    /// Whether the devices that stay keep their order. Only the first script's value counts.
    pub keeps_order: bool,
    /// What a filter may call each of PoCL's devices. Only the first script's list counts.
    pub aliases: Vec<String>,
    /// What happens to the calls that no rule applies to.
    pub habits: Vec<Habit>,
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
            filters: Vec::new(),
            keeps_order: false,
            aliases: Vec::new(),
            habits: Vec::new(),
            rules: Vec::new(),
        }
    }
}

impl Script {
    /// The default script with these rules.
    pub fn new(rules: impl IntoIterator<Item = Rule>) -> Self {
        Self { rules: rules.into_iter().collect(), ..Self::default() }
    }

    /// Those of PoCL's `devices` that this process's variables leave.
    pub(crate) fn visible(&self, devices: &[usize]) -> Vec<usize> {
        let lists = self.filters.iter().filter_map(|name| std::env::var(name).ok());
        lists.fold(devices.to_vec(), |left, list| {
            let find = |entry: &str| match entry.parse::<usize>() {
                Ok(place) => left.get(place).copied(),
                Err(_) => self.aliases.iter().position(|alias| alias == entry),
            };
            let mut picked: Vec<_> = list.split(',').map_while(find).collect();
            if self.keeps_order {
                picked.sort_unstable();
            }
            picked
        })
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

    /// Answers a query with these bytes.
    pub fn bytes(query: u32, bytes: impl Into<Vec<u8>>) -> Self {
        Self::query(query, Effect::Answer(bytes.into()))
    }

    /// Answers a query with a number of 32 bits.
    pub fn int(query: u32, number: u32) -> Self {
        Self::bytes(query, number.to_ne_bytes())
    }

    /// Answers a query with a number of 64 bits.
    pub fn long(query: u32, number: u64) -> Self {
        Self::bytes(query, number.to_ne_bytes())
    }

    /// Answers a query with one `size_t` or several.
    pub fn sizes(query: u32, sizes: &[usize]) -> Self {
        Self::bytes(query, Vec::from_iter(sizes.iter().flat_map(|size| size.to_ne_bytes())))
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
