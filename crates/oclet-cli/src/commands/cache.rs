//! `oclet cache`.

use std::time::{Duration, UNIX_EPOCH};

use oclet::{CacheEntry, ProgramCache};
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome};
use crate::output::{self, text};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the folder
    Dir,
    /// List the programs, the most recently used first
    List,
    /// Remove every program, and leave other files in the folder alone
    Clear,
}

pub fn run(args: Args) -> Outcome {
    let cache = ProgramCache::from_env().ok_or_else(|| {
        Failure::new("this user has no cache folder; choose one with OCLET_CACHE_DIR")
    })?;
    let dir = cache.dir().to_string_lossy();
    match (args.action, args.json) {
        (Action::Dir, true) => output::json(&json!({ "dir": dir }))?,
        (Action::Dir, false) => output::line(text(dir))?,
        (Action::List, true) => {
            let entries: Value = cache.entries()?.iter().map(to_json).collect();
            output::json(&json!({ "dir": dir, "entries": entries }))?;
        }
        (Action::List, false) => {
            let entries = cache.entries()?;
            if !entries.is_empty() {
                let rows: Vec<_> = entries.iter().map(to_row).collect();
                output::table(["PROGRAM", "DEVICE", "SIZE", "LAST USED"], &rows)?;
            }
            let size = output::size(entries.iter().map(CacheEntry::size).sum());
            output::note(format_args!("{}, {size}, in {}", count(entries.len()), text(dir)));
        }
        (Action::Clear, true) => output::json(&json!({ "dir": dir, "removed": cache.clear()? }))?,
        (Action::Clear, false) => {
            output::note(format_args!("removed {} from {}", count(cache.clear()?), text(dir)));
        }
    }
    Ok(())
}

fn count(entries: usize) -> String {
    format!("{entries} {}", if entries == 1 { "entry" } else { "entries" })
}

fn to_row(entry: &CacheEntry) -> [String; 4] {
    [
        entry.program().unwrap_or("(damaged)").replace('\n', " "),
        entry.device().unwrap_or("").replace('\n', " "),
        output::size(entry.size()),
        ago(entry.last_used().elapsed().unwrap_or_default()),
    ]
}

fn ago(age: Duration) -> String {
    let units = [(86_400, "d"), (3600, "h"), (60, "min")];
    let (seconds, unit) = units.into_iter().find(|(s, _)| age.as_secs() >= *s).unwrap_or((1, "s"));
    format!("{} {unit} ago", age.as_secs() / seconds)
}

fn to_json(entry: &CacheEntry) -> Value {
    json!({
        "program": entry.program(),
        "device": entry.device(),
        "size": entry.size(),
        "last_used": entry.last_used().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
        "path": entry.path().to_string_lossy(),
    })
}
