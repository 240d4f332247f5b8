//! What holds for the command as a whole, and the subcommands that need no driver.

use crate::common::{Run, oclet};

#[test]
fn wrong_usage_exits_with_2() {
    oclet(&["frobnicate"]).run().fails(2, &["frobnicate"]);
    oclet(&[]).run().fails(2, &["Usage"]);
    oclet(&["devices", "-d", "mem>=lots"]).run().fails(2, &["mem>=lots", "mem>=8GiB"]);
    oclet(&["info"]).env("OCLET_DEVICE", "pci=x").run().fails(2, &["OCLET_DEVICE", "pci=x"]);
}

#[test]
fn error_takes_codes_and_names() {
    for status in ["-54", "54", "invalid_work_group_size", "CL_INVALID_WORK_GROUP_SIZE"] {
        oclet(&["error", status]).run().succeeds(&["CL_INVALID_WORK_GROUP_SIZE (-54)", "Fix: "]);
    }
    oclet(&["error", "-31337"]).run().fails(1, &["-31337", "unknown"]);
    oclet(&["error", "bogus"]).run().fails(2, &["bogus"]);
}

#[test]
fn completions_name_the_subcommands() {
    for shell in ["bash", "zsh", "fish"] {
        oclet(&["completions", shell]).run().succeeds(&["oclet", "devices"]);
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    for args in [&["info"][..], &["devices", "--json"], &["completions", "bash"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = oclet(args).stdout(writer).run().succeeds(&[]);
        assert!(!ran.stderr.contains("error") && !ran.stderr.contains("panic"), "{ran:#?}");
    }
}

#[test]
fn escapes_reach_neither_stream() {
    let ran = oclet(&["info", "--json", "\x1b[2J\u{9b}x"]).run().fails(1, &["no query"]);
    assert!(ran.json()["error"].as_str().unwrap().contains("\x1b[2J\u{9b}x"));
    assert!(!(ran.stdout + &ran.stderr).contains(['\x1b', '\u{9b}']));
}

#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    let coloured = |variables: &[&str]| {
        let mut command = oclet(&["error", "54"]);
        command.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        command.run().stdout.contains('\x1b')
    };
    assert!(!coloured(&[]));
    assert!(coloured(&["CLICOLOR_FORCE"]));
    assert!(!coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}
