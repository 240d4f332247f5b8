//! Asks a question of another process of this program, so that a driver's crash or hang is an answer.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, io};

use serde_json::{Value, json};

use crate::failure::{Failure, Outcome};

/// How many of a dying driver's last lines are shown.
const LAST_WORDS: usize = 4;

/// Why a child gave no answer. It prints as the rest of a sentence: `failed: …`.
pub enum Problem {
    Failed(String),
    Crashed { status: ExitStatus, last_words: String },
    Hung(Duration),
}

/// Runs a child for at most `limit`. `prepare` gives it its arguments, among them the path that it
/// must [`answer`] to.
pub fn ask(limit: Duration, prepare: impl FnOnce(&mut Command, &Path)) -> Result<Value, Problem> {
    // Files, because drivers print on both streams and a full pipe would stall them.
    let folder = tempfile::tempdir()?;
    let (answer, log) = (folder.path().join("answer"), folder.path().join("log"));
    let mut command = Command::new(std::env::current_exe()?);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log)?);
    // A cached program would hide a broken compiler.
    prepare(command.env("OCLET_NO_CACHE", "1"), &answer);

    let (mut child, start) = (command.spawn()?, Instant::now());
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if start.elapsed() >= limit {
            // There is no waiting for it: a process stuck in a GPU's driver may never die.
            child.kill()?;
            return Err(Problem::Hung(limit));
        }
        std::thread::sleep(Duration::from_millis(5));
    };
    let answer = fs::read(answer).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    match answer.filter(|_: &Value| status.success()) {
        Some(answer) => match answer["error"].as_str() {
            Some(error) => Err(Problem::Failed(error.to_owned())),
            None => Ok(answer),
        },
        None => {
            let log = String::from_utf8_lossy(&fs::read(log)?).into_owned();
            let lines: Vec<_> = log.lines().map(|line| format!("\n  {line:.300}")).collect();
            let last_words = lines[lines.len().saturating_sub(LAST_WORDS)..].concat();
            Err(Problem::Crashed { status, last_words })
        }
    }
}

/// The child's side: leaves a JSON object, or the reason why there is none.
pub fn answer(file: impl AsRef<Path>, answer: Result<Value, String>) -> Outcome {
    let answer = answer.unwrap_or_else(|error| json!({ "error": error }));
    fs::write(file, answer.to_string()).map_err(Failure::from)
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(error) => write!(f, "failed: {error}"),
            Self::Crashed { status, last_words } => write!(f, "crashed ({status}){last_words}"),
            Self::Hung(limit) => write!(f, "did not finish in {limit:?}"),
        }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::Failed(format!("cannot start the check: {error}; is TMPDIR a usable folder?"))
    }
}
