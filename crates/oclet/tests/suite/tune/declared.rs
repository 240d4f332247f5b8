//! `kernels!` with types, defines and group sizes that are chosen at run time.

use oclet::algo::Float;
use oclet::tune::{Outcome, Space, Tunable, Tuner};
use oclet::{ErrorKind, Queue};

use crate::common::{self, refused};

oclet::kernels! {
    #[define(EACH = each)]
    struct Scale<Real: Float>(each: usize) = source("
        kernel void scale(global Real* x, Real factor, uint n) {
            for (ulong i = get_global_id(0) * EACH; i < (get_global_id(0) + 1) * EACH; i++)
                if (i < n) x[i] *= factor;
        }
        kernel void group_size(global uint* sizes) { sizes[get_global_id(0)] = get_local_size(0); }
    ");
    // SAFETY: each work-item has elements of its own, and skips those from n on.
    #[unsafe(vouch(cover = n.div_ceil(each), x.len() >= n, each <= 8))]
    fn scale(x: &mut [Real], factor: Real, n: u32);
    // SAFETY: there is one work-item for each element.
    #[unsafe(vouch(global = sizes.len()))]
    fn group_size(sizes: &mut [u32]);
    // SAFETY: as above.
    #[unsafe(vouch(global = sizes.len(), local = each))]
    #[name = "group_size"]
    fn fixed_group_size(sizes: &mut [u32]);
}

oclet::kernels! {
    struct Namesake = source("kernel void builder(global int* x) { x[0] = 1; }");
    // SAFETY: the one work-item writes the first element.
    #[unsafe(vouch(global = 1, x.len() >= 1))]
    fn builder(x: &mut [i32]);
}

oclet::kernels! {
    struct Extended = source("kernel void nothing(int n) {}");
    fn nothing(n: i32);
}

impl Extended {
    fn builder() -> u32 {
        7
    }
}

fn squared<T: Float>(queue: &Queue, value: T) -> Vec<T> {
    let mut x = queue.upload(&[value; 5]).unwrap();
    Scale::<T>::build(queue, 2).unwrap().scale(&mut x, value, 5).launch(queue).unwrap();
    queue.download(&x).unwrap()
}

#[test]
fn one_declaration_serves_both_precisions() {
    let queue = common::queue();
    assert_eq!(squared(&queue, 1.5f32), [2.25; 5]);
    if !queue.device().has_extension("cl_khr_fp64") {
        return common::skip("double precision");
    }
    assert_eq!(squared(&queue, 2f64.powi(200)), [2f64.powi(400); 5]);
}

#[test]
fn a_vouched_call_takes_a_group_size_where_its_terms_allow() {
    let queue = common::queue();
    let (kernels, mut sizes) = (Scale::<f32>::build(&queue, 2).unwrap(), queue.zeros(6).unwrap());
    kernels.group_size(&mut sizes).local(3).launch(&queue).unwrap();
    assert_eq!(queue.download(&sizes).unwrap(), [3; 6]);
    refused(
        kernels.group_size(&mut sizes).local(4).launch(&queue),
        ErrorKind::InvalidInput,
        &["multiple"],
    );
    refused(
        kernels.group_size(&mut sizes).local(0).launch(&queue),
        ErrorKind::InvalidInput,
        &["local size"],
    );
    let other = kernels.fixed_group_size(&mut sizes).local(3).launch(&queue);
    refused(other, ErrorKind::InvalidInput, &["cannot be 3", "fixed at 2"]);
    kernels.fixed_group_size(&mut sizes).local(2).launch(&queue).unwrap();
    assert_eq!(queue.download(&sizes).unwrap(), [2; 6]);
}

#[test]
fn the_tuner_cannot_get_past_a_vouched_condition() {
    let queue = common::queue();
    let space = Space::new().parameter("each", [2, 16]).parameter("group", [4]);
    let report = Tuner::new(&queue).run(
        &Tunable::new("scale", &Scale::<f32>::builder(2), space).unwrap(),
        &[5],
        &mut queue.upload(&[3f32; 5]).unwrap(),
        |settings| Scale::<f32>::build(&queue, settings["each"]),
        |kernels, settings, x| kernels.scale(x, 2.0, 5).local(settings["group"]).launch(&queue),
        |x| Ok(queue.download(x)? == [6.0; 5]),
    );
    let report = report.unwrap();
    assert_eq!(report.best().unwrap().settings()["each"], 2);
    let Outcome::LaunchFailed(error) = report.trials()[1].outcome() else { panic!("{report}") };
    assert!(error.message().contains("`each <= 8` does not hold: each = 16"), "{error}");
}

#[test]
fn a_declaration_without_parameters_can_have_its_own_builder() {
    assert_eq!(Extended::builder(), 7);
}

#[test]
fn a_kernel_can_still_be_called_builder() {
    let queue = common::queue();
    let mut x = queue.zeros(1).unwrap();
    Namesake::build(&queue).unwrap().builder(&mut x).launch(&queue).unwrap();
    assert_eq!(queue.download(&x).unwrap(), [1]);
}
