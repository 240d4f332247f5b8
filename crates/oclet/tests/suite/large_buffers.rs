//! Every way to reach memory, beyond the first 4 GiB of a buffer. Run them with `--ignored`.

use oclet::image::R;
use oclet::{Buffer, Image2d, Program, Queue, Rect, algo};

use crate::common::{queue, skip};

const EDGE: usize = 1 << 32;
const LEN: usize = EDGE + (1 << 20);

/// Has `write` put `values` into zeros at places across and beyond the edge. A kernel looks for them.
fn lands(values: &[u8], write: impl Fn(&Queue, &mut Buffer<u8>, usize)) {
    let queue = queue();
    if queue.device().max_mem_alloc_size().unwrap() < LEN as u64 {
        return skip("allocations of more than 4 GiB");
    }
    for start in [EDGE - 4, EDGE + 1, EDGE + 4096] {
        let mut bytes = queue.zeros::<u8>(LEN).unwrap();
        write(&queue, &mut bytes, start);
        let (mut found, mut count) = (queue.zeros(values.len()).unwrap(), queue.zeros(1).unwrap());
        // SAFETY: a comparison is defined for all values.
        unsafe {
            let nonzero = algo::Snippet::new("x != 0").input("x", &bytes);
            algo::map_reduce_into(&queue, nonzero, &algo::Operator::<u64>::sum(), &mut count)
        }
        .unwrap();
        let written = bytes.slice(start..start + values.len()).unwrap();
        algo::cast::<u8, u8>(&queue, &written, &mut found).unwrap();
        assert_eq!(queue.download(&found).unwrap(), values, "at {start}");
        assert_eq!(queue.download(&count).unwrap(), [values.len() as u64], "at {start}");

        assert_eq!(queue.download(&written).unwrap(), values, "at {start}");
        assert_eq!(*queue.map(&written).unwrap(), *values, "at {start}");
        let mut row = vec![0; values.len()];
        queue.download_rect(&written, &mut row, Rect::new([values.len() / 2, 2])).unwrap();
        assert_eq!(row, values, "at {start}");
    }
}

const VALUES: [u8; 8] = [1, 2, 3, 4, 5, 6, 7, 8];

#[test]
#[ignore = "needs a GPU with 20 GB"]
fn fills_land() {
    lands(&[7; 8], |queue, bytes, start| {
        queue.fill(&mut bytes.slice_mut(start..start + 8).unwrap(), 7).unwrap();
    });
    lands(&[7; 8], |queue, bytes, start| {
        queue.fill(bytes, 7).unwrap();
        queue.fill(&mut bytes.slice_mut(..start).unwrap(), 0).unwrap();
        queue.fill(&mut bytes.slice_mut(start + 8..).unwrap(), 0).unwrap();
    });
}

#[test]
#[ignore = "needs a GPU with 20 GB"]
fn uploads_copies_and_maps_land() {
    lands(&VALUES, |queue, bytes, start| {
        queue.upload_into(&VALUES, &mut bytes.slice_mut(start..start + 8).unwrap()).unwrap();
    });
    lands(&VALUES, |queue, bytes, start| {
        let mut other = queue.zeros(LEN).unwrap();
        let values = queue.upload(&VALUES).unwrap();
        queue.copy(&values, &mut other.slice_mut(start..start + 8).unwrap()).unwrap();
        queue.copy(&other, bytes).unwrap();
    });
    lands(&VALUES, |queue, bytes, start| {
        let mut target = bytes.slice_mut(start..start + 8).unwrap();
        queue.map_mut(&mut target).unwrap().copy_from_slice(&VALUES);
    });
}

#[test]
#[ignore = "needs a GPU with 20 GB"]
fn rectangles_land() {
    lands(&VALUES, |queue, bytes, start| {
        let mut target = bytes.slice_mut(start..start + 8).unwrap();
        queue.upload_rect(&VALUES, &mut target, Rect::new([4, 2])).unwrap();
    });
    lands(&VALUES, |queue, bytes, start| {
        let mut target = bytes.slice_mut(start..start + 8).unwrap();
        queue.copy_rect(&queue.upload(&VALUES).unwrap(), &mut target, Rect::new([4, 2])).unwrap();
    });
}

#[test]
#[ignore = "needs a GPU with 20 GB"]
fn views_given_to_kernels_land() {
    let source =
        "kernel void count(global uchar* x) { x[get_global_id(0)] = get_global_id(0) + 1; }";
    lands(&VALUES, |queue, bytes, start| {
        let program = Program::builder().source("count.cl", source).build(queue).unwrap();
        let mut target = bytes.slice_mut(start..start + 8).unwrap();
        // SAFETY: each work-item writes its own element.
        unsafe { program.kernel("count").unwrap().args((&mut target,)).launch(queue, 8) }.unwrap();
    });
}

#[test]
#[ignore = "needs a GPU with 20 GB"]
fn copies_of_images_land() {
    lands(&VALUES, |queue, bytes, start| {
        let first = Image2d::<R<u8>>::from_slice(queue, [4, 2], &VALUES).unwrap();
        let mut second = Image2d::<R<u8>>::zeros(queue, [4, 2]).unwrap();
        let mut target = bytes.slice_mut(start..start + 8).unwrap();
        queue.copy_image_to_buffer(&first, &mut target).unwrap();
        queue.copy_buffer_to_image(&target, &mut second).unwrap();
        assert_eq!(queue.download_image(&second).unwrap(), VALUES, "at {start}");
    });
}

/// Moves a box of 2 × 2 × 2 at `origin` of a grid both ways, and checks it through plain transfers.
fn box_lands(origin: [usize; 3], shape: [usize; 3]) {
    let queue = queue();
    let mut grid = queue.zeros::<u8>(shape.iter().product()).unwrap();
    let rect = Rect::new([2; 3]);
    queue.upload_rect(&VALUES, &mut grid, rect.target(origin, shape)).unwrap();
    for (row, values) in VALUES.chunks(2).enumerate() {
        let start = origin[0] + shape[0] * (origin[1] + row % 2 + shape[1] * (origin[2] + row / 2));
        assert_eq!(queue.download(&grid.slice(start..start + 2).unwrap()).unwrap(), values);
    }
    let mut copy = queue.zeros(8).unwrap();
    queue.copy_rect(&grid, &mut copy, rect.source(origin, shape)).unwrap();
    assert_eq!(queue.download(&copy).unwrap(), VALUES);
}

#[test]
#[ignore = "needs a GPU with 20 GB"]
fn boxes_land_in_far_corners_and_across_long_pitches() {
    box_lands([1997, 1998, 1998], [2000; 3]);
    box_lands([5, (3 << 14) - 2, 1], [1 << 16, 3 << 14, 3]);
    box_lands([5, 5, 0], [1 << 16, 5 << 14, 2]);
    box_lands([5, 0, 0], [3 << 30, 2, 2]);
}
