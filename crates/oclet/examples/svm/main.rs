//! The host links a search tree with real pointers, and a kernel follows them.
//!
//! `cargo run --release -p oclet --example svm`

use oclet::{Device, Element, Grain, NdRange, Queue, algo};

const NODES: u32 = 100_000;

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Node {
    key: u32,
    value: u32,
    left: u64,
    right: u64,
}

oclet::kernels! {
    #[structs(Node)]
    struct Tree = "tree.cl";
    fn find(root: &[Node], keys: &[u32], values: &mut [u32], n: u32);
}

/// Links sorted nodes into a balanced tree, and returns the address of the middle one, its root.
fn link(nodes: &mut [Node]) -> u64 {
    let (left, [root, right @ ..]) = nodes.split_at_mut(nodes.len() / 2) else { return 0 };
    (root.left, root.right) = (link(left), link(right));
    std::ptr::from_ref(root).addr() as u64
}

fn main() -> oclet::Result<()> {
    let queue = Queue::new(&Device::best()?)?;
    let mut nodes = queue.svm::<Node>(NODES as usize, Grain::Coarse)?;
    let mut host = queue.map_mut(&mut nodes)?;
    for (node, n) in host.iter_mut().zip(0..) {
        (node.key, node.value) = (3 * n, n + 1);
    }
    link(&mut host);
    host.unmap()?;

    let keys: Vec<u32> = (0..NODES).map(|n| 2 * n).collect();
    let (wanted, mut values) = (queue.upload(&keys)?, queue.svm::<u32>(keys.len(), Grain::Coarse)?);
    let (tree, root) = (Tree::build(&queue)?, nodes.slice(nodes.len() / 2..)?);
    let call = tree.find(&root, &wanted, &mut values, NODES).reading(&nodes);
    // SAFETY: every link is 0 or points into `nodes`, and both arrays have `NODES` elements.
    unsafe { call.launch(&queue, NdRange::cover(NODES))? };

    let expected: Vec<u32> =
        keys.iter().map(|key| if key % 3 == 0 { key / 3 + 1 } else { 0 }).collect();
    assert!(*queue.map(&values)? == expected, "the device and the host disagree");
    let (found, sum) =
        (expected.iter().filter(|&&value| value > 0).count(), algo::sum(&queue, &values)?);
    println!(
        "{} found {found} of {NODES} keys, as the host did; their values add up to {sum}",
        queue.device()
    );
    Ok(())
}
