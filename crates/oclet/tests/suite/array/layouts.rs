//! Each walk through memory, at the lengths where its edges are.

use oclet::array::*;
use oclet::{DeviceClass, Queue};

use super::{host, is_simulator, on_each_path, scrambled, vector};
use crate::common;

fn matrix(queue: &Queue, rows: usize, columns: usize) -> (Array<i32>, Vec<i32>) {
    let values = scrambled(rows * columns);
    (Array::from_slice(queue, [rows, columns], &values).unwrap(), values)
}

#[test]
fn lines_of_any_length_and_offset() {
    on_each_path(|queue| {
        let long = if is_simulator(queue) { 2_053 } else { 300_007 };
        let values: Vec<_> = scrambled(long + 1).iter().map(|&value| value as u8).collect();
        let x = vector(queue, &values);
        for (start, len) in [0, 1]
            .into_iter()
            .flat_map(|start| [0, 2, 15, 16, 17, 1025, long].map(|len| (start, len)))
        {
            let wanted: Vec<_> =
                values[start..][..len].iter().map(|value| value.wrapping_mul(3)).collect();
            assert!(
                host(queue, x.slice(s![start..start + len]).unwrap() * 3) == wanted,
                "{start} {len}"
            );
        }
    });
}

#[test]
fn transposes_of_wide_narrow_and_ragged_matrices() {
    on_each_path(|queue| {
        for (rows, columns) in [(70, 131), (1500, 3), (3, 1500), (9, 700)] {
            let ((x, values), (y, others)) =
                (matrix(queue, rows, columns), matrix(queue, columns, rows));
            let sum = |place: usize| values[place % rows * columns + place / rows] - others[place];
            let wanted: Vec<_> = (0..rows * columns).map(sum).collect();
            assert!(host(queue, x.t() - &y) == wanted, "{rows} × {columns}");
        }
    });
}

#[test]
fn sums_along_and_across_memory() {
    on_each_path(|queue| {
        let long = if is_simulator(queue) { 1_500 } else { 150_001 };
        for (rows, columns) in [(long, 3), (9, long), (100, 132), (37, 101)] {
            let (x, values) = matrix(queue, rows, columns);
            let of_rows: Vec<i32> = values.chunks(columns).map(|row| row.iter().sum()).collect();
            let of_column = |column| values[column..].iter().step_by(columns).sum();
            assert!(
                host(queue, x.sum_axis(0)) == (0..columns).map(of_column).collect::<Vec<i32>>()
            );
            assert!(host(queue, x.sum_axis(1)) == of_rows, "{rows} × {columns}");
            assert_eq!(x.sum().item(queue).unwrap(), of_rows.iter().sum::<i32>());
        }
    });
}

#[test]
fn running_sums_along_each_axis() {
    on_each_path(|queue| {
        let long = if is_simulator(queue) { 9_001 } else { 300_007 };
        for [outer, len, inner] in
            [[1, long, 1], [1, long / 3, 3], [40, 5, 7], [3, 70, 45], [2, 3, 1100]]
        {
            let mut values = scrambled(outer * len * inner);
            let x = Array::from_slice(queue, [outer, len, inner], &values).unwrap();
            for place in (0..values.len()).filter(|place| place / inner % len > 0) {
                values[place] += values[place - inner];
            }
            assert!(host(queue, x.cumsum(1)) == values, "{outer} × {len} × {inner}");
        }
    });
}

#[test]
fn a_device_with_small_groups_gets_the_same_results() {
    if !common::alone(&[("POCL_MAX_WORK_GROUP_SIZE", "24"), ("OCLET_ALGO_PATH", "portable")]) {
        return;
    }
    let queue = &common::queue();
    let (x, values) = matrix(queue, 70, 131);
    let column = |column: usize| values[column..].iter().step_by(131).copied();
    assert!(host(queue, x.t()) == (0..131).flat_map(column).collect::<Vec<_>>());
    assert!(host(queue, x.sum_axis(0)) == (0..131).map(|c| column(c).sum()).collect::<Vec<i32>>());
}

#[test]
#[ignore = "needs a GPU with 20 GB"]
fn more_than_2_to_the_32_elements() {
    let queue = &common::queue();
    let (rows, columns) = (65_539, 65_600);
    let is_gpu = queue.device().class() <= DeviceClass::IntegratedGpu;
    if !is_gpu || queue.device().max_mem_alloc_size().unwrap() < (rows * columns) as u64 {
        return common::skip("a GPU with 20 GB");
    }
    let value = |row: usize, column: usize| ((row * 7 + column) % 251) as u8;
    let [row, column] = [0, 1].map(|axis| Expr::<u64>::index([rows, columns], axis));
    let mut x = ((row * 7 + column) % 251).cast::<u8>().eval(queue).unwrap();

    let last_row: Vec<_> = (0..columns).map(|column| value(rows - 1, column)).collect();
    assert!(host(queue, x.slice(s![-1, ..]).unwrap()) == last_row);
    let turned = x.t().eval(queue).unwrap();
    assert!(host(queue, turned.slice(s![.., -1]).unwrap()) == last_row);
    assert!(turned.t().eq(&x).all().item(queue).unwrap());
    drop(turned);

    let column_sum = |column| (0..rows).map(|row| u64::from(value(row, column))).sum::<u64>();
    let sums: Vec<_> = (0..251).map(column_sum).collect();
    let wanted: Vec<_> = (0..columns).map(|column| sums[column % 251]).collect();
    assert!(host(queue, x.cast::<u64>().sum_axis(0)) == wanted);
    assert_eq!(x.ge(0).count().item(queue).unwrap(), (rows * columns) as u64);
    let running = x.reshape([rows * columns]).unwrap().cumsum(0);
    assert_eq!(host(queue, running.slice(s![-1]).unwrap()), [wanted.iter().sum::<u64>() as u8]);

    x.slice_mut(s![-1, -2]).unwrap().assign(queue, 255).unwrap();
    assert_eq!(x.argmax().item(queue).unwrap(), (rows * columns - 2) as u64);
    let far = vector(queue, &[-2i64]);
    assert_eq!(host(queue, x.reshape([rows * columns]).unwrap().take(0, &far)), [255]);
}
