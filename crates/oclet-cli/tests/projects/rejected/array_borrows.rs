use oclet::array::*;
use oclet::{Queue, Result};

pub fn overlaps(queue: &Queue, mut x: Array<f32>) -> Result<()> {
    x.assign(queue, x.t())?; //~ also borrowed as immutable
    let twice = &x * 2.0;
    x.assign(queue, 0.0)?; //~ also borrowed as immutable
    twice.eval(queue)?;
    // An expression that is not used again borrows nothing.
    x.assign(queue, 0.0)
}

pub fn outlives(x: Array<f32>) -> Expr<'static, f32> {
    x.sin().sum() //~ cannot return value referencing
}

pub fn escapes(queue: &Queue, mut x: Array<f32>) -> Result<f32> {
    let mut kept = None;
    x.update(queue, |old| kept.insert(old.clone()).clone())?;
    drop(x); //~ because it is borrowed
    kept.unwrap().item(queue)
}
