//! Leases within one process. The command's tests set many processes against each other.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{fs, thread};

use oclet::{Device, ErrorKind, Lease, Partition, Queue, Selector, Wait};

use crate::common::{alone, queue, refused, skip};

/// Runs the test again in a process with an empty lock folder: `if in_own_folder() { test }`.
fn in_own_folder() -> bool {
    let folder = tempfile::tempdir().unwrap();
    alone(&[
        ("OCLET_LOCK_DIR", folder.path().to_str().unwrap()),
        ("POCL_DEVICES", "pthread pthread"),
    ])
}

/// In such a process, the device under test and a selector for it alone.
fn one_device() -> Option<(Device, Selector)> {
    let device = in_own_folder().then(|| Device::best().unwrap())?;
    let selector = device.id().to_string().parse().unwrap();
    Some((device, selector))
}

/// In such a process, a selector for two devices.
fn two_devices() -> Option<Selector> {
    let selector: Selector = in_own_folder().then(|| "pocl".parse().unwrap())?;
    if !selector.devices().is_ok_and(|devices| devices.len() == 2) {
        skip("PoCL, for two devices");
        return None;
    }
    Some(selector)
}

fn lock_files() -> Vec<String> {
    let entries = fs::read_dir(Lease::dir()).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_process_that_locks_a_device_twice_is_told_so() {
    let Some((device, selector)) = one_device() else { return };
    let lease = selector.lock(Wait::No).unwrap();
    assert_eq!(lease.device(), &device);
    let holder = format!("{device} is locked by");
    refused(selector.lock(Wait::No), ErrorKind::Busy, &[&holder]);
    let (start, limit) = (Instant::now(), Duration::from_millis(80));
    refused(selector.lock(Wait::For(limit)), ErrorKind::Busy, &[&holder, "after 80ms"]);
    assert!(start.elapsed() >= limit);
    if fs::read("/proc/locks").is_ok_and(|table| !table.is_empty()) {
        assert_eq!(device.holder().unwrap().unwrap().pid(), Some(std::process::id()));
        refused(selector.lock(Wait::No), ErrorKind::Busy, &["this process"]);
    }
    drop(lease);
    assert!(!device.in_use().unwrap());
    drop(selector.lock(Wait::For(Duration::MAX)).unwrap());
}

#[test]
#[cfg(unix)]
fn a_process_that_waits_for_its_own_lease_says_so_once_and_keeps_waiting() {
    let Some((device, selector)) = one_device() else { return };
    let log = tempfile::NamedTempFile::new().unwrap();
    // SAFETY: both descriptors are open, and this process runs no other test.
    unsafe { libc::dup2(std::os::fd::AsRawFd::as_raw_fd(&log), libc::STDERR_FILENO) };
    let warning = format!("waiting for {device}, which this process has locked itself");
    let warnings = || fs::read_to_string(&log).unwrap().matches(&warning).count();

    let (lease, start) = (selector.lock(Wait::No).unwrap(), Instant::now());
    thread::scope(|scope| {
        let waiter = scope.spawn(|| selector.lock(Wait::Forever));
        while warnings() == 0 && start.elapsed() < Duration::from_secs(60) {
            thread::sleep(Duration::from_millis(20));
        }
        // The waiter goes round a few more times.
        thread::sleep(Duration::from_millis(400));
        drop(lease);
        assert_eq!(waiter.join().unwrap().unwrap().device(), &device);
    });
    assert_eq!(warnings(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn the_holder_is_found_while_other_locks_come_and_go() {
    let Some((device, selector)) = one_device() else { return };
    let _lease = selector.lock(Wait::No).unwrap();
    if !fs::read("/proc/locks").is_ok_and(|table| !table.is_empty()) {
        return skip("a system that lists its locks");
    }
    let done = AtomicBool::new(false);
    let misses = thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                let files = [(); 4].map(|()| tempfile::tempfile().unwrap());
                while !done.load(SeqCst) {
                    files.iter().for_each(|file| file.lock().unwrap());
                    files.iter().for_each(|file| file.unlock().unwrap());
                }
            });
        }
        let pid = || device.holder().ok()??.pid();
        let misses = (0..300).filter(|_| pid() != Some(std::process::id())).count();
        done.store(true, SeqCst);
        misses
    });
    assert_eq!(misses, 0);
}

#[test]
fn work_and_questions_make_no_lock_file() {
    let Some((device, _)) = one_device() else { return };
    let queue = queue();
    assert_eq!(queue.download(&queue.upload(&[1, 2]).unwrap()).unwrap(), [1, 2]);
    assert_eq!(device.holder().unwrap(), None);
    assert_eq!(lock_files(), [""; 0]);
}

#[test]
fn a_device_is_also_locked_by_what_it_is() {
    let Some((device, selector)) = one_device() else { return };
    let lease = selector.lock(Wait::No).unwrap();
    let identity = match device.uuid() {
        Ok(uuid) if uuid.to_bytes() != [0; 16] => format!("oclet_uuid_{uuid}.lck"),
        _ => "oclet_".to_owned(),
    };
    let files = lock_files();
    assert!(files.iter().any(|name| name.starts_with(&identity)), "{files:?}");
    // To a process whose indices are shifted, the oclutils files are other files.
    for name in files.iter().filter(|name| name.starts_with("OpenCL_Platform")) {
        fs::remove_file(Lease::dir().join(name)).unwrap();
    }
    refused(selector.lock(Wait::No), ErrorKind::Busy, &[]);
    if let Ok(parts) = device.partition(&Partition::Equally(1)) {
        assert!(parts[0].in_use().unwrap());
    }
    Queue::new(lease.device()).unwrap();
}

#[test]
fn several_devices_come_all_or_none() {
    let Some(selector) = two_devices() else { return };
    let devices = selector.devices().unwrap();
    refused(selector.lock_many(3, Wait::Forever), ErrorKind::NoDevice, &["3 devices", "matches 2"]);
    assert!(selector.lock_many(0, Wait::No).unwrap().is_empty());

    let (first, second) = (selector.lock(Wait::No).unwrap(), selector.lock(Wait::No).unwrap());
    assert_eq!([first.device(), second.device()], [&devices[0], &devices[1]]);
    drop(first);
    refused(selector.lock_many(2, Wait::No), ErrorKind::Busy, &["fewer than 2"]);
    assert!(!devices[0].in_use().unwrap());
    drop(second);
    let both = selector.lock_many(2, Wait::No).unwrap();
    assert!(both.iter().map(Lease::device).eq(&devices));
}

#[test]
fn jobs_that_want_one_or_both_devices_never_deadlock_or_collide() {
    let Some(selector) = two_devices() else { return };
    // Keeps the contexts, which would otherwise be made anew for each lease.
    let _queues: Vec<_> = selector.devices().unwrap().iter().map(Queue::new).collect();
    let taken = [AtomicBool::new(false), AtomicBool::new(false)];
    let job = |count| {
        for _ in 0..10 {
            let leases = selector.lock_many(count, Wait::For(Duration::from_secs(60))).unwrap();
            let flags = || leases.iter().map(|lease| &taken[lease.device().id().device()]);
            assert_eq!(flags().filter(|flag| !flag.swap(true, SeqCst)).count(), count);
            thread::sleep(Duration::from_millis(1));
            flags().for_each(|flag| flag.store(false, SeqCst));
        }
    };
    thread::scope(|scope| {
        for count in [2, 1, 2, 1, 2, 2] {
            scope.spawn(move || job(count));
        }
    });
}

#[test]
fn asking_never_keeps_a_free_device_from_anyone() {
    let Some((device, selector)) = one_device() else { return };
    let _context = Queue::new(&device).unwrap();
    let done = AtomicBool::new(false);
    let refusals = thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                while !done.load(SeqCst) {
                    device.in_use().unwrap();
                }
            });
        }
        let refusals = (0..500).filter(|_| selector.lock(Wait::No).is_err()).count();
        done.store(true, SeqCst);
        refusals
    });
    assert_eq!(refusals, 0);
}

#[test]
#[cfg(target_os = "linux")]
fn only_a_command_that_is_lent_a_lease_inherits_it() {
    let Some((device, selector)) = one_device() else { return };
    let mut lease = selector.lock(Wait::No).unwrap();
    let has_lock_files = |command: &mut Command| {
        let listing = command.args(["-l", "/proc/self/fd/"]).output().unwrap().stdout;
        String::from_utf8_lossy(&listing).contains(Lease::dir().to_str().unwrap())
    };
    let (mut ls, mut cat) = (Command::new("ls"), Command::new("cat"));
    lease.lend(&mut ls);
    lease.lend(&mut cat);
    assert!(has_lock_files(&mut ls));
    assert!(!has_lock_files(&mut Command::new("ls")));

    let mut child = cat.stdin(Stdio::piped()).spawn().unwrap();
    drop(lease);
    assert!(!device.in_use().unwrap());
    child.wait().unwrap();
}

#[test]
#[cfg(unix)]
fn a_lent_device_can_be_borrowed_once_per_process() {
    let Some((device, selector)) = one_device() else { return };
    if std::env::var_os("OCLET_TEST_BORROWER").is_some() {
        let any = Selector::default();
        let borrowed = any.lock(Wait::No).unwrap();
        assert_eq!(borrowed.device(), &device);
        refused(selector.lock(Wait::No), ErrorKind::Busy, &[]);
        drop(borrowed);
        return drop(selector.lock(Wait::No).unwrap());
    }
    let mut lease = selector.lock(Wait::No).unwrap();
    let mut borrower = Command::new(std::env::current_exe().unwrap());
    lease.lend(borrower.args(std::env::args().skip(1)).env("OCLET_TEST_BORROWER", "1"));
    let report = String::from_utf8(borrower.output().unwrap().stdout).unwrap();
    assert!(report.contains(" 1 passed"), "{report}");
    refused(selector.lock(Wait::No), ErrorKind::Busy, &[]);
}

#[test]
fn an_unusable_folder_is_an_error_that_names_it() {
    let Some((_, selector)) = one_device() else { return };
    let folder = Lease::dir();
    let parts = ["lock folder", folder.to_str().unwrap(), "OCLET_LOCK_DIR"];
    fs::remove_dir(&folder).unwrap();
    refused(selector.lock(Wait::Forever), ErrorKind::Io, &parts);
    fs::write(&folder, "").unwrap();
    refused(selector.lock(Wait::Forever), ErrorKind::Io, &parts);
    fs::remove_file(&folder).unwrap();
}
