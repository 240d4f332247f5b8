//! The code of a unit as its compiler saw it, for those who need names that no driver tells.
//!
//! No driver gives out its preprocessor's result. So macros are expanded here, while conditions
//! stay with the compiler: [`with_branch_marks`] lets a probe say which branches it took. What comes
//! of this is only ever a guess, because the driver's own macros are not known.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::rc::Rc;

use super::files::{self, Branch};
use super::scan::{self, Code, Directive};
use super::{Unit, split_word};

/// Once macros have made this many tokens, the rest are left as they are written.
const MAX_TOKENS: usize = 1 << 22;

/// Nor are macros expanded deeper than this within the arguments of others.
const MAX_NESTING: usize = 128;

/// Each constant tells of this many branches, so that it stays a modest length for an array.
const BRANCHES_PER_CONSTANT: usize = 12;

/// Which branches of a unit's conditions the compiler took, in the order of the text.
pub(crate) struct Branches(Vec<usize>);

impl Branches {
    /// From the values of the constants that [`with_branch_marks`] names.
    pub(crate) fn new(constants: Vec<usize>) -> Self {
        Self(constants)
    }

    fn is_taken(&self, branch: usize) -> bool {
        let constant = self.0.get(branch / BRANCHES_PER_CONSTANT);
        constant.is_some_and(|bits| bits >> (branch % BRANCHES_PER_CONSTANT) & 1 == 1)
    }
}

fn starts_branch(directive: &Directive) -> bool {
    matches!(files::branch(directive), Some(Branch::Open | Branch::Next))
}

/// A copy of the unit in which each branch defines a macro, and the names of the constants at its
/// end that have a bit for each of those. There are none if the unit has no conditions.
pub(crate) fn with_branch_marks(unit: &Unit) -> (Unit, Vec<String>) {
    let (mut text, mut copied, mut count) = (Vec::new(), 0, 0);
    for directive in scan::scan(unit.text()).directives.iter().filter(|it| starts_branch(it)) {
        text.extend(&unit.text()[copied..directive.span.end]);
        text.extend(format!("#define OCLET_TAKEN_{count}\n").bytes());
        (copied, count) = (directive.span.end, count + 1);
    }
    text.extend(&unit.text()[copied..]);
    let (mut constants, mut names) = (String::new(), Vec::new());
    for first in (0..count).step_by(BRANCHES_PER_CONSTANT) {
        let name = format!("oclet_taken_{first}");
        let _ = writeln!(constants, "enum {{ {name} = 0");
        for (bit, branch) in (first..count).take(BRANCHES_PER_CONSTANT).enumerate() {
            let _ = writeln!(constants, "#ifdef OCLET_TAKEN_{branch}\n+ {}\n#endif", 1 << bit);
        }
        constants += "};\n";
        names.push(name);
    }
    text.extend(constants.bytes());
    (unit.with_text(&text), names)
}

/// The words, literals and signs of the code, with macros expanded. Without `branches`, every
/// branch counts as taken.
pub(crate) fn expand(unit: &Unit, branches: Option<&Branches>) -> Vec<Rc<str>> {
    let (text, mut expander) = (unit.text(), Expander::default());
    let (mut done, mut waiting, mut at) = (Vec::new(), Vec::new(), 0);
    let (mut open, mut count) = (Vec::new(), 0);
    for directive in scan::scan(text).directives {
        let is_live = open.last() != Some(&false);
        if is_live {
            waiting.extend(tokens(&text[at..directive.span.start]));
        }
        at = directive.span.end;
        if matches!(files::branch(&directive), Some(Branch::Next | Branch::Close)) {
            open.pop();
        }
        if starts_branch(&directive) {
            open.push(branches.is_none_or(|branches| branches.is_taken(count)));
            count += 1;
        } else if is_live && ["define", "undef"].contains(&directive.keyword.as_str()) {
            done.extend(expander.expand(std::mem::take(&mut waiting), 0));
            expander.obey(&directive);
        }
    }
    waiting.extend(tokens(&text[at..]));
    done.extend(expander.expand(waiting, 0));
    done.into_iter().map(|token| token.text).collect()
}

#[derive(Clone)]
struct Token {
    text: Rc<str>,
    /// It names a macro, but was met within that macro's own expansion.
    is_spent: bool,
}

impl Token {
    fn new(text: &str) -> Self {
        Self { text: text.into(), is_spent: false }
    }

    fn is(&self, text: &str) -> bool {
        &*self.text == text
    }
}

fn tokens(text: &[u8]) -> Vec<Token> {
    let code: Vec<u8> = Code::new(text).map(|(_, byte)| byte).collect();
    let (mut rest, mut all) = (code.trim_ascii_start(), Vec::new());
    while let Some(&first) = rest.first() {
        let len = match first {
            b'"' | b'\'' => literal_len(rest),
            _ if scan::is_word(first) => rest.iter().take_while(|&&b| scan::is_word(b)).count(),
            _ if rest.starts_with(b"...") => 3,
            _ if rest.starts_with(b"##") || rest.starts_with(b"::") => 2,
            _ => 1,
        };
        // Compilers take a no-break space for a blank.
        match &*String::from_utf8_lossy(&rest[..len]) {
            word if scan::is_word(first) => all.extend(word.split_whitespace().map(Token::new)),
            other => all.push(Token::new(other)),
        }
        rest = rest[len..].trim_ascii_start();
    }
    all
}

/// A literal that is never closed reaches to the end of its line.
fn literal_len(text: &[u8]) -> usize {
    let mut is_escaped = false;
    let end = text[1..].iter().position(|&byte| {
        let ends = byte == b'\n' || (byte == text[0] && !is_escaped);
        is_escaped = byte == b'\\' && !is_escaped;
        ends
    });
    end.map_or(text.len(), |at| at + 2)
}

struct Macro {
    /// `None` if it is used without parentheses.
    parameters: Option<Vec<Rc<str>>>,
    is_variadic: bool,
    body: Vec<Token>,
}

/// What is still to be read.
enum Pending {
    Token(Token),
    /// The expansion of this macro ends here.
    End(Rc<str>),
}

#[derive(Default)]
struct Expander {
    macros: HashMap<String, Rc<Macro>>,
    /// The macros that are being expanded.
    active: HashSet<Rc<str>>,
    made: usize,
}

impl Expander {
    fn obey(&mut self, directive: &Directive) {
        let (name, rest) = split_word(&directive.body);
        if directive.keyword == "undef" {
            self.macros.remove(name);
            return;
        }
        let (list, body) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).unzip();
        let parameter = |text: &str| match text.trim() {
            "..." => "__VA_ARGS__".into(),
            name => name.trim_end_matches(['.', ' ']).into(),
        };
        let found = Macro {
            parameters: list.map(|list| list.split(',').map(parameter).collect()),
            is_variadic: list.is_some_and(|list| list.contains("...")),
            body: tokens(body.unwrap_or(rest).as_bytes()),
        };
        self.macros.insert(name.into(), found.into());
    }

    fn expand(&mut self, input: Vec<Token>, nesting: usize) -> Vec<Token> {
        let mut pending: Vec<_> = input.into_iter().rev().map(Pending::Token).collect();
        let mut output = Vec::new();
        while let Some(mut token) = self.next(&mut pending) {
            token.is_spent |= self.active.contains(&token.text);
            let may_expand = !token.is_spent && self.made < MAX_TOKENS && nesting < MAX_NESTING;
            let found = self.macros.get(&*token.text).filter(|_| may_expand).cloned();
            let call = found.and_then(|found| Some((self.arguments(&found, &mut pending)?, found)));
            let Some((arguments, found)) = call else {
                output.push(token);
                continue;
            };
            let body = self.substitute(&found, &arguments, nesting);
            self.active.insert(token.text.clone());
            pending.push(Pending::End(token.text));
            pending.extend(body.into_iter().rev().map(Pending::Token));
        }
        output
    }

    fn next(&mut self, pending: &mut Vec<Pending>) -> Option<Token> {
        loop {
            match pending.pop()? {
                Pending::Token(token) => return Some(token),
                Pending::End(name) => self.active.remove(&name),
            };
        }
    }

    /// Takes the arguments of a macro, or gives `None` if it needs parentheses and none follow.
    fn arguments(&mut self, called: &Macro, pending: &mut Vec<Pending>) -> Option<Vec<Vec<Token>>> {
        let Some(parameters) = &called.parameters else { return Some(Vec::new()) };
        let first = self.next(pending)?;
        if !first.is("(") {
            pending.push(Pending::Token(first));
            return None;
        }
        let (mut all, mut current, mut depth) = (Vec::new(), Vec::new(), 0_usize);
        while let Some(mut token) = self.next(pending).filter(|token| depth > 0 || !token.is(")")) {
            self.made += 1;
            token.is_spent |= self.active.contains(&token.text);
            depth = depth + usize::from(token.is("(")) - usize::from(token.is(")"));
            let takes_the_rest = called.is_variadic && all.len() + 1 == parameters.len();
            match depth == 0 && token.is(",") && !takes_the_rest {
                true => all.push(std::mem::take(&mut current)),
                false => current.push(token),
            }
        }
        all.push(current);
        all.resize(parameters.len(), Vec::new());
        Some(all)
    }

    fn substitute(&mut self, called: &Macro, given: &[Vec<Token>], nesting: usize) -> Vec<Token> {
        let names = called.parameters.as_deref().unwrap_or_default();
        let mut expanded = vec![None; given.len()];
        // What `##` would join the next piece to. An empty argument leaves nothing.
        let (mut output, mut has_left) = (Vec::<Token>::new(), false);
        for (index, token) in called.body.iter().enumerate() {
            let follows = |sign| index > 0 && called.body[index - 1].is(sign);
            let is_pasted = follows("##") || called.body.get(index + 1).is_some_and(|t| t.is("##"));
            let mut piece = match names.iter().position(|name| *name == token.text) {
                _ if token.is("##") || token.is("#") || self.made >= MAX_TOKENS => continue,
                Some(_) if follows("#") => vec![Token::new("\"\"")],
                Some(at) if is_pasted => given[at].clone(),
                Some(at) => expanded[at]
                    .get_or_insert_with(|| self.expand(given[at].clone(), nesting + 1))
                    .clone(),
                None => vec![token.clone()],
            };
            self.made += 1 + piece.len();
            let joins = follows("##") && has_left;
            has_left = joins || !piece.is_empty();
            match output.last_mut().filter(|_| joins) {
                // A comma before `## __VA_ARGS__` goes if there are none.
                Some(left) if left.is(",") && piece.is_empty() => drop(output.pop()),
                Some(left) if !left.is(",") && !piece.is_empty() => {
                    *left = Token::new(&format!("{}{}", left.text, piece.remove(0).text));
                    self.made += left.text.len();
                }
                _ => {}
            }
            output.extend(piece);
        }
        output
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &str, branches: Option<&Branches>) -> String {
        expand(&Unit::default().with_text(text.as_bytes()), branches).join(" ")
    }

    #[test]
    fn macros_expand_as_in_c() {
        for (text, result) in [
            ("#define A B\n#define B A 1\nA B\n#undef A\nB\n", "A 1 B 1 A 1"),
            (
                "#define J(a, b) a##b\n#define K(a, b) J(a, b)\n#define N 4\nJ(x, N) K(x, N)\n",
                "xN x4",
            ),
            ("#define J(a, b, c) t a##b##c\nJ(, x, ) J(x, , y) J(, , )\n", "t x t xy t"),
            (
                "#define F(a, ...) f(a, ##__VA_ARGS__)\nF(1) F((1, 2), 3, 4)\n",
                "f ( 1 ) f ( ( 1 , 2 ) , 3 , 4 )",
            ),
            (
                "#define ALL(X) X(a) X(b)\n#define ONE(n) int n;\nALL(ONE) ONE\n",
                "int a ; int b ; ONE",
            ),
            ("#define F() G\n#define G(x) x #x\nF()(2) '}' \"\\\"{\"\n", "2 \"\" '}' \"\\\"{\""),
        ] {
            assert_eq!(expanded(text, None), result, "{text}");
        }
    }

    #[test]
    fn only_branches_that_are_taken_count() {
        let text = "#if X\n#define T a\n#if Y\nb\n#endif\n#else\n#define T c\n#endif\nT\n";
        assert_eq!(expanded(text, Some(&Branches::new(vec![0b001]))), "a");
        assert_eq!(expanded(text, Some(&Branches::new(vec![0b100]))), "c");
        assert_eq!(expanded(text, None), "b c");
    }

    #[test]
    fn deep_macros_end() {
        let calls = format!("#define F(x) x\n{}1{}\n", "F(".repeat(2000), ")".repeat(2000));
        assert!(expanded(&calls, None).contains('1'));
    }
}
