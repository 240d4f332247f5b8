//! Built programs on disk.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use oclet::{Context, Program, ProgramBuilder, ProgramCache, Queue, Selector};

use crate::common::{alone, isolated, queue, skip};
use crate::scratch::{ANSWER, Folder, answer};

fn program(cache: ProgramCache, value: i32) -> ProgramBuilder {
    Program::builder().source("answer.cl", ANSWER).define("ANSWER", value).cache(Some(cache))
}

/// Whether the program came from the cache, and what it computes.
fn outcome(queue: &Queue, program: &ProgramBuilder) -> (bool, i32) {
    let program = program.build(queue).unwrap();
    (program.is_cached(), answer(queue, &program))
}

#[test]
fn a_second_build_is_a_hit_in_a_new_context_unless_something_differs() {
    let folder = Folder::new();
    let first = program(folder.cache(), 1);
    assert_eq!(outcome(&isolated().build().unwrap(), &first), (false, 1));
    let queue = isolated().build().unwrap();
    assert_eq!(outcome(&queue, &first), (true, 1));
    assert_eq!(outcome(&queue, &program(folder.cache(), 2)), (false, 2));
    assert!(!first.option("-cl-mad-enable").build(&queue).unwrap().is_cached());

    let entries = folder.cache().entries().unwrap();
    assert_eq!((entries.len(), entries[0].program()), (3, Some("answer.cl")));
    assert_eq!(entries[0].device().unwrap(), queue.device().name().unwrap());
    let bystander = folder.write("cache/notes.oclet", "");
    assert_eq!(folder.cache().clear().unwrap(), 3);
    assert!(bystander.exists() && folder.cache().entries().unwrap().is_empty());
}

#[test]
fn a_header_edited_with_the_same_length_and_time_is_rebuilt() {
    let (queue, folder) = (queue(), Folder::new());
    let write_header = |name: &str, value: i32| {
        let path = folder.write(name, format!("#define ANSWER {value}"));
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
        File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
    };
    folder.write("inc/outer.h", "#define QUOTE(x) #x\n#include QUOTE(value.h)");
    let program = Program::builder()
        .file(folder.write("k.cl", format!("#include <outer.h>\n{ANSWER}")))
        .include_dir(folder.path("inc"))
        .include_dir(folder.path("later"))
        .cache(Some(folder.cache()));
    write_header("later/value.h", 1);
    assert_eq!(outcome(&queue, &program), (false, 1));
    assert_eq!(outcome(&queue, &program), (true, 1));
    write_header("later/value.h", 2);
    assert_eq!(outcome(&queue, &program), (false, 2));
    // A new header hides the one that was found before.
    write_header("inc/value.h", 3);
    assert_eq!(outcome(&queue, &program), (false, 3));
}

#[test]
fn a_program_that_may_depend_on_unknown_headers_is_not_cached() {
    let (queue, folder) = (queue(), Folder::new());
    let asks = program(folder.cache(), 1).source("has.cl", "#define HAS(x) __has_include(x)");
    // SAFETY: every driver knows this option.
    let unchecked = unsafe { program(folder.cache(), 1).unchecked_option("-w") };
    for program in [asks, unchecked] {
        program.build(&queue).unwrap();
    }
    assert!(folder.cache().entries().unwrap().is_empty());
}

#[test]
fn damaged_entries_are_rebuilt() {
    let (queue, folder) = (queue(), Folder::new());
    program(folder.cache(), 2).build(&queue).unwrap();
    let another = fs::read(folder.cache().entries().unwrap()[0].path()).unwrap();
    let program = program(folder.cache(), 1);
    program.build(&queue).unwrap();
    let path = folder.cache().entries().unwrap()[0].path().to_owned();
    let whole = fs::read(&path).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() * 3 / 4] ^= 1;
    for damaged in [&[][..], &whole[..whole.len() - 1], &flipped, &another] {
        fs::write(&path, damaged).unwrap();
        assert!(folder.cache().entries().unwrap().iter().any(|entry| entry.program().is_none()));
        assert_eq!(outcome(&queue, &program), (false, 1));
    }
    assert_eq!(outcome(&queue, &program), (true, 1));
}

#[test]
fn work_goes_on_where_the_cache_cannot_be_written() {
    let (queue, folder) = (queue(), Folder::new());
    let under_a_file = ProgramCache::new(folder.write("file", "").join("cache"));
    for cache in [under_a_file, folder.cache().with_limit(0)] {
        let program = program(cache, 1);
        assert_eq!([outcome(&queue, &program), outcome(&queue, &program)], [(false, 1); 2]);
    }
}

#[cfg(unix)]
#[test]
fn entries_are_private_and_those_that_others_can_write_are_not_trusted() {
    use std::os::unix::fs::PermissionsExt;
    let (queue, folder) = (queue(), Folder::new());
    let program = program(folder.cache(), 1);
    program.build(&queue).unwrap();
    let entry = folder.cache().entries().unwrap()[0].path().to_owned();
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(folder.path("cache")), mode(entry.clone())), (0o700, 0o600));
    fs::set_permissions(entry, fs::Permissions::from_mode(0o666)).unwrap();
    assert!(!program.build(&queue).unwrap().is_cached());
}

#[test]
fn a_context_of_two_devices_has_its_own_entry() {
    // Without PoCL's own cache, entries hold binaries.
    if !alone(&[("POCL_DEVICES", "pthread pthread"), ("POCL_KERNEL_CACHE", "0")]) {
        return;
    }
    let devices = &"pocl".parse::<Selector>().unwrap().devices().unwrap_or_default();
    if devices.len() != 2 {
        return skip("PoCL, for two devices");
    }
    let (context, folder) = (Context::new(devices).unwrap(), Folder::new());
    let program = program(folder.cache(), 5);
    program.build(&Queue::new(&devices[0]).unwrap()).unwrap();
    for (device, is_cached) in devices.iter().zip([false, true]) {
        let queue = Queue::builder(device).context(&context).build().unwrap();
        assert_eq!(outcome(&queue, &program), (is_cached, 5));
    }
}
