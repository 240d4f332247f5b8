//! Who gets a device.

use std::fs;
use std::time::Duration;

use super::{HOLD, Job, Machine, send};
use crate::common::Run;

#[test]
fn sixty_four_jobs_all_finish_and_no_two_hold_one_device() {
    let Some(machine) = Machine::new() else { return };
    // `mkdir` fails if another job is inside.
    let script = r#"cd "$OCLET_LOCK_DIR" && mkdir "in-$OCLET_DEVICE" && sleep 0.03 &&
                    echo "$OCLET_DEVICE" >> log && rmdir "in-$OCLET_DEVICE""#;
    let start = |_| machine.lock(&["--wait", "300"], script).spawn().unwrap();
    let jobs: Vec<_> = (0..64).map(start).collect();
    let statuses: Vec<_> = jobs.into_iter().map(|mut job| job.wait().unwrap().code()).collect();
    assert_eq!(statuses, [Some(0); 64]);
    let log = fs::read_to_string(machine.path().join("log")).unwrap();
    assert_eq!(log.lines().count(), 64);
    assert!(machine.ids.iter().all(|id| log.contains(id)), "a device stood idle");
}

#[test]
fn two_jobs_run_at_once_and_the_third_waits() {
    let Some(machine) = Machine::new() else { return };
    let [first, second] = [0, 1].map(|_| Job::start(&mut machine.lock(&[], HOLD)));
    assert_eq!([&first.device, &second.device], machine.ids.each_ref());
    let mut third = Job::spawn(&mut machine.lock(&["--wait", "forever"], HOLD));

    let holders = [&first, &second].map(|job| format!("process {} (", job.process.id()));
    let holders = holders.each_ref().map(String::as_str);
    let named = if cfg!(target_os = "linux") { &holders[..] } else { &[] };
    assert_eq!(machine.lock(&[], "echo ran").run().fails(75, named).stdout, "");
    machine.lock(&["--wait", "0.2"], "true").run().fails(75, &["after 200ms"]);
    assert!(third.try_wait().unwrap().is_none());

    drop(second);
    assert_eq!(Job::join(third).device, machine.ids[1]);
}

#[test]
fn a_killed_holder_frees_its_device() {
    let Some(machine) = Machine::new() else { return };
    let only = ["-d", &machine.ids[0], "--wait", "60"];
    let mut job = Job::start(&mut machine.lock(&only, HOLD));
    send(libc::SIGKILL, job.script_pid);
    assert_eq!(job.status(), Some(128 + libc::SIGKILL));
    machine.lock(&only[..2], "true").run().succeeds(&[]);

    // Now with no process left to tidy up.
    let job = Job::start(&mut machine.lock(&only, HOLD));
    send(libc::SIGKILL, job.process.id());
    send(libc::SIGKILL, job.script_pid);
    machine.lock(&only, "true").run().succeeds(&[]);
}

#[test]
fn devices_shows_what_is_in_use_and_by_whom() {
    let Some(machine) = Machine::new() else { return };
    assert_eq!(machine.listed(1)["in_use"], false);
    assert!(machine.files().is_empty());
    let job = Job::start(&mut machine.lock(&["-d", &machine.ids[1]], HOLD));
    assert_eq!([0, 1].map(|index| machine.listed(index)["in_use"].clone()), [false, true]);
    if cfg!(target_os = "linux") {
        assert_eq!(machine.listed(1)["holder"]["pid"], job.process.id());
        machine.oclet(&["devices"]).run().succeeds(&[&format!("by process {}", job.process.id())]);
    }
    drop(job);
    assert_eq!(machine.listed(1)["in_use"], false);
}

#[test]
#[cfg(target_os = "linux")]
fn flock_on_the_oclutils_file_excludes_us_and_the_reverse() {
    let Some(machine) = Machine::new() else { return };
    let (file, only) = (machine.oclutils_file(1), ["-d", &machine.ids[1]]);
    let flock = |script| {
        let mut command = std::process::Command::new("flock");
        command.arg("-n").arg(&file).args(["sh", "-c", script]).env("OCLET_DEVICE", "theirs");
        command
    };
    let theirs = Job::start(&mut flock(HOLD));
    machine.lock(&only, "true").run().fails(75, &["(flock)"]);
    assert_eq!(machine.listed(1)["holder"]["pid"], theirs.process.id());
    machine.lock(&[], "echo $OCLET_DEVICE").run().succeeds(&[&machine.ids[0]]);
    drop(theirs);

    let ours = Job::start(&mut machine.lock(&only, HOLD));
    flock("true").run().fails(1, &[]);
    // oclutils empties the file whenever it looks.
    fs::write(&file, "").unwrap();
    assert_eq!(machine.listed(1)["in_use"], true);
    drop(ours);
    flock("true").run().succeeds(&[]);
}

#[test]
fn a_waiting_job_can_be_interrupted() {
    let Some(machine) = Machine::new() else { return };
    let only = ["-d", &machine.ids[0], "--wait", "forever"];
    let _holder = Job::start(&mut machine.lock(&only, HOLD));
    let process = Job::spawn(&mut machine.lock(&only, HOLD));
    let mut waiter = Job { process, device: String::new(), script_pid: 0 };
    std::thread::sleep(Duration::from_millis(300));
    send(libc::SIGTERM, waiter.process.id());
    assert_eq!(waiter.status(), None);
}
