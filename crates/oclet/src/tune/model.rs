//! Predicts how good untried candidates are from those that were tried.
//!
//! It is a Gaussian process: candidates that share most of their values are taken to score alike,
//! and a prediction is less certain the less its candidate resembles any tried one. The Cholesky
//! factor of the tried candidates' similarities grows by a row with each trial, and every candidate
//! keeps its own solution against that factor, so a trial costs one dot product per candidate.

/// How much of a score is chance, as a share of the scores' variance. Besides the noise of timing,
/// compilers treat candidates that look alike quite differently.
const NOISE: f64 = 0.2;

/// Two candidates that are as far apart as can be have a similarity of e to the minus this.
const REACH: f64 = 3.0;

/// The part of a parameter's weight that any change of it costs, however small.
const STEP: f64 = 0.4;

/// A candidate, as the model sees it.
pub(super) struct Point {
    /// For each parameter that varies, the rank of its value from 0 to 1.
    position: Vec<f64>,
    /// Its similarities to the tried points, solved against the factor.
    solved: Vec<f64>,
    variance: f64,
}

/// A tried point: its position and its row of the factor.
struct Row {
    position: Vec<f64>,
    below: Vec<f64>,
    diagonal: f64,
}

#[derive(Default)]
pub(super) struct Model {
    rows: Vec<Row>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn similarity(a: &[f64], b: &[f64]) -> f64 {
    let gap = |(a, b): (&f64, &f64)| if a == b { 0.0 } else { STEP + (1.0 - STEP) * (a - b).abs() };
    (-REACH * a.iter().zip(b).map(gap).sum::<f64>() / a.len().max(1) as f64).exp()
}

impl Point {
    pub(super) fn new(position: Vec<f64>) -> Self {
        Self { position, solved: Vec::new(), variance: 1.0 }
    }
}

impl Model {
    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    /// Notes that the point is being tried. Its score is not needed yet.
    pub(super) fn add(&mut self, point: &mut Point) {
        self.catch_up(point);
        let (position, below) = (point.position.clone(), point.solved.clone());
        self.rows.push(Row { position, below, diagonal: (point.variance.max(0.0) + NOISE).sqrt() });
    }

    fn catch_up(&self, point: &mut Point) {
        for row in &self.rows[point.solved.len()..] {
            let unexplained =
                similarity(&point.position, &row.position) - dot(&row.below, &point.solved);
            let next = unexplained / row.diagonal;
            point.solved.push(next);
            point.variance -= next * next;
        }
    }

    /// Prepares the scores of the first points that were added for [`Self::predict`].
    pub(super) fn weights(&self, scores: &[f64]) -> Vec<f64> {
        let mut weights = Vec::new();
        for (row, score) in self.rows.iter().zip(scores) {
            weights.push((score - dot(&row.below, &weights)) / row.diagonal);
        }
        weights
    }

    /// The expected score, and its standard deviation.
    pub(super) fn predict(&self, point: &mut Point, weights: &[f64]) -> (f64, f64) {
        self.catch_up(point);
        (dot(&point.solved, weights), point.variance.max(0.0).sqrt())
    }
}
