//! Finds the files of a program and writes the calls that hand them to its builder.
//!
//! Each file goes through `include_bytes!`, which is also what makes cargo rebuild when it changes.
//! A header is embedded whichever branch includes it, since only the driver knows which are taken.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use oclet_scan::{Directive, HeaderName, clean, has_includes, is_word, normalize, scan};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Error, Expr, ExprLit, Lit, LitStr, Result};

use super::parse::{Program, Source};

/// The folder that the paths are relative to.
struct Origin {
    /// Where it is on this machine.
    folder: PathBuf,
    /// What diagnostics call it, which obeys `--remap-path-prefix`.
    shown: PathBuf,
}

struct Embedder {
    origin: Origin,
    span: Span,
    folders: Vec<PathBuf>,
    /// Headers whose text comes from Rust.
    supplied: HashSet<PathBuf>,
    /// Each file so far, and whether it is sure to be compiled.
    seen: HashMap<PathBuf, bool>,
    unread: Vec<(PathBuf, Vec<u8>, bool)>,
    /// Macros that stand for a header's name, or for another macro.
    macros: HashMap<String, Vec<String>>,
    /// Each `#include MACRO`, and the file that it is in.
    macro_includes: Vec<(String, PathBuf)>,
    calls: TokenStream,
}

/// The builder's method calls for the sources, headers and include folders.
pub fn calls(program: &Program) -> Result<TokenStream> {
    let (Source::File(first) | Source::Text(first)) = &program.sources[0];
    let mut embedder = Embedder {
        origin: Origin::find(program, first.span().unwrap()),
        span: first.span(),
        folders: program.include_dirs.iter().map(|dir| dir.value().into()).collect(),
        supplied: HashSet::new(),
        seen: HashMap::new(),
        unread: Vec::new(),
        macros: HashMap::new(),
        macro_includes: Vec::new(),
        calls: TokenStream::new(),
    };
    embedder.add_declared(program)?;
    embedder.follow_includes()?;
    Ok(embedder.calls)
}

impl Origin {
    /// The Rust file's folder, unless only the package's root has the program's first file.
    fn find(program: &Program, span: proc_macro::Span) -> Self {
        let folder = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into();
        let root = Self { folder, shown: PathBuf::new() };
        // Editors may not say where the Rust file is.
        let Some(folder) = span.local_file().map(|file| file.with_file_name("")) else {
            return root;
        };
        let beside = Self { folder, shown: Path::new(&span.file()).with_file_name("") };
        let first = program.sources.iter().find_map(|source| match source {
            Source::File(path) => Some(path.value()),
            Source::Text(_) => None,
        });
        let has_first =
            |origin: &Self| first.as_ref().is_some_and(|f| origin.folder.join(f).exists());
        if has_first(&root) && !has_first(&beside) { root } else { beside }
    }

    fn name(&self, path: &Path) -> String {
        // The executable may run on another system than the compiler does.
        let path = normalize(&self.shown.join(path));
        path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

impl Embedder {
    fn add_declared(&mut self, program: &Program) -> Result<()> {
        for (folder, written) in self.folders.iter().zip(&program.include_dirs) {
            let name = self.origin.name(folder);
            if !self.origin.folder.join(folder).is_dir() {
                return Err(Error::new(written.span(), format!("there is no folder {name}")));
            }
            self.calls.extend(quote!(.include_dir(#name)));
        }
        for define in &program.defines {
            if let Some(Expr::Lit(ExprLit { lit: Lit::Str(text), .. })) = &define.value {
                self.macros.entry(define.name.value()).or_default().push(text.value());
            }
        }
        for source in &program.sources {
            match source {
                Source::File(path) => {
                    let file = self.add_file(Path::new(&path.value()), true, path.span())?;
                    self.calls.extend(quote!(.source(#file)));
                }
                Source::Text(text) => self.add_text(text),
            }
        }
        for header in &program.headers {
            let (name, path) = (&header.name, PathBuf::from(header.name.value()));
            let arguments = match &header.value {
                None => self.add_file(&path, false, name.span())?,
                Some(text) => {
                    self.supplied.insert(normalize(&path));
                    quote!(#name, #text)
                }
            };
            self.calls.extend(quote!(.header(#arguments)));
        }
        Ok(())
    }

    /// Text takes the name and the line numbers of the Rust file, so diagnostics point into it.
    fn add_text(&mut self, text: &LitStr) {
        let span = text.span().unwrap();
        let path = PathBuf::from(Path::new(&span.file()).file_name().unwrap_or_default());
        let text = "\n".repeat(span.line().saturating_sub(1)) + &text.value();
        let name = self.origin.name(&path);
        self.calls.extend(quote!(.source(#name, #text)));
        self.unread.push((path, text.into_bytes(), true));
    }

    /// Reads a file, and returns its name and content as arguments.
    fn add_file(&mut self, path: &Path, is_certain: bool, span: Span) -> Result<TokenStream> {
        let name = self.origin.name(path);
        let unreadable = |error| Error::new(span, format!("cannot read {name}: {error}"));
        let on_disk = std::path::absolute(self.origin.folder.join(path)).map_err(unreadable)?;
        self.unread.push((path.into(), std::fs::read(&on_disk).map_err(unreadable)?, is_certain));
        self.seen.insert(normalize(path), is_certain);
        let on_disk = on_disk.to_string_lossy();
        Ok(quote!(#name, ::core::include_bytes!(#on_disk)))
    }

    fn follow_includes(&mut self) -> Result<()> {
        while !self.unread.is_empty() {
            while let Some((path, bytes, is_certain)) = self.unread.pop() {
                self.read_directives(&path, &clean(&bytes), is_certain)?;
            }
            for (name, includer) in self.macro_includes.clone() {
                for header in self.expansions(name) {
                    self.include(&header, &includer, false)?;
                }
            }
        }
        Ok(())
    }

    fn read_directives(&mut self, path: &Path, text: &[u8], is_certain: bool) -> Result<()> {
        let directives = scan(text).directives;
        let is_guard = matches!(&directives[..], [test, define, ..]
            if test.keyword == "ifndef" && define.keyword == "define" && test.body == define.body);
        let mut depth = 0_usize;
        for Directive { keyword, body, span, .. } in directives.iter().skip(is_guard.into()) {
            for (_, name) in has_includes(body) {
                self.include(&name, path, false)?;
            }
            match (keyword.as_str(), HeaderName::parse(body)) {
                ("if" | "ifdef" | "ifndef", _) => depth += 1,
                ("endif", _) => depth = depth.saturating_sub(1),
                ("define", _) => {
                    let (name, value) =
                        body.split_at(body.bytes().take_while(|&b| is_word(b)).count());
                    self.macros.entry(name.into()).or_default().push(value.trim().into());
                }
                ("include", None) => self.macro_includes.push((body.clone(), path.into())),
                ("include", Some((name, _))) => {
                    let is_certain = is_certain && depth == 0;
                    if !self.include(&name, path, is_certain)? && is_certain {
                        return Err(self.not_found(&name, path, &text[..span.start]));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Embeds a header if it exists, and says whether it does.
    fn include(&mut self, name: &HeaderName, includer: &Path, is_certain: bool) -> Result<bool> {
        let mut candidates = name.candidates(includer, &self.folders).into_iter();
        let Some(path) = candidates.find(|path| self.origin.folder.join(path).is_file()) else {
            // The library supplies the headers under `oclet/` itself.
            return Ok(
                self.supplied.contains(&normalize(&name.path)) || name.path.starts_with("oclet")
            );
        };
        let known = self.seen.get(&normalize(&path)).copied();
        if known.is_none_or(|was_certain| is_certain && !was_certain) {
            let file = self.add_file(&path, is_certain, self.span)?;
            self.calls.extend(known.is_none().then(|| quote!(.header(#file))));
        }
        Ok(true)
    }

    /// Every header's name that a macro may stand for.
    fn expansions(&self, name: String) -> Vec<HeaderName> {
        let (mut pending, mut tried, mut found) = (vec![name], HashSet::new(), Vec::new());
        while let Some(text) = pending.pop() {
            found.extend(HeaderName::parse(&text).map(|(name, _)| name));
            if let Some(values) = self.macros.get(&text).filter(|_| tried.insert(text.clone())) {
                pending.extend_from_slice(values);
            }
        }
        found
    }

    fn not_found(&self, name: &HeaderName, includer: &Path, before: &[u8]) -> Error {
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        let (includer, name) = (self.origin.name(includer), name.path.display());
        let message = format!(
            "{includer}:{line}: cannot find header '{name}'; name its folder in \
             #[include_dir(\"…\")], or give its text with #[header(\"{name}\" = …)]"
        );
        Error::new(self.span, message)
    }
}
