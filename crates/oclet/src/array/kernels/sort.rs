//! Hands the sorting of rows to `algo`.

use super::Launcher;
use crate::algo::{Number, sort_rows};
use crate::engine::{ElementType, OperandMut};
use crate::{Element, Result, ViewMut};

impl Launcher<'_> {
    /// Sorts `keys` along its last axis, and moves `positions`, of `u64`, with it. Both are
    /// row-major and of one shape.
    pub(in crate::array) fn sort(
        &self,
        keys: OperandMut,
        positions: Option<OperandMut>,
    ) -> Result<()> {
        if self.listing.is_some() || keys.geometry().shape.contains(&0) {
            return Ok(());
        }
        let sort = match keys.as_operand().element() {
            ElementType::I8 => Self::sort_as::<i8>,
            ElementType::U8 => Self::sort_as::<u8>,
            ElementType::I16 => Self::sort_as::<i16>,
            ElementType::U16 => Self::sort_as::<u16>,
            ElementType::I32 => Self::sort_as::<i32>,
            ElementType::U32 => Self::sort_as::<u32>,
            ElementType::I64 => Self::sort_as::<i64>,
            ElementType::U64 => Self::sort_as::<u64>,
            ElementType::F32 => Self::sort_as::<f32>,
            ElementType::F64 => Self::sort_as::<f64>,
            other => unreachable!("{other} has no order"),
        };
        sort(self, keys, positions)
    }

    fn sort_as<K: Number>(&self, keys: OperandMut, positions: Option<OperandMut>) -> Result<()> {
        let row = *keys.geometry().shape.last().expect("an axis is sorted");
        sort_rows(self.queue(), flat::<K>(keys)?, positions.map(flat).transpose()?, row)
    }
}

fn flat<T: Element>(array: OperandMut<'_>) -> Result<ViewMut<'_, T>> {
    let (start, len) = (array.geometry().start, array.geometry().shape.elements());
    array.into_bytes().cast::<T>()?.into_slice(start..start + len)
}
