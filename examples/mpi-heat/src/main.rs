//! Diffuses heat on a plate that is cut into strips, one for each MPI rank and its device.
//!
//! `mpirun -n 2 mpi-heat [--share] FIELD` writes the result to `FIELD` as little-endian floats.
//! Each rank locks a device. With `--share` the ranks of a node take turns through its devices.

use std::error::Error;
use std::ops::Range;

use mpi::datatype::PartitionMut;
use mpi::point_to_point::send_receive_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use oclet::{Buffer, NdRange, Queue, Selector, Wait};

const NX: usize = 400;
const NY: usize = 301;
const RATE: f32 = 0.2;
const STEPS: usize = 200;

oclet::kernels! {
    struct Strip = "strip.cl";
    fn diffuse(old: &[f32], new: &mut [f32], nx: u32, rows: u32, rate: f32);
}

fn main() {
    let universe = mpi::initialize().expect("MPI is initialised only here");
    let world = universe.world();
    if let Err(error) = run(&world) {
        eprintln!("rank {}: {error}", world.rank());
        // The other ranks would wait for this one for ever.
        world.abort(1);
    }
}

fn run(world: &SimpleCommunicator) -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let (share, output) = match &args[..] {
        [output] if output != "--share" => (false, output),
        [flag, output] if flag == "--share" => (true, output),
        _ => return Err("usage: mpirun -n RANKS mpi-heat [--share] FIELD".into()),
    };
    if world.size() as usize > NY {
        return Err(format!("{} ranks are too many for {NY} rows", world.size()).into());
    }

    // A rank must not wait for a device: its holder may be another rank, waiting for this one.
    let selector = Selector::from_env()?;
    let lease = if share { None } else { Some(selector.lock(Wait::No)?) };
    let device = match &lease {
        Some(lease) => lease.device().clone(),
        None => selector.by_local_rank()?,
    };
    println!("rank {} has device {}", world.rank(), device.id());

    let strip = simulate(world, &Queue::new(&device)?)?;
    if let Some(field) = gather(world, &strip) {
        println!("hottest cell: {:.3}", field.iter().copied().fold(0.0, f32::max));
        std::fs::write(output, field.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>())?;
    }
    Ok(())
}

/// The rows of the plate that a rank computes.
fn rows_of(world: &SimpleCommunicator, rank: i32) -> Range<usize> {
    let edge = |rank: i32| NY * rank as usize / world.size() as usize;
    edge(rank)..edge(rank + 1)
}

/// Slanted bands of heat, so that some flows across every cut.
fn start(x: usize, y: usize) -> f32 {
    if (x + 2 * y) % 150 < 60 { 100.0 } else { 0.0 }
}

/// Returns this rank's rows after the last step.
fn simulate(world: &SimpleCommunicator, queue: &Queue) -> oclet::Result<Vec<f32>> {
    let rows = rows_of(world, world.rank());
    let cells: Vec<_> = rows.clone().flat_map(|y| (0..NX).map(move |x| start(x, y))).collect();
    let (own, with_halos) = (NX..NX + cells.len(), cells.len() + 2 * NX);
    let (mut u, mut v) = (queue.zeros::<f32>(with_halos)?, queue.zeros::<f32>(with_halos)?);
    queue.upload_into(&cells, &mut u.slice_mut(own.clone())?)?;

    let strip = Strip::build(queue)?;
    let (nx, ny) = (NX as u32, rows.len() as u32);
    for _ in 0..STEPS {
        exchange_halos(world, queue, &mut u)?;
        let step = strip.diffuse(&u, &mut v, nx, ny, RATE);
        // SAFETY: `diffuse` returns outside nx × ny, and both buffers hold two rows more than that.
        unsafe { step.launch(queue, NdRange::cover([nx, ny]))? };
        std::mem::swap(&mut u, &mut v);
    }
    queue.download(&u.slice(own)?)
}

/// Gives each neighbour our outermost row, and puts its own into the halo beside that.
fn exchange_halos(
    world: &SimpleCommunicator,
    queue: &Queue,
    strip: &mut Buffer<f32>,
) -> oclet::Result<()> {
    let (rank, last) = (world.rank(), strip.len() / NX - 1);
    let row = |index: usize| index * NX..(index + 1) * NX;
    let mut sides = [(rank - 1, 1, 0), (rank + 1, last - 1, last)];
    // Ranks pair off, even with odd, so that none waits for a whole chain of others.
    sides.rotate_left(rank as usize % 2);
    for (neighbour, edge, halo) in sides {
        if (0..world.size()).contains(&neighbour) {
            let neighbour = world.process_at_rank(neighbour);
            let (ours, mut theirs) = (queue.download(&strip.slice(row(edge))?)?, [0.0; NX]);
            send_receive_into(&ours[..], &neighbour, &mut theirs[..], &neighbour);
            queue.upload_into(&theirs, &mut strip.slice_mut(row(halo))?)?;
        }
    }
    Ok(())
}

/// Returns the whole plate on rank 0.
fn gather(world: &SimpleCommunicator, strip: &[f32]) -> Option<Vec<f32>> {
    let root = world.process_at_rank(0);
    if world.rank() != 0 {
        root.gather_varcount_into(strip);
        return None;
    }
    let place = |rows: Range<usize>| ((rows.len() * NX) as i32, (rows.start * NX) as i32);
    let (counts, starts): (Vec<_>, Vec<_>) =
        (0..world.size()).map(|rank| place(rows_of(world, rank))).unzip();
    let mut field = vec![0.0; NX * NY];
    root.gather_varcount_into_root(strip, &mut PartitionMut::new(&mut field[..], counts, starts));
    Some(field)
}
