//! `oclet lock`: real processes that compete for two devices.

mod command;
mod contention;
mod folder;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod makers;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::common::{Run, binary, oclet_on_two_devices, two_devices};

/// Says its device and its pid, then lives until its input ends.
const HOLD: &str = "echo $OCLET_DEVICE $$; exec cat";

/// Two devices with a lock folder of their own.
struct Machine {
    folder: tempfile::TempDir,
    ids: [String; 2],
}

impl Machine {
    /// Without PoCL it skips the test: just return.
    fn new() -> Option<Self> {
        Some(Self { ids: two_devices()?, folder: tempfile::tempdir().unwrap() })
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn oclet(&self, args: &[&str]) -> Command {
        let mut command = oclet_on_two_devices(args);
        command.env("OCLET_LOCK_DIR", self.path()).env("OCLET", binary());
        command
    }

    /// `oclet lock OPTIONS -- sh -c SCRIPT`. The script finds the binary in `$OCLET`.
    fn lock(&self, options: &[&str], script: &str) -> Command {
        self.oclet(&[&["lock"], options, &["--", "sh", "-c", script]].concat())
    }

    /// A script that runs in the machine's environment, with no lock.
    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        let model = self.oclet(&[]);
        let variables = model.get_envs().filter_map(|(name, value)| Some((name, value?)));
        shell.args(["-c", script]).envs(variables);
        shell
    }

    /// The entry of the first or second device in `oclet devices`.
    fn listed(&self, index: usize) -> Value {
        self.oclet(&["devices", "--json"]).run().succeeds(&[]).json()["devices"][index].clone()
    }

    /// The file that oclutils locks for the first or second device.
    fn oclutils_file(&self, index: usize) -> PathBuf {
        let device = self.listed(index);
        let (platform, _) = self.ids[index].split_once(':').unwrap();
        let [driver, name] = ["platform", "name"].map(|key| device[key].as_str().unwrap());
        let names = format!("{driver} {name}").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        self.path().join(format!("OpenCL_Platform{platform}_Device{index}__{names}.lck"))
    }

    fn files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path()).unwrap().map(|entry| entry.unwrap().path()).collect()
    }
}

/// A process that runs a script like [`HOLD`], and ends when this is dropped.
struct Job {
    process: Child,
    device: String,
    script_pid: u32,
}

impl Job {
    /// Returns once the script runs.
    fn start(command: &mut Command) -> Self {
        Self::join(Self::spawn(command))
    }

    fn spawn(command: &mut Command) -> Child {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
    }

    fn join(mut process: Child) -> Self {
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let (device, pid) = line.trim().split_once(' ').expect("the script did not start");
        Self { device: device.to_owned(), script_pid: pid.parse().unwrap(), process }
    }

    /// Waits for the process without ending the script's input.
    fn status(&mut self) -> Option<i32> {
        eventually(|| self.process.try_wait().unwrap().is_some());
        self.process.try_wait().unwrap().unwrap().code()
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        // Waiting closes the input first.
        let _ = self.process.wait();
    }
}

fn send(signal: i32, pid: u32) {
    // SAFETY: the call takes no pointer.
    assert_eq!(unsafe { libc::kill(pid as _, signal) }, 0);
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}
