use oclet::image::Rgba;
use oclet::{
    Addressing, Buffer, Coordinates, Destination, Filter, Grain, Image2d, Mirror, Result, Sampler,
    Selector, Wait, algo,
};

use super::{Start, counting};
use crate::stage::queue;

oclet::kernels! {
    struct Pixels = source("
        kernel void red(read_only image2d_t image, sampler_t sampler, global uint* value) {
            *value = read_imageui(image, sampler, (int2)(1, 0)).x;
        }
    ");
    // SAFETY: one work-item writes one element, and the sampler bounds the read.
    #[unsafe(vouch(global = 1, value.len() == 1))]
    fn red(image: &Image2d<Rgba<u32>>, sampler: &Sampler, value: &mut [u32]);
}

pub fn images(start: Start) -> Result<()> {
    let queue = queue()?;
    let (pixels, mut buffer) = (Pixels::build(&queue)?, queue.zeros(8)?);
    start();
    let source = Image2d::<Rgba<u32>>::from_slice(&queue, [2, 1], &counting(8))?;
    let mut image = Image2d::zeros(&queue, [2, 1])?;
    queue.copy_image(&source, &mut image)?;
    queue.fill_image(image.region_mut([0, 0], [1, 1])?, [9; 4])?;
    queue.copy_image_to_buffer(&image, &mut buffer)?;
    let sampler = Sampler::new(&queue, Coordinates::Pixels, Addressing::CLAMP, Filter::NEAREST)?;
    pixels.red(&image, &sampler, &mut buffer.slice_mut(..1)?).launch(&queue)?;
    queue.copy_buffer_to_image(&buffer, &mut image)?;
    assert_eq!(queue.map_image(&image)?.rows().next().unwrap(), [5, 9, 9, 9, 5, 6, 7, 8]);
    assert_eq!(queue.download_image(&image)?, [5, 9, 9, 9, 5, 6, 7, 8]);
    Ok(())
}

pub fn shared_memory(start: Start) -> Result<()> {
    let queue = queue()?;
    start();
    let mut shared = queue.svm::<u32>(3, Grain::Fine)?;
    queue.map_mut(&mut shared)?[1] = 7;
    queue.fill(&mut shared.slice_mut(2..)?, 8)?;
    assert_eq!(shared.as_slice(&queue)?, [0, 7, 8]);
    Ok(())
}

pub fn interop(start: Start) -> Result<()> {
    let queue = queue()?;
    let mut buffer = queue.upload(&counting(3))?;
    start();
    queue.migrate(&mut buffer, Destination::Device)?;
    // SAFETY: nothing is enqueued.
    let lent = unsafe { queue.lend("look", (&buffer,), |loan| loan.handle(0)) }?;
    // SAFETY: the buffer is live, and from here on only the wrapper uses it.
    let wrapped = unsafe { Buffer::<u32>::from_raw(&queue, lent) }?;
    assert_eq!(queue.download(&wrapped)?, counting(3));
    Ok(())
}

/// The inner dimension is long enough to be summed in slices, which takes scratch memory.
pub fn matrices(start: Start) -> Result<()> {
    let queue = queue()?;
    let x = oclet::array::Array::from_slice(&queue, [10_000], &[2f32; 10_000])?;
    let job = || oclet::linalg::dot(&queue, &x, &x).map(|sum| assert_eq!(sum, 40_000.0));
    job()?;
    start();
    job()
}

pub fn algorithms(start: Start) -> Result<()> {
    let queue = queue()?;
    let job = || {
        let mut numbers = Mirror::with_verified_transfers(&queue, vec![3u8, 1, 2])?;
        algo::sort(&queue, numbers.device_mut()?)?;
        assert_eq!(numbers.host()?, [1, 2, 3]);
        assert_eq!(algo::kth_least(&queue, &queue.duplicate(numbers.device()?)?, 1)?, 2);
        Ok(())
    };
    // Another part covers builds.
    job()?;
    start();
    job()
}

pub fn arrays(start: Start) -> Result<()> {
    use oclet::array::*;
    let queue = queue()?;
    let job = || {
        let mut x = Array::from_slice(&queue, [3], &[1, 2, 6])?;
        x.update(&queue, |x| x - x.sum())?;
        assert_eq!(x.to_vec(&queue)?, [-8, -7, -3]);
        Ok(())
    };
    job()?;
    start();
    job()
}

pub fn slabs(start: Start) -> Result<()> {
    let (queue, mut columns) = (queue()?, [0; 4]);
    let slabs = oclet::array::Slabs::new(&[1, 2, 3, 4], [2, 2], 1, 1)?;
    start();
    slabs.map_into(&queue, &mut columns, |column, _| Ok(column))?;
    assert_eq!(columns, [1, 3, 2, 4]);
    Ok(())
}

pub fn transforms(start: Start) -> Result<()> {
    use oclet::array::{Array, Complex, Evaluate};
    let queue = queue()?;
    let job = || {
        let signal = Array::from_slice(&queue, [4], &[1.0f32, 2.0, 3.0, 4.0])?;
        let spectrum = oclet::fft::rfft(&queue, &signal, &[0])?;
        assert_eq!(spectrum.to_vec(&queue)?[1], Complex::new(-2.0, 2.0));
        Ok(())
    };
    job()?;
    start();
    job()
}

pub fn sparse_matrices(start: Start) -> Result<()> {
    let queue = queue()?;
    let x = oclet::array::Array::from_slice(&queue, [1], &[2f32])?;
    let job = || {
        let (offsets, columns) = ([0u32, 40], [0u32; 40]);
        let matrix =
            oclet::sparse::Csr::from_slices(&queue, [1, 1], &offsets, &columns, &[1.0; 40])?;
        queue.download(&matrix.matmul(&queue, &x)?).map(|y| assert_eq!(y, [80.0]))
    };
    job()?;
    start();
    job()
}

/// It takes two passes, and the weights of each travel without a wait.
pub fn filters(start: Start) -> Result<()> {
    use oclet::array::{Array, Border, Evaluate};
    let queue = queue()?;
    let job = || {
        let image = Array::from_slice(&queue, [2, 2], &[1.0f32, 2.0, 3.0, 5.0])?;
        let slopes = oclet::filter::sobel(&queue, &image, 1, &[0, 1], Border::Constant(1.0))?;
        assert_eq!(slopes.to_vec(&queue)?, [7.0, -1.0, 10.0, -3.0]);
        Ok(())
    };
    job()?;
    start();
    job()
}

pub fn locks(start: Start) -> Result<()> {
    start();
    let lease = "cpu".parse::<Selector>()?.lock(Wait::No)?;
    assert!(lease.device().in_use()?);
    oclet::Queue::new(lease.device())?.release()
}
