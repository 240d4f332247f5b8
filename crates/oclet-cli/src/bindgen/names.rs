//! C names as Rust identifiers.

use std::collections::HashSet;

/// They need `r#`, in some edition.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return static struct trait true try type typeof unsafe unsized use virtual where while yield";

/// No prefix makes these names.
const IMPOSSIBLE: [&str; 5] = ["_", "crate", "self", "Self", "super"];

/// Hands out identifiers that differ from each other.
pub struct Scope(HashSet<String>);

impl Scope {
    pub fn without(taken: &[&str]) -> Self {
        Self(taken.iter().chain(&IMPOSSIBLE).map(|&name| name.into()).collect())
    }

    /// The name, or one near it that is free.
    pub fn claim(&mut self, name: &str) -> String {
        let stem = name.replace(is_foreign, "_");
        let others = (2..).map(|number| format!("{stem}_{number}"));
        let mut choices = [stem.clone(), format!("{stem}_")].into_iter().chain(others);
        let free = choices.find(|choice| self.0.insert(choice.clone())).unwrap_or_default();
        if KEYWORDS.split(' ').any(|keyword| keyword == free) { format!("r#{free}") } else { free }
    }

    /// Claims each name. One that has to change does not become another of them.
    pub fn claim_all<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> Vec<String> {
        let mut names: Vec<_> = names.enumerate().collect();
        names.sort_by_key(|(_, name)| self.0.contains(*name) || name.contains(is_foreign));
        let mut claimed: Vec<_> = names.iter().map(|(at, name)| (at, self.claim(name))).collect();
        claimed.sort();
        claimed.into_iter().map(|(_, identifier)| identifier).collect()
    }

    /// Like [`claim`](Self::claim), in the style of Rust's types: `GridCell` for `grid_cell`.
    pub fn claim_type(&mut self, name: &str) -> String {
        let capitalise = |word: &str| {
            let mut letters = word.chars();
            letters
                .next()
                .into_iter()
                .flat_map(char::to_uppercase)
                .chain(letters)
                .collect::<String>()
        };
        let name: String = name.split(|c: char| !c.is_alphanumeric()).map(capitalise).collect();
        self.claim(&if name.starts_with(char::is_alphabetic) { name } else { format!("Cl{name}") })
    }
}

fn is_foreign(letter: char) -> bool {
    letter != '_' && !unicode_ident::is_xid_continue(letter)
}

/// Whether an identifier is no longer the name that it was made from.
pub fn is_changed(identifier: &str, name: &str) -> bool {
    identifier.strip_prefix("r#").unwrap_or(identifier) != name
}
