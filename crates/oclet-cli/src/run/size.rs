//! The sizes of `--global`, `--cover` and `--local`, which may depend on defines.

use oclet::Extent;

use super::value::parse_count;

/// One to three sides, such as `1024/EACH,TILE`.
#[derive(Clone)]
pub struct Size(Vec<String>);

fn is_name(factor: &str) -> bool {
    factor.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && factor.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

impl Size {
    pub fn parse(text: &str) -> Result<Self, String> {
        let size = Self(text.split(',').map(String::from).collect());
        for factor in size.factors().filter(|factor| !is_name(factor)) {
            parse_count(factor)
                .map_err(|flaw| format!("{flaw}; a range is written 1000 or 640,480"))?;
        }
        if size.0.len() > 3 { Err("a range has at most three dimensions".into()) } else { Ok(size) }
    }

    fn factors(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|side| side.split(['*', '/'])).map(str::trim)
    }

    /// The defines that it uses.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.factors().filter(|factor| is_name(factor))
    }

    /// Works it out from left to right. Unless it `rounds_up`, a division must come out even.
    pub fn evaluate(&self, defines: &[(&str, &str)], rounds_up: bool) -> Result<Extent, String> {
        let value = |factor: &str| match defines.iter().rfind(|(name, _)| *name == factor.trim()) {
            Some((name, value)) => parse_count(value).map_err(|flaw| format!("{name}: {flaw}")),
            None => parse_count(factor),
        };
        let side = |text: &String| {
            let signs = ["*"].into_iter().chain(text.matches(['*', '/']));
            signs.zip(text.split(['*', '/'])).try_fold(1_usize, |left, (sign, factor)| {
                let result = match (sign, value(factor)?) {
                    ("*", right) => left.checked_mul(right),
                    (_, 0) => None,
                    (_, right) => {
                        (rounds_up || left.is_multiple_of(right)).then(|| left.div_ceil(right))
                    }
                };
                result.ok_or(format!("`{text}` is no whole number of work-items"))
            })
        };
        Ok(match self.0.iter().map(side).collect::<Result<Vec<_>, _>>()?[..] {
            [x] => x.into(),
            [x, y] => [x, y].into(),
            [x, y, z] => [x, y, z].into(),
            _ => unreachable!("parsing has counted the sides"),
        })
    }
}
