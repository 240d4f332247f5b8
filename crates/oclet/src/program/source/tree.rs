//! Expanded code, grouped by its brackets and cut into declarations.

use std::rc::Rc;

use super::is_identifier;

/// Clang's own limit. Brackets that are deeper stay plain signs.
const MAX_DEPTH: usize = 256;

/// These words and the parentheses after them declare nothing.
const ATTRIBUTES: [&str; 6] =
    ["__attribute__", "__attribute", "__declspec", "_Alignas", "alignas", "_Pragma"];

#[derive(Clone)]
pub(crate) enum Tree {
    Token(Rc<str>),
    /// What stands between a pair of brackets, and the opening one.
    Group(char, Vec<Tree>),
}

impl Tree {
    pub(crate) fn is(&self, text: &str) -> bool {
        matches!(self, Self::Token(token) if &**token == text)
    }

    pub(crate) fn identifier(&self) -> Option<&str> {
        match self {
            Self::Token(token) if is_identifier(token) => Some(token),
            _ => None,
        }
    }

    /// What is inside, if this is a group that `bracket` opens.
    pub(crate) fn inside(&self, bracket: char) -> Option<&[Self]> {
        match self {
            Self::Group(open, inner) if *open == bracket => Some(inner),
            _ => None,
        }
    }
}

/// Groups tokens, and leaves out attributes. A bracket without a partner is dropped.
pub(crate) fn group(tokens: Vec<Rc<str>>) -> Vec<Tree> {
    let (mut trees, mut open) = (Vec::<Tree>::new(), Vec::new());
    for token in tokens {
        match (&*token, open.last()) {
            ("(" | "[" | "{", _) if open.len() < MAX_DEPTH => {
                open.push((char::from(token.as_bytes()[0]), trees.len()));
            }
            (")", Some(&(bracket @ '(', start)))
            | ("]", Some(&(bracket @ '[', start)))
            | ("}", Some(&(bracket @ '{', start))) => {
                open.pop();
                let inner = trees.split_off(start);
                let has_neighbour = open.last().is_none_or(|&(_, outer)| outer < start);
                let is_attribute = |last: &mut Tree| {
                    has_neighbour && bracket == '(' && ATTRIBUTES.iter().any(|word| last.is(word))
                };
                if trees.pop_if(is_attribute).is_none() {
                    trees.push(Tree::Group(bracket, inner));
                }
            }
            (")" | "]" | "}", _) => {}
            _ => trees.push(Tree::Token(token)),
        }
    }
    trees
}

/// A function's name, parameters and body, if the declaration defines one.
pub(crate) fn function(declaration: &[Tree]) -> Option<(&Tree, &[Tree], &[Tree])> {
    let (body, head) = declaration.split_last()?;
    let head = if head.last()?.is("const") { &head[..head.len() - 1] } else { head };
    let [.., name, parameters] = head else { return None };
    Some((name, parameters.inside('(')?, body.inside('{')?))
}

/// The declarations without their semicolons, also those in `extern "C"` and in namespaces.
pub(crate) fn declarations(trees: &[Tree]) -> Vec<&[Tree]> {
    let (mut all, mut start) = (Vec::new(), 0);
    for (index, tree) in trees.iter().enumerate() {
        let head = &trees[start..index];
        let is_scope = match head {
            [.., word, _] if word.is("extern") || word.is("namespace") => true,
            _ => head.last().is_some_and(|word| word.is("namespace")),
        };
        match tree.inside('{') {
            Some(inner) if is_scope => all.extend(declarations(inner)),
            Some(_) if function(&trees[start..=index]).is_some() => all.push(&trees[start..=index]),
            None if tree.is(";") => all.push(head),
            _ => continue,
        }
        start = index + 1;
    }
    // A macro of the driver's may stand for whole declarations.
    all.push(&trees[start..]);
    all.retain(|declaration| !declaration.is_empty());
    all
}
