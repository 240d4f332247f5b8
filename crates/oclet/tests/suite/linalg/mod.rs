//! The tests of `oclet::linalg`.
