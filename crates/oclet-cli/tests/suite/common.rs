//! Running the binary and checking what it said.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

/// The binary under test. `OCLET_TEST_BINARY` names it when the tests were built elsewhere.
pub fn binary() -> PathBuf {
    std::env::var_os("OCLET_TEST_BINARY").unwrap_or(env!("CARGO_BIN_EXE_oclet").into()).into()
}

/// The command with these arguments. Add more, then call [`Run::run`].
pub fn oclet(args: &[&str]) -> Command {
    let mut command = Command::new(binary());
    command.args(args).env_remove("CLICOLOR_FORCE");
    command
}

/// Like [`oclet`], on two PoCL devices of one name if PoCL is installed.
pub fn oclet_on_two_devices(args: &[&str]) -> Command {
    let mut command = oclet(args);
    command.env("POCL_DEVICES", "pthread pthread").env("OCLET_DEVICE", "pocl");
    command
}

/// The ids of those two devices, best first. Without PoCL it skips the test: just return.
pub fn two_devices() -> Option<[String; 2]> {
    let listing = oclet_on_two_devices(&["devices", "--json"]).run().json();
    let Some([first, second]) = listing["devices"].as_array().map(Vec::as_slice) else {
        skip("PoCL, for two devices");
        return None;
    };
    Some([first, second].map(|device| device["id"].as_str().unwrap().to_owned()))
}

pub trait Run {
    /// Runs to the end and collects the output.
    fn run(&mut self) -> Ran;
}

impl Run for Command {
    fn run(&mut self) -> Ran {
        let output = self.output().unwrap_or_else(|error| panic!("cannot run {self:?}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

#[derive(Debug)]
pub struct Ran {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Asserts success, and that stdout has all these parts.
    #[track_caller]
    pub fn succeeds(self, parts: &[&str]) -> Self {
        self.check(0, &self.stdout, parts);
        self
    }

    /// Asserts this exit status, and that stderr has all these parts.
    #[track_caller]
    pub fn fails(self, status: i32, parts: &[&str]) -> Self {
        self.check(status, &self.stderr, parts);
        self
    }

    /// Asserts that stdout is one JSON document, and returns it.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        let parsed = serde_json::from_str(&self.stdout);
        assert!(parsed.is_ok(), "stdout is not JSON: {self:#?}");
        parsed.unwrap()
    }

    #[track_caller]
    fn check(&self, status: i32, stream: &str, parts: &[&str]) {
        assert_eq!(self.status, Some(status), "{self:#?}");
        for part in parts {
            assert!(stream.contains(part), "{part:?} is missing: {self:#?}");
        }
    }
}

/// Says that the running test cannot be done here. Call it and return.
pub fn skip(missing: &str) {
    // The harness hides what passing tests print, but not what they write to the stream.
    let test = std::thread::current().name().unwrap_or("test").to_owned();
    let line = format!("SKIPPED {test}: needs {missing}\n");
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}
