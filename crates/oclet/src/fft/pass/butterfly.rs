//! Writes butterflies: transforms of a few values, as straight-line code.

use super::tables::root;
use crate::fft::factors::prime_factors;

/// About how many instructions a butterfly takes for each of its values.
pub(super) fn cost(radix: usize) -> f64 {
    let of_prime = |prime: usize| if prime == 2 { 2.6 } else { prime as f64 + 2.0 };
    prime_factors(radix).into_iter().map(of_prime).sum()
}

/// The function `dft_RADIX`, which transforms that many values in place.
pub(super) fn function(radix: usize) -> String {
    let mut code = Code::default();
    let input = |r| code.value(format!("v[{r}].re"), format!("v[{r}].im"));
    let inputs: Vec<_> = (0..radix).map(input).collect();
    for (r, Value { re, im }) in code.dft(&inputs).into_iter().enumerate() {
        code.text += &format!("    v[{r}].re = {re}, v[{r}].im = {im};\n");
    }
    format!("INLINE void dft_{radix}(Complex *v) {{\n{}}}\n", code.text)
}

/// The expressions for the parts of a complex number.
#[derive(Clone, Default)]
struct Value {
    re: String,
    im: String,
}

impl Value {
    fn times_minus_i(&self) -> Self {
        Self { re: self.im.clone(), im: format!("(-{})", self.re) }
    }
}

#[derive(Default)]
struct Code {
    text: String,
    names: usize,
}

fn literal(number: f64) -> String {
    format!("LITERAL({number:e})")
}

impl Code {
    fn value(&mut self, re: String, im: String) -> Value {
        self.names += 1;
        let name = Value { re: format!("re{}", self.names), im: format!("im{}", self.names) };
        self.text += &format!("    const Real {} = {re}, {} = {im};\n", name.re, name.im);
        name
    }

    fn sum_and_difference(&mut self, a: &Value, b: &Value) -> [Value; 2] {
        ['+', '-'].map(|sign| {
            self.value(format!("{} {sign} {}", a.re, b.re), format!("{} {sign} {}", a.im, b.im))
        })
    }

    /// `start`, plus each term times its weight.
    fn weighted_sum<'v>(
        &mut self,
        start: Option<&Value>,
        terms: impl Iterator<Item = (&'v Value, f64)>,
    ) -> Value {
        let (mut re, mut im): (Vec<_>, Vec<_>) =
            start.map(|start| (start.re.clone(), start.im.clone())).into_iter().unzip();
        for (term, weight) in terms {
            let factor = if weight == 1.0 { String::new() } else { literal(weight) + " * " };
            re.push(format!("{factor}{}", term.re));
            im.push(format!("{factor}{}", term.im));
        }
        self.value(re.join(" + "), im.join(" + "))
    }

    /// The value times `exp(-2πi power / period)`.
    fn rotated(&mut self, value: &Value, power: usize, period: usize) -> Value {
        if (4 * power).is_multiple_of(period) {
            return (0..4 * power / period).fold(value.clone(), |value, _| value.times_minus_i());
        }
        let (factor, Value { re, im }) = (root(power, period), value);
        let (c, s) = (literal(factor.re), literal(factor.im));
        self.value(format!("{c} * {re} - {s} * {im}"), format!("{c} * {im} + {s} * {re}"))
    }

    fn dft(&mut self, x: &[Value]) -> Vec<Value> {
        let primes = prime_factors(x.len());
        match primes[..] {
            [] => x.to_vec(),
            [2] => self.sum_and_difference(&x[0], &x[1]).to_vec(),
            [_] => self.odd_prime(x),
            [first, ..] => {
                let power: usize = primes.iter().filter(|&&prime| prime == first).product();
                if power < x.len() {
                    self.composite(x, power, true)
                } else {
                    self.composite(x, if first == 2 && power > 4 { 4 } else { first }, false)
                }
            }
        }
    }

    /// Mirrored inputs share their cosines and sines, and so do mirrored outputs.
    fn odd_prime(&mut self, x: &[Value]) -> Vec<Value> {
        let n = x.len();
        let mirrored: Vec<_> =
            (1..=n / 2).map(|j| self.sum_and_difference(&x[j], &x[n - j])).collect();
        let mut y = vec![Value::default(); n];
        for k in 0..=n / 2 {
            let terms = || mirrored.iter().zip(1..).map(|(pair, j)| (pair, root(j * k, n)));
            let even = self.weighted_sum(Some(&x[0]), terms().map(|([sum, _], w)| (sum, w.re)));
            if k == 0 {
                y[0] = even;
                continue;
            }
            let odd = self.weighted_sum(None, terms().map(|([_, rest], w)| (rest, -w.im)));
            [y[k], y[n - k]] = self.sum_and_difference(&even, &odd.times_minus_i());
        }
        y
    }

    /// Transforms of `height` values, then of the other factor. Coprime factors need no twiddles
    /// between them (Good and Thomas).
    fn composite(&mut self, x: &[Value], height: usize, are_coprime: bool) -> Vec<Value> {
        let (n, width) = (x.len(), x.len() / height);
        let column_step = if are_coprime { height } else { 1 };
        let transform_column = |column: usize| {
            let input = |row: usize| x[(row * width + column * column_step) % n].clone();
            self.dft(&(0..height).map(input).collect::<Vec<_>>())
        };
        let columns: Vec<_> = (0..width).map(transform_column).collect();
        let mut y = vec![Value::default(); n];
        for row in 0..height {
            let power = |column: usize| if are_coprime { 0 } else { row * column };
            let input = |(c, column): (usize, &Vec<Value>)| self.rotated(&column[row], power(c), n);
            let inputs: Vec<_> = columns.iter().enumerate().map(input).collect();
            let outputs = self.dft(&inputs);
            for k in (row..n).step_by(height) {
                y[k] = outputs[if are_coprime { k % width } else { k / height }].clone();
            }
        }
        y
    }
}
