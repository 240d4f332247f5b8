//! Locks and `--isolate` on machines with several GPUs, as the scripted driver imitates them.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use scripted_driver::{Rule, Script};

use super::{HOLD, Job};
use crate::common::{Run, binary, oclet, skip};

const BUSY: i32 = 75;

/// The files that oclet 0.1 locks for AMD cards that all say 02:00.0: the first if it sees one card,
/// and the second, with the card's place for the `#`, if it sees several.
const ONE_CARD: &str = "oclet_pci_0000_02_00_0.lck";
const NTH_CARD: &str =
    "oclet_name_AMD_Accelerated_Parallel_Processing_gfx90a_sramecc__xnack__#.lck";

/// The library that makes a process take `/sys` and `/dev` from `OCLET_TEST_ROOT`.
const OTHER_ROOT: &str = "other_root.so";

type Variables<'a> = &'a [(&'a str, &'a str)];

/// A driver, with a folder for its locks and for the system's own files.
struct Node {
    folder: tempfile::TempDir,
    script: Script,
}

impl Node {
    /// Without PoCL it skips the test: just return.
    fn new(script: Script) -> Option<Self> {
        if !scripted_driver::is_available() {
            skip("PoCL, behind the scripted driver");
            return None;
        }
        Some(Self { folder: tempfile::tempdir().unwrap(), script })
    }

    /// AMD's cards at these domains and buses, in ROCm's order, which Linux lists too.
    fn amd(cards: &[(u32, u8)]) -> Option<Self> {
        let buses: Vec<_> = cards.iter().map(|&(_, bus)| bus).collect();
        let node = Self::new(Script::amd_like(&buses))?;
        node.write("other_root.c", include_str!("other_root.c"));
        let arguments = ["-shared", "-fPIC", "-o", OTHER_ROOT, "other_root.c", "-ldl"];
        Command::new("cc").current_dir(&node.folder).args(arguments).run().succeeds(&[]);
        let topology = "sys/devices/virtual/kfd/kfd/topology/nodes";
        node.write(&format!("{topology}/0/properties"), "cpu_cores_count 64\nsimd_count 0\n");
        // From 9 on, the order of the numbers is not that of their names.
        for (&(domain, bus), entry) in cards.iter().zip(9..) {
            let (place, minor) = (u32::from(bus) << 8, 128 + entry);
            let properties = format!(
                "simd_count 440\nlocation_id {place}\ndomain {domain}\ndrm_render_minor {minor}\n"
            );
            node.write(&format!("{topology}/{entry}/properties"), &properties);
            node.write(&format!("dev/dri/renderD{minor}"), "");
            let card = format!("sys/bus/pci/devices/{domain:04x}:{bus:02x}:00.0");
            node.write(&format!("{card}/vendor"), "0x1002\n");
            node.write(&format!("{card}/class"), "0x120000\n");
        }
        Some(node)
    }

    /// Three cards that differ only in their domains.
    fn amd_triplets() -> Option<Self> {
        Self::amd(&[(0, 2), (1, 2), (2, 2)])
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn oclet(&self, variables: Variables, args: &[&str]) -> Command {
        let mut command = oclet(args);
        self.script.install(&mut command, self.folder.path());
        command.env_remove("HIP_VISIBLE_DEVICES").env_remove("CUDA_VISIBLE_DEVICES");
        if self.path(OTHER_ROOT).exists() {
            command.env("LD_PRELOAD", self.path(OTHER_ROOT));
            command.env("OCLET_TEST_ROOT", self.folder.path());
        }
        command.env("OCLET", binary()).envs(variables.iter().copied());
        command
    }

    fn lock(&self, variables: Variables, options: &[&str], script: &str) -> Command {
        self.oclet(variables, &[&["lock"], options, &["--", "sh", "-c", script]].concat())
    }

    fn hold(&self, variables: Variables, selector: &str) -> Job {
        Job::start(&mut self.lock(variables, &["-d", selector], HOLD))
    }

    fn is_free(&self, variables: Variables, selector: &str) -> bool {
        let ran = self.lock(variables, &["-d", selector], "true").run();
        assert!([Some(0), Some(BUSY)].contains(&ran.status), "{ran:#?}");
        ran.status == Some(0)
    }

    /// Locks a file as oclet 0.1 does, if it can.
    fn lock_as_first_release(&self, name: &str) -> Option<File> {
        let file = File::create(self.path(name)).unwrap();
        file.try_lock().is_ok().then_some(file)
    }

    fn lock_warnings(&self) -> Vec<String> {
        let report = self.oclet(&[], &["doctor", "--json"]).run().json();
        let findings = report["findings"].as_array().unwrap().iter();
        let warnings = findings.filter(|it| it["check"] == "locks" && it["level"] == "warning");
        warnings.map(|finding| finding["message"].to_string()).collect()
    }
}

fn rocr(list: &str) -> [(&str, &str); 1] {
    [("ROCR_VISIBLE_DEVICES", list)]
}

#[test]
fn amd_cards_with_one_address_are_told_apart_whichever_a_job_sees() {
    let Some(mut node) = Node::amd_triplets() else { return };
    let job = node.hold(&[], "pci=0001:02:00.0");
    assert_eq!(job.device, "0:1");
    assert!(!node.is_free(&rocr("1"), "gpu") && !node.is_free(&rocr("1,2"), "0:0"));
    assert!(!node.is_free(&[rocr("2,0,1")[0], ("GPU_DEVICE_ORDINAL", "2")], "gpu"));
    let others = [node.hold(&rocr("0"), "gpu"), node.hold(&rocr("2"), "gpu")];
    assert!(!node.is_free(&[], "gpu"));
    drop(others);

    let listing = node.oclet(&[], &["devices", "--json"]).run().json();
    let in_use = [0, 1, 2].map(|index| listing["devices"][index]["in_use"] == true);
    assert_eq!(in_use, [false, true, false]);
    assert_eq!(node.lock_warnings(), [""; 0]);

    // A container that is given the second and third card has no file for the first.
    fs::remove_file(node.path("dev/dri/renderD137")).unwrap();
    node.script.platforms = vec![vec![1, 2]];
    assert!(!node.is_free(&[], "0:0") && node.is_free(&[], "0:1"));
}

#[test]
fn amd_cards_that_cannot_be_told_apart_are_locked_together_and_the_doctor_says_so() {
    let Some(node) = Node::amd_triplets() else { return };
    let blind = [("OCLET_TEST_ROOT", "/absent")];
    let job = node.hold(&blind, "0:1");
    assert!(!node.is_free(&blind, "gpu") && !node.is_free(&[blind[0], rocr("2")[0]], "gpu"));
    assert!(!node.is_free(&[], "gpu"));
    drop(job);
    let _job = node.hold(&rocr("2"), "gpu");
    assert!(!node.is_free(&blind, "gpu"));

    // The topology no longer explains what the driver lists.
    fs::remove_file(node.path("dev/dri/renderD137")).unwrap();
    let warnings = node.lock_warnings();
    assert!(warnings.len() == 3 && warnings[0].contains("locks them all"), "{warnings:?}");
}

#[test]
fn amd_cards_exclude_the_first_release_both_ways() {
    let Some(node) = Node::amd_triplets() else { return };
    let names = [0, 1, 2].map(|place| NTH_CARD.replace('#', &place.to_string()));
    let names = [ONE_CARD, &names[0], &names[1], &names[2]];
    for view in [&[][..], &rocr("1"), &[("OCLET_TEST_ROOT", "/absent")]] {
        let job = node.hold(view, "gpu");
        assert!(names.iter().all(|name| node.lock_as_first_release(name).is_none()), "{view:?}");
        drop(job);
        for name in [names[0], names[3]] {
            let _old_job = node.lock_as_first_release(name).unwrap();
            assert!(!node.is_free(view, "gpu"), "{name} with {view:?}");
        }
    }
}

#[test]
fn amd_cards_on_buses_of_their_own_keep_the_names_of_the_first_release() {
    let Some(node) = Node::amd(&[(0, 2), (5, 3)]) else { return };
    let _old_job = node.lock_as_first_release(ONE_CARD).unwrap();
    let job = node.hold(&[], "gpu");
    assert_eq!(job.device, "0:1");
    assert!(!node.is_free(&[], "pci=0005:03:00.0"));
    for name in ["oclet_pci_0000_03_00_0.lck", "oclet_pci_0005_03_00_0.lck"] {
        assert!(node.lock_as_first_release(name).is_none(), "{name}");
    }
    assert!(!node.path(&NTH_CARD.replace('#', "0")).exists());
}

#[test]
fn a_lease_on_one_amd_card_is_not_taken_for_one_on_another() {
    let Some(node) = Node::amd_triplets() else { return };
    let _other = node.hold(&[], "0:2");
    let inner = |card| format!(r#"ROCR_VISIBLE_DEVICES={card} "$OCLET" lock -d gpu -- true"#);
    node.lock(&[], &["-d", "0:1"], &inner(1)).run().succeeds(&[]);
    node.lock(&[], &["-d", "0:1"], &inner(2)).run().fails(BUSY, &[]);
}

#[test]
fn intels_tiles_exclude_their_card_but_not_each_other() {
    let Some(mut node) = Node::new(Script::intel_like(&[(3, 1), (3, 2)])) else { return };
    let mask = |list| [("ZE_AFFINITY_MASK", list)];
    let first = node.hold(&[], "0:0");
    assert!(!node.is_free(&mask("0"), "gpu"));
    let second = node.hold(&mask("1"), "gpu");
    drop(first);
    assert!(node.is_free(&mask("0"), "gpu"));
    drop(second);

    let _tile = node.hold(&[], "0:1");
    assert!(
        node.lock_as_first_release("oclet_uuid_8680a556-0000-0000-0300-000000000002.lck").is_none()
    );
    node.script = Script::intel_like(&[(3, 0)]);
    assert!(!node.is_free(&[], "gpu"));
}

#[test]
fn a_mig_instance_without_a_uuid_keeps_the_name_of_the_first_release() {
    let [platform_name, device_name, extensions, pci_bus_info] = [0x0902, 0x102b, 0x1030, 0x410f];
    let instance = |name| {
        Script::new([
            Rule::text(platform_name, "NVIDIA CUDA"),
            Rule::text(device_name, name),
            Rule::text(extensions, "cl_khr_pci_bus_info"),
            Rule::bytes(pci_bus_info, [0u32, 7, 0, 0].map(u32::to_ne_bytes).concat()),
        ])
    };
    let Some(mut node) = Node::new(instance("A100 MIG 1g.5gb")) else { return };
    let _job = node.hold(&[], "0:0");
    assert!(node.lock_as_first_release("oclet_name_NVIDIA_CUDA_A100_MIG_1g_5gb_0.lck").is_none());
    node.script = instance("A100 MIG 2g.10gb");
    assert!(node.is_free(&[], "0:0"));
}

#[test]
fn gpus_that_are_known_only_by_their_place_get_a_warning() {
    let twins = Script { platforms: vec![vec![0, 1]], ..Script::apple_like() };
    let Some(node) = Node::new(twins) else { return };
    let warnings = node.lock_warnings();
    assert!(warnings.len() == 2 && warnings[1].contains("only by its place"), "{warnings:?}");
}

/// Runs a command on the isolated device `id`, and returns the values that it gets for `names`.
/// An oclet program there must see one device, and get it although it is locked.
fn isolated(node: &Node, variables: Variables, id: &str, names: &str) -> String {
    let script = format!(
        r#"test "$("$OCLET" devices -d gpu --json | grep -c '"id"')" = 1 &&
           "$OCLET" lock -- "$OCLET" lock --isolate -- sh -c 'echo $OCLET_DEVICE {names}'"#
    );
    let ran = node.lock(variables, &["--isolate", "-d", id], &script).run().succeeds(&[]);
    ran.stdout.trim().to_owned()
}

#[test]
fn isolating_an_nvidia_card_names_its_uuid() {
    let Some(node) = Node::new(Script::nvidia_like(3)) else { return };
    let values =
        isolated(&node, &[("CUDA_VISIBLE_DEVICES", "2,1")], "0:1", "$CUDA_VISIBLE_DEVICES");
    assert_eq!(values, "0:0 GPU-02020202-0202-0202-0202-020202020202");
}

#[test]
fn isolating_an_amd_card_keeps_within_what_a_scheduler_has_set() {
    let Some(node) = Node::amd_triplets() else { return };
    let names = "$ROCR_VISIBLE_DEVICES ${GPU_DEVICE_ORDINAL--} ${HIP_VISIBLE_DEVICES--}";
    assert_eq!(isolated(&node, &[], "0:2", names), "0:0 2 - -");
    let job = [rocr("1,2,0")[0], ("GPU_DEVICE_ORDINAL", "2,1"), ("CUDA_VISIBLE_DEVICES", "2,1")];
    assert_eq!(isolated(&node, &job, "0:1", names), "0:0 2 0 0");
}

#[test]
fn isolating_finds_an_index_that_is_not_the_place_in_the_list() {
    let Some(node) = Node::new(Script::intel_like(&[(3, 1), (3, 2), (9, 0)])) else { return };
    assert_eq!(isolated(&node, &[], "0:1", "$ZE_AFFINITY_MASK"), "0:0 1");
    // Intel's driver lists the cards in its own order, whatever that of the mask.
    let mask = [("ZE_AFFINITY_MASK", "2,0")];
    assert_eq!(isolated(&node, &mask, "0:1", "$ZE_AFFINITY_MASK"), "0:0 2");
}

#[test]
fn a_device_that_cannot_be_isolated_is_an_error_and_runs_nothing() {
    let deaf = Script { filters: vec![], ..Script::nvidia_like(2) };
    for (script, reason) in [
        (deaf, "CUDA_VISIBLE_DEVICES"),
        (Script::apple_like(), "leave out --isolate"),
        (Script::default(), "no device matches \"gpu\""),
    ] {
        let Some(node) = Node::new(script) else { return };
        assert_eq!(node.lock(&[], &["--isolate"], "echo ran").run().fails(1, &[reason]).stdout, "");
    }
}
