//! A lock folder that is shared with other users.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use super::{HOLD, Job, Machine};
use crate::common::{Run, binary, skip};

const NOBODY: u32 = 65534;

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().mode() & 0o7777
}

#[test]
fn new_files_are_open_to_all_and_old_ones_are_left_as_they_are() {
    let Some(machine) = Machine::new() else { return };
    machine.shell(r#"umask 077; "$OCLET" lock -- true"#).run().succeeds(&[]);
    let files = machine.files();
    assert!(files.len() == 2 && files.contains(&machine.oclutils_file(0)), "{files:?}");
    for file in &files {
        assert_eq!((mode(file), file.metadata().unwrap().len()), (0o666, 0));
        fs::write(file, "someone's").unwrap();
        set_mode(file, 0o444);
    }
    machine.lock(&["-d", &machine.ids[0]], "true").run().succeeds(&[]);
    for file in &files {
        assert_eq!((mode(file), &*fs::read_to_string(file).unwrap()), (0o444, "someone's"));
    }
}

#[test]
fn links_fifos_and_folders_in_place_of_a_lock_file_are_refused() {
    let Some(machine) = Machine::new() else { return };
    let only = ["-d", &machine.ids[0], "--wait", "forever"];
    machine.lock(&only, "true").run().succeeds(&[]);
    let elsewhere = tempfile::tempdir().unwrap();
    let (precious, absent) = (elsewhere.path().join("precious"), elsewhere.path().join("absent"));
    fs::write(&precious, "data").unwrap();
    set_mode(&precious, 0o600);
    let fifo = |path: &Path| drop(Command::new("mkfifo").arg(path).run().succeeds(&[]));
    let obstacles: [&dyn Fn(&Path); 4] = [
        &|path| symlink(&precious, path).unwrap(),
        &|path| symlink(&absent, path).unwrap(),
        &fifo,
        &|path| fs::create_dir(path).unwrap(),
    ];
    for file in machine.files() {
        fs::remove_file(&file).unwrap();
        for place in obstacles {
            place(&file);
            machine.lock(&only, "true").run().fails(1, &[file.to_str().unwrap()]);
            machine.lock(&[], "echo $OCLET_DEVICE").run().succeeds(&[&machine.ids[1]]);
            assert!(machine.listed(0)["in_use"].is_null());
            fs::remove_file(&file).or_else(|_| fs::remove_dir(&file)).unwrap();
        }
    }
    assert_eq!((mode(&precious), &*fs::read_to_string(&precious).unwrap()), (0o600, "data"));
    assert!(!absent.exists());
}

#[test]
fn a_missing_folder_stops_only_those_who_lock() {
    let Some(machine) = Machine::new() else { return };
    fs::remove_dir(machine.path()).unwrap();
    machine.lock(&[], "true").run().fails(1, &[machine.path().to_str().unwrap()]);
    assert_eq!(machine.listed(0)["in_use"], false);
}

#[test]
fn a_second_user_can_lock_after_the_first() {
    let Some(machine) = Machine::new() else { return };
    if machine.path().metadata().unwrap().uid() != 0 {
        return skip("root, to act as two users");
    }
    // The build folder and the list of drivers may be closed to the second user.
    let home = tempfile::tempdir().unwrap();
    let copy = home.path().join("oclet");
    Command::new("cp").arg(binary()).arg(&copy).run().succeeds(&[]);
    set_mode(&copy, 0o755);
    let vendors = std::env::var_os("OCL_ICD_VENDORS").map(|folder| {
        let copy = home.path().join("vendors");
        Command::new("cp").arg("-r").arg(folder).arg(&copy).run().succeeds(&[]);
        copy
    });
    set_mode(home.path(), 0o777);
    set_mode(machine.path(), 0o1777);
    let id = &machine.ids[0];
    let as_user = |user: u32, args: &str| {
        let mut command = machine.shell(&format!(r#"umask 077; exec "$OCLET" {args}"#));
        command.env("OCLET", &copy).env("POCL_CACHE_DIR", home.path()).current_dir(home.path());
        command.envs(vendors.iter().map(|folder| ("OCL_ICD_VENDORS", folder)));
        command.uid(user).gid(user).env("OCLET_DEVICE", id);
        command
    };
    if as_user(NOBODY, "devices").run().status != Some(0) {
        return skip("a PoCL that every user may load");
    }
    for [first, second] in [[0, NOBODY], [NOBODY, NOBODY - 1]] {
        machine.files().iter().for_each(|file| fs::remove_file(file).unwrap());
        let job = Job::start(&mut as_user(first, &format!("lock -- sh -c '{HOLD}'")));
        as_user(second, "lock -- true").run().fails(75, &["is locked by"]);
        drop(job);
        as_user(second, "lock -- true").run().succeeds(&[]);
    }

    // Another program's file, left under that user's umask.
    let file = machine.oclutils_file(0);
    for mode in [0o644, 0o600] {
        set_mode(&file, mode);
        as_user(NOBODY - 1, "lock -- true").run().succeeds(&[]);
        let held = fs::File::open(&file).unwrap();
        held.lock().unwrap();
        as_user(NOBODY - 1, "lock -- true").run().fails(75, &[]);
        held.unlock().unwrap();
    }

    machine.files().iter().for_each(|file| fs::remove_file(file).unwrap());
    set_mode(machine.path(), 0o755);
    as_user(NOBODY, "lock -- true").run().fails(1, &["lock folder", "permission denied"]);
}
