//! Finds, reads and scans each file of a program, once.

use std::collections::HashMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use super::scan::{self, Directive, HeaderName, Scan};
use super::unit::Unit;
use super::{Input, Inputs, MAX_SIZE, split_word};
use crate::error::{Error, ErrorKind, Result};

/// The headers that every program can include, unless it has its own of that name.
static BUILT_IN: LazyLock<[Input; 1]> = LazyLock::new(|| {
    let text = Some(include_bytes!("complex.h").as_slice().into());
    [Input { path: "oclet/complex.h".into(), text }]
});

pub(super) struct File {
    /// Its number in the unit.
    pub(super) id: usize,
    pub(super) path: PathBuf,
    on_disk: bool,
    pub(super) text: Arc<[u8]>,
    pub(super) directives: Vec<Directive>,
    /// The macro of an include guard around the whole file.
    pub(super) guard: Option<String>,
    /// Whether it says `#pragma once`.
    pub(super) once: bool,
    /// The offset of something left open that would swallow the text after the file, and what it is.
    pub(super) flaw: Option<(usize, String)>,
}

pub(super) struct Files<'a> {
    inputs: &'a Inputs,
    in_memory: HashMap<PathBuf, &'a Input>,
    /// Files on disk by their true path, and headers in memory by their name.
    loaded: HashMap<(bool, PathBuf), Rc<File>>,
    /// Why a file could not be read, so that it is tried once however often it is included.
    refused: HashMap<(bool, PathBuf), (ErrorKind, String)>,
}

impl<'a> Files<'a> {
    pub(super) fn new(inputs: &'a Inputs) -> Self {
        let texts = inputs.sources.iter().chain(&inputs.headers).filter(|i| i.text.is_some());
        let in_memory = texts.map(|input| (scan::normalize(&input.path), input)).collect();
        Self { inputs, in_memory, loaded: HashMap::new(), refused: HashMap::new() }
    }

    /// The first of the places where a header may be that has it.
    pub(super) fn find(&self, name: &HeaderName, includer: &File) -> Option<Input> {
        let in_memory = |path: &Path| self.in_memory.get(&scan::normalize(path)).copied().cloned();
        let on_disk = |path: PathBuf| {
            (!self.inputs.embedded && path.is_file()).then_some(Input { path, text: None })
        };
        let folders = &self.inputs.include_dirs;
        let mut candidates = name.candidates(&includer.path, folders);
        let in_folders = candidates.split_off(candidates.len() - folders.len());
        // Text in memory has no folder on disk, and the working directory is never searched unasked.
        let beside = candidates.pop().and_then(|path| {
            let has_folder = includer.on_disk || name.path.is_absolute();
            in_memory(&path).or_else(|| on_disk(path).filter(|_| has_folder))
        });
        let by_name = || in_memory(&name.path);
        let by_folder =
            || in_folders.iter().find_map(|path| in_memory(path).or_else(|| on_disk(path.clone())));
        // Embedded headers are named by their paths, so a bare name is their last resort.
        let own = match self.inputs.embedded {
            true => beside.or_else(by_folder).or_else(by_name),
            false => beside.or_else(by_name).or_else(by_folder),
        };
        own.or_else(|| BUILT_IN.iter().find(|header| header.path == name.path).cloned())
    }

    /// Says where a header was looked for.
    pub(super) fn not_found(&self, name: &HeaderName, includer: &File) -> String {
        if self.inputs.embedded && self.inputs.include_dirs.is_empty() {
            let name = name.path.display();
            return format!(
                "cannot find header '{name}'; no file is read here, so give it as a `header`"
            );
        }
        let beside = (includer.on_disk && name.quoted)
            .then(|| format!("beside {}", includer.path.display()));
        let folders = self.inputs.include_dirs.iter().map(|dir| format!("in {}", dir.display()));
        let places: Vec<_> = beside.into_iter().chain(folders).collect();
        let places =
            if places.is_empty() { String::new() } else { format!(" {}", places.join(" or ")) };
        let name = name.path.display();
        format!("cannot find header '{name}'{places}; add its folder to the include folders (-I)")
    }

    pub(super) fn load(&mut self, input: &Input, unit: &mut Unit) -> Result<Rc<File>> {
        let identity = match &input.text {
            // Sources may share a name; each is its own file all the same.
            Some(text) => (false, input.path.join(format!("{:p}", text.as_ptr()))),
            None => (true, fs::canonicalize(&input.path).unwrap_or_else(|_| input.path.clone())),
        };
        if let Some(file) = self.loaded.get(&identity) {
            return Ok(file.clone());
        }
        if let Some((kind, message)) = self.refused.get(&identity) {
            return Err(Error::new(*kind, message));
        }
        let text = read(input).inspect_err(|error| {
            self.refused.insert(identity.clone(), (error.kind(), error.message().into()));
        })?;
        let scan = scan::scan(&text);
        let file = Rc::new(File {
            id: unit.add_file(&input.path, text.clone()),
            path: input.path.clone(),
            on_disk: input.text.is_none(),
            text,
            guard: guard(&scan),
            once: scan.directives.iter().any(is_pragma_once),
            flaw: flaw(&scan),
            directives: scan.directives,
        });
        self.loaded.insert(identity, file.clone());
        Ok(file)
    }
}

pub(super) fn too_large(path: &Path) -> Error {
    Error::invalid(format!(
        "{} takes the program past the limit of {} MiB of source, headers included; \
         pass large tables in buffers, and give headers include guards",
        path.display(),
        MAX_SIZE >> 20
    ))
}

fn read(input: &Input) -> Result<Arc<[u8]>> {
    let name = input.path.display();
    let mut from_disk = Vec::new();
    if input.text.is_none() {
        fs::File::open(&input.path)
            .and_then(|file| file.take(MAX_SIZE as u64 + 1).read_to_end(&mut from_disk))
            .map_err(|error| Error::new(ErrorKind::Io, format!("cannot read {name}: {error}")))?;
    }
    let bytes = input.text.as_deref().unwrap_or(&from_disk);
    if bytes.len() > MAX_SIZE {
        return Err(too_large(&input.path));
    }
    if let Some(at) = bytes.iter().position(|&byte| byte == 0) {
        return Err(Error::invalid(format!(
            "{name} has a NUL byte at offset {at}, so it is UTF-16, UTF-32 or not text; \
             save it as UTF-8"
        )));
    }
    Ok(scan::clean(bytes).into())
}

pub(super) fn is_pragma_once(directive: &Directive) -> bool {
    directive.keyword == "pragma" && directive.body == "once"
}

/// What a directive does to the nesting of conditions.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Branch {
    Open,
    Next,
    Close,
}

pub(super) fn branch(directive: &Directive) -> Option<Branch> {
    match directive.keyword.as_str() {
        "if" | "ifdef" | "ifndef" => Some(Branch::Open),
        "elif" | "elifdef" | "elifndef" | "else" => Some(Branch::Next),
        "endif" => Some(Branch::Close),
        _ => None,
    }
}

fn flaw(scan: &Scan) -> Option<(usize, String)> {
    if let Some(at) = scan.open_comment {
        return Some((at, "unterminated /* comment".into()));
    }
    let mut open = Vec::new();
    for directive in &scan.directives {
        match branch(directive) {
            Some(Branch::Open) => open.push(directive),
            Some(_) if open.is_empty() => {
                return Some((directive.span.start, format!("#{} without #if", directive.keyword)));
            }
            Some(Branch::Close) => drop(open.pop()),
            _ => {}
        }
    }
    open.pop().map(|last| (last.span.start, format!("#{} without #endif", last.keyword)))
}

fn guard(scan: &Scan) -> Option<String> {
    let [test, define, inner @ .., end] = &scan.directives[..] else { return None };
    let name = split_word(&define.body).0;
    let condition = test.body.replace([' ', '\t', '(', ')'], "");
    let tested = match test.keyword.as_str() {
        "ifndef" => &condition,
        "if" => condition.strip_prefix("!defined")?,
        _ => return None,
    };
    let mut depth = 0_usize;
    for branch in inner.iter().filter_map(branch) {
        match branch {
            Branch::Open => depth += 1,
            _ if depth == 0 => return None,
            Branch::Next => {}
            Branch::Close => depth -= 1,
        }
    }
    let surrounds = scan.content == Some(test.span.start..end.span.end);
    (surrounds && define.keyword == "define" && tested == name).then(|| name.to_owned())
}
