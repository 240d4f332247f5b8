//! How many kernels, programs and allocations an expression takes.

use oclet::Queue;
use oclet::array::*;

use super::{host, scrambled, vector};
use crate::common;

fn names<T: Value>(queue: &Queue, expr: &Expr<T>) -> Vec<String> {
    expr.explain(queue).unwrap().iter().map(|kernel| kernel.name().to_owned()).collect()
}

fn allocations(queue: &Queue, job: impl FnOnce()) -> u64 {
    let count = || {
        let statistics = queue.context().pool().statistics();
        statistics.hits + statistics.misses
    };
    let before = count();
    job();
    count() - before
}

#[test]
fn a_flat_field_is_one_kernel_and_one_allocation() {
    let queue = &common::isolated().build().unwrap();
    let raw = Array::from_slice(queue, [2, 1, 2], &[6u16, 12, 4, 4]).unwrap();
    let (dark, flat) = (vector(queue, &[2.0f32, 4.0]), vector(queue, &[10.0, 12.0]));
    let expr = -((raw.cast::<f32>() - &dark) / (&flat - &dark)).maximum(1e-6).ln();
    assert_eq!(names(queue, &expr), ["array_cast_sub_div_maximum_log"]);
    let mut values = Vec::new();
    assert_eq!(allocations(queue, || values = host(queue, &expr)), 1);
    let wanted = [0.5f32, 1.0, 0.25, 1e-6].map(|ratio| -ratio.ln());
    assert!(values.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() < 1e-5));
}

#[test]
fn lengths_and_scalars_do_not_change_the_program() {
    let queue = &common::queue();
    let source = |len: usize, scalar: f32| {
        let x = Array::<f32>::zeros(queue, [len]).unwrap();
        (&x * scalar + 2.0).explain(queue).unwrap()
    };
    for (len, scalar) in [(2, 0.0), (7, 1.0), (4096, 2.0), (100_003, f32::NAN)] {
        assert!(source(len, scalar) == source(1000, 3.0), "{len}");
    }
}

#[test]
fn twins_are_computed_once() {
    let queue = &common::queue();
    let x = Array::<f32>::zeros(queue, [100]).unwrap();
    let kernels = (x.sin() * x.sin() + &x).explain(queue).unwrap();
    let body =
        kernels[0].source().split("#define BODY").nth(1).unwrap().split("\n\n").next().unwrap();
    assert_eq!((body.matches("sin").count(), body.matches("array0").count()), (1, 1), "{body}");
    assert_eq!(names(queue, &(x.sum() * x.sum())), ["array_sum"]);
}

#[test]
fn reductions_share_a_pass_and_take_their_epilogue() {
    let queue = &common::queue();
    let x = Array::<f32>::zeros(queue, [20, 4]).unwrap();
    let standard = (&x - x.mean_axis(0)) / x.std_axis(0, 1.0);
    assert_eq!(names(queue, &standard), ["array_sum_var", "array_sub_div"]);
    assert_eq!(names(queue, &x.square().sum_axis(1).sqrt()), ["array_mul_sum_sqrt"]);
    assert_eq!((x.sin(), x.cos(), x.sum()).explain(queue).unwrap().len(), 1);
}

#[test]
fn an_update_needs_a_temporary_only_for_other_positions() {
    let queue = &common::isolated().build().unwrap();
    let mut x = Array::from_slice(queue, [2, 2], &[1, 2, 3, 4]).unwrap();
    assert_eq!(allocations(queue, || x.update(queue, |x| x * x).unwrap()), 0);
    assert_eq!(allocations(queue, || x.update(queue, |x| x + x.t()).unwrap()), 1);
    assert_eq!(host(queue, &x), [2, 13, 13, 32]);
    x.update(queue, |x| x - x.sum_axis(1)).unwrap();
    assert_eq!(host(queue, &x), [-13, -32, -2, -13]);
    x.update(queue, |x| x.roll(1, 1).cumsum(0)).unwrap();
    assert_eq!(host(queue, &x), [-32, -13, -45, -15]);
    x.update(queue, |x| x.slice(s![1, ..]).unwrap()).unwrap();
    assert_eq!(host(queue, &x), [-45, -15, -45, -15]);
}

#[test]
fn an_update_to_a_view_of_itself_reads_the_old_values() {
    let queue = &common::queue();
    let mut values = scrambled(5_000);
    let mut x = vector(queue, &values);
    x.update(queue, |x| x.flip(0).unwrap()).unwrap();
    values.reverse();
    assert!(host(queue, &x) == values);
}

#[test]
fn ten_thousand_nodes_need_little_stack_and_few_programs() {
    let job = || {
        let queue = &common::queue();
        let x = vector(queue, &[1u32, 2, 3]);
        let chain = (0..5_000).fold(x.into_expr(), |chain, _| (&x + chain).t() ^ &x);
        let wanted = [1u32, 2, 3].map(|x| (0..5_000).fold(x, |chain, _| x.wrapping_add(chain) ^ x));
        assert_eq!(host(queue, &chain), wanted);
        let mut kernels = chain.explain(queue).unwrap();
        kernels.dedup();
        assert!(kernels.len() <= 4, "{kernels:?}");
        drop((0..200_000).fold(chain, |chain, _| -chain));
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(job).unwrap().join().unwrap();
}

#[test]
fn a_chain_keeps_few_temporaries_whichever_side_it_grows_on() {
    let queue = &common::isolated().build().unwrap();
    let x = vector(queue, &[1; 1024]);
    let chain = (0..100).fold(x.into_expr(), |chain, k| (&x * k).cumsum(0) + chain);
    chain.explain(queue).unwrap();
    let peak = queue.context().pool().statistics().peak;
    assert!(peak < 40 * 4096, "{peak}");
}

#[test]
fn a_node_used_2_to_the_30_times_is_one_kernel() {
    let queue = &common::queue();
    let x = vector(queue, &[1u64, 3]);
    let doubled = (0..30).fold(x.into_expr(), |sum, _| &sum + &sum);
    assert_eq!(host(queue, &doubled), [1 << 30, 3 << 30]);
    assert_eq!(names(queue, &doubled).len(), 1);
}

#[test]
fn repeated_stencils_do_not_explode() {
    let queue = &common::queue();
    let mut wanted = scrambled(40);
    let x = vector(queue, &wanted);
    let mut expr = x.into_expr();
    for _ in 0..30 {
        expr = expr.slice(s![1..]).unwrap() - expr.slice(s![..-1]).unwrap();
        wanted = wanted.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).collect();
    }
    assert_eq!(host(queue, &expr), wanted);
    assert!(names(queue, &expr).len() < 30);
}

#[test]
fn many_operands_are_split_within_the_promised_arguments() {
    let queue = &common::queue();
    let arrays: Vec<_> = (0..70).map(|k| vector(queue, &[k, 1])).collect();
    let sum = arrays.iter().fold(Expr::scalar(0), |sum, array| sum + array * 2);
    assert_eq!(host(queue, &sum), [69 * 70, 140]);
    for kernel in sum.explain(queue).unwrap() {
        let list = kernel
            .source()
            .lines()
            .find(|line| line.starts_with("#define INPUT_PARAMETERS"))
            .unwrap();
        let bytes = 16 * list.matches("READS").count() + 8 * list.matches("ulong").count();
        assert!((1..900).contains(&bytes), "{list}");
    }
}
