use std::fs;
use std::time::Duration;

use oclet::tune::{Space, Store, Tunable, Tuner};
use oclet::{ErrorKind, Program, Queue};

use super::{source, tunable, won_by};
use crate::common::{self, refused};
use crate::scratch::Folder;

/// What a new process would find for size 100.
fn found(queue: &Queue, store: &Store) -> usize {
    tunable(store, &[1, 2, 3]).settings(queue, &[100]).unwrap()["VALUE"]
}

#[test]
fn a_winner_holds_for_its_source_and_size_class_until_it_is_forgotten() {
    let (queue, folder) = (common::queue(), Folder::new());
    let store = Store::new(folder.path("store"));
    let kept = tunable(&store, &[1, 2, 3]);
    let value = |size: &[usize]| kept.settings(&queue, size).unwrap()["VALUE"];
    let report = won_by(&queue, &kept, 2);
    assert_eq!(value(&[100]), 1);
    report.save().unwrap();
    assert_eq!([64, 65, 128, 129, usize::MAX].map(|len| value(&[len])), [1, 2, 2, 1, 1]);
    assert_eq!(value(&[100, 1]), 1);

    let edited = Tunable::new(kept.name(), &source().define("X", 1), kept.space().clone()).unwrap();
    assert!(!edited.with_store(store.clone()).is_tuned(&queue, &[100]).unwrap());

    let listing = store.list().unwrap();
    let [entry] = listing.entries() else { panic!("{listing:?}") };
    assert_eq!((entry.name(), entry.class(), entry.default_time()), ("a/b: c", "up to 128", None));
    assert!(entry.is_for(queue.device()) && entry.path().parent() == Some(store.dir()));
    assert_eq!(store.forget(|entry| entry.name() == "other").unwrap(), 0);
    assert_eq!(store.forget(|entry| entry.name() == "a/b: c").unwrap(), 1);
    assert_eq!(value(&[100]), 1);
}

#[test]
fn a_store_can_be_copied_and_a_source_moved() {
    let (queue, folder) = (common::queue(), Folder::new());
    let at = |node: &str| {
        let file = folder.write(&format!("{node}/k.cl"), "kernel void k(global int* x) {}");
        let space = Space::new().parameter("VALUE", [1, 2]);
        let tunable = Tunable::new("k", &Program::builder().file(file), space).unwrap();
        tunable.with_store(Store::new(folder.path(node)))
    };
    let entry = won_by(&queue, &at("here"), 2).save().unwrap();
    let text = fs::read_to_string(entry.path()).unwrap();
    assert!(text.starts_with("oclet tuning 1\n") && text.contains("settings: VALUE=2\n"), "{text}");
    let name = entry.path().file_name().unwrap().to_str().unwrap();
    folder.write(&format!("there/{name}"), format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(at("there").settings(&queue, &[100]).unwrap()["VALUE"], 2);
}

#[test]
fn damaged_edited_and_disallowed_entries_are_ignored() {
    let (queue, folder) = (common::queue(), Folder::new());
    let store = Store::new(folder.path("store"));
    let entry = won_by(&queue, &tunable(&store, &[1, 2, 3]), 2).save().unwrap();
    let text = fs::read_to_string(entry.path()).unwrap();
    for (content, reason) in [
        (text.replace("VALUE=2", "VALUE=3").into_bytes(), "edited"),
        (text[..text.len() / 2].into(), "damaged"),
        (text.replace("tuning 1", "tuning 2").into(), "another version"),
        (vec![0xff; 100], "not a tuning result"),
        (Vec::new(), "not a tuning result"),
    ] {
        fs::write(entry.path(), content).unwrap();
        assert_eq!(found(&queue, &store), 1, "{reason}");
        let listing = store.list().unwrap();
        assert!(
            listing.entries().is_empty() && listing.ignored().any(|(_, why)| why.contains(reason))
        );
    }

    // These entries are sound, but from a space that allowed more.
    won_by(&queue, &tunable(&store, &[1, 999]), 999).save().unwrap();
    assert_eq!(found(&queue, &store), 1);
    let space = Space::new().parameter("VALUE", [1, 999]).require(|settings| settings["VALUE"] < 9);
    let strict = Tunable::new(entry.name(), &source(), space).unwrap().with_store(store.clone());
    assert!(!strict.is_tuned(&queue, &[100]).unwrap());

    let notes = folder.write("store/notes.txt", "mine");
    assert_eq!(store.clear().unwrap(), 1);
    assert!(notes.exists());
}

#[test]
fn a_hasty_search_keeps_the_stored_winner() {
    let (queue, folder) = (common::queue(), Folder::new());
    let tunable = tunable(&Store::new(folder.path("store")), &[1, 2, 3]);
    won_by(&queue, &tunable, 3).save().unwrap();
    let (mut tuner, mut x) =
        (Tuner::new(&queue).budget(Duration::ZERO), vec![queue.upload(&[0]).unwrap()]);
    let report = tuner.run(&tunable, &[100], &mut x, |_| Ok(()), |(), _, _| Ok(()), |_| Ok(true));
    let tried: Vec<_> = report.unwrap().trials().iter().map(|t| t.settings()["VALUE"]).collect();
    assert_eq!(tried, [1, 3]);
}

#[test]
fn readers_never_see_half_of_what_writers_save() {
    let (queue, folder) = (common::queue(), Folder::new());
    let store = Store::new(folder.path("store"));
    let reports = [2, 3].map(|right| won_by(&queue, &tunable(&store, &[1, 2, 3]), right));
    reports[0].save().unwrap();
    std::thread::scope(|scope| {
        let writers = reports
            .each_ref()
            .map(|report| scope.spawn(|| (0..30).try_for_each(|_| report.save().map(drop))));
        while !writers.iter().all(|writer| writer.is_finished()) {
            let listing = store.list().unwrap();
            assert_eq!((listing.entries().len(), listing.ignored().count()), (1, 0));
        }
        writers.into_iter().for_each(|writer| writer.join().unwrap().unwrap());
    });
    assert_eq!(fs::read_dir(store.dir()).unwrap().count(), 1);
}

#[test]
fn a_store_that_cannot_be_written_says_so_and_gives_the_defaults() {
    let (queue, folder) = (common::queue(), Folder::new());
    let store = Store::new(folder.write("file", "").join("store"));
    refused(store.check_writable(), ErrorKind::Io, &["cannot write to", "store"]);
    refused(won_by(&queue, &tunable(&store, &[1, 2, 3]), 2).save(), ErrorKind::Io, &["store"]);
    assert_eq!(found(&queue, &store), 1);
}
