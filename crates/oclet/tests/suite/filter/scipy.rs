//! A Python process that answers with SciPy's results.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use oclet::Queue;
use oclet::array::{Array, Evaluate, IntoExpr};
use serde_json::{Value, json};

use super::Pixel;

/// Its expressions see `np`, `ndi` (`scipy.ndimage`), and the arrays that were set.
pub struct SciPy {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl SciPy {
    /// Without SciPy it reports the test as skipped, and gives nothing.
    pub fn start() -> Option<Self> {
        let python = std::env::var_os("OCLET_TEST_PYTHON").unwrap_or("python3".into());
        let mut command = Command::new(python);
        command.args(["-c", include_str!("oracle.py")]);
        let process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let started = process.ok().and_then(|mut process| {
            let answers = BufReader::new(process.stdout.take().unwrap());
            let mut scipy = Self { process, answers };
            (scipy.line() == "ready\n").then_some(scipy)
        });
        if started.is_none() {
            crate::common::skip("Python with SciPy");
        }
        started
    }

    /// Gives Python the elements under this name.
    #[track_caller]
    pub fn set<'a, T: Pixel>(&mut self, queue: &Queue, name: &str, array: impl IntoExpr<'a, T>) {
        let array = array.into_expr();
        let values = array.to_vec(queue).unwrap();
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_f64().to_le_bytes()).collect();
        let request = json!({ "name": name, "dtype": T::DTYPE, "shape": array.shape().unwrap() });
        self.send(&request, &bytes);
    }

    /// The shape and the row-major elements of a Python expression.
    #[track_caller]
    pub fn get(&mut self, expression: &str) -> (Vec<usize>, Vec<f64>) {
        self.send(&json!({ "expression": expression }), &[]);
        let Ok(shape) = serde_json::from_str::<Vec<usize>>(&self.line()) else {
            panic!("Python failed on {expression}");
        };
        let mut bytes = vec![0; 8 * shape.iter().product::<usize>()];
        self.answers.read_exact(&mut bytes).unwrap();
        (shape, bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
    }

    /// Asserts that no element is further from the expression's than `tolerance`, and that NaN is
    /// in the same places.
    #[track_caller]
    pub fn assert_close<T: Pixel>(
        &mut self,
        queue: &Queue,
        got: &Array<T>,
        expression: &str,
        tolerance: f64,
    ) {
        let (shape, expected) = self.get(expression);
        assert_eq!(got.shape(), shape, "{expression}");
        let got = got.to_vec(queue).unwrap().into_iter().map(T::to_f64);
        for (place, (got, expected)) in got.zip(expected).enumerate() {
            let is_same = got == expected || (got.is_nan() && expected.is_nan());
            assert!(
                is_same || (got - expected).abs() <= tolerance,
                "{expression}: element {place} of {shape:?} is {got}, not {expected}"
            );
        }
    }

    fn send(&mut self, request: &Value, bytes: &[u8]) {
        let requests = self.process.stdin.as_mut().unwrap();
        requests.write_all(&[format!("{request}\n").as_bytes(), bytes].concat()).unwrap();
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        line
    }
}

impl Drop for SciPy {
    fn drop(&mut self) {
        // Processes that other tests start meanwhile may hold its input open for a moment.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
