//! Matrix products and norms, on every path that the device can run.

mod cases;
mod norms;
mod products;
mod rules;
