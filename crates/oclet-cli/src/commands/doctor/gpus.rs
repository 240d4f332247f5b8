//! GPUs on the PCI bus that OpenCL does not see, and why not.

use std::ffi::CString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Finding;
use super::probe::Listed;

/// The PCI classes of display controllers and of processing accelerators.
const CLASSES: [u64; 2] = [0x03, 0x12];

struct Maker {
    id: u64,
    name: &'static str,
    /// The kernel drivers that OpenCL works on, the usual one first.
    modules: &'static [&'static str],
    /// The device file that all of its cards need.
    control: Option<&'static str>,
    install: &'static str,
}

const MAKERS: [Maker; 3] = [
    Maker {
        id: 0x10de,
        name: "NVIDIA",
        modules: &["nvidia"],
        control: Some("dev/nvidiactl"),
        install: "NVIDIA's OpenCL driver (nvidia-opencl-icd on Debian, libnvidia-compute on \
                  Ubuntu), and check CUDA_VISIBLE_DEVICES",
    },
    Maker {
        id: 0x1002,
        name: "AMD",
        modules: &["amdgpu", "radeon"],
        control: Some("dev/kfd"),
        install: "ROCm's OpenCL runtime, or mesa-opencl-icd with RUSTICL_ENABLE=radeonsi",
    },
    Maker {
        id: 0x8086,
        name: "Intel",
        modules: &["i915", "xe"],
        control: None,
        install: "intel-opencl-icd",
    },
];

/// `root` is where `sys` and `dev` are.
pub fn check(root: &Path, devices: &[Listed]) -> Vec<Finding> {
    let cards = children(&root.join("sys/bus/pci/devices"));
    cards.iter().filter_map(|card| examine(root, card, devices)).collect()
}

fn examine(root: &Path, card: &Path, devices: &[Listed]) -> Option<Finding> {
    let number = |name| {
        let text = fs::read_to_string(card.join(name)).ok()?;
        u64::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok()
    };
    let (class, vendor) = (number("class")? >> 16, number("vendor")?);
    let maker = MAKERS.iter().find(|maker| maker.id == vendor && CLASSES.contains(&class))?;
    let address = card.file_name()?.to_str()?;
    let is_listed = |device: &Listed| match &device.pci_address {
        Some(own) if own != "0000:00:00.0" => own == address,
        _ => device.gpu_vendor == Some(vendor),
    };
    if devices.iter().any(is_listed) {
        return None;
    }
    let gpu = format!("the {} GPU at {address}", maker.name);
    let module = fs::read_link(card.join("driver")).ok();
    let module = module.as_deref().and_then(|link| link.file_name()?.to_str());
    if !module.is_some_and(|module| maker.modules.contains(&module)) {
        let state = module.map_or("has no kernel driver".into(), |it| format!("is bound to {it}"));
        let fix = format!("install and load the kernel driver {}, then reboot", maker.modules[0]);
        return Some(Finding::problem("gpus", format!("{gpu} {state}"), fix));
    }
    let renderers = children(&card.join("drm")).into_iter().filter_map(|node| {
        let name = node.file_name()?.to_str().filter(|name| name.starts_with("renderD"))?;
        // NVIDIA's OpenCL goes through its own files instead.
        (module != Some("nvidia")).then(|| root.join("dev/dri").join(name))
    });
    let nodes: Vec<_> = renderers.chain(maker.control.map(|node| root.join(node))).collect();
    if let Some(node) = nodes.iter().find(|node| node.exists() && !may_use(node)) {
        let message = format!("you have no permission for {node:?}, which {gpu} needs");
        let fix = "join the group that owns it (usually `usermod -aG render,video $USER`), then \
                   log in again";
        return Some(Finding::problem("gpus", message, fix));
    }
    if !nodes.is_empty() && !nodes.iter().any(|node| node.exists()) {
        let message = format!("{:?}, which {gpu} needs, does not exist", nodes[0]);
        let fix = "in a container or a batch job, ask for the GPU (--gpus, --device, --gres); \
                   otherwise reload the kernel driver";
        return Some(Finding::problem("gpus", message, fix));
    }
    let message = format!("no OpenCL driver offers {gpu}");
    Some(Finding::warning("gpus", message, format!("install {}", maker.install)))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Opening the file to find out would wake the GPU.
fn may_use(node: &Path) -> bool {
    CString::new(node.as_os_str().as_bytes()).is_ok_and(|path| {
        // SAFETY: the path is terminated.
        unsafe { libc::access(path.as_ptr(), libc::R_OK | libc::W_OK) == 0 }
    })
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn each_reason_for_a_missing_gpu_is_told_apart() {
        let root = tempfile::tempdir().unwrap();
        let card = root.path().join("sys/bus/pci/devices/0000:3b:00.0");
        let node = root.path().join("dev/dri/renderD128");
        fs::create_dir_all(card.join("drm/renderD128")).unwrap();
        fs::create_dir_all(node.parent().unwrap()).unwrap();
        fs::write(card.join("vendor"), "0x1002\n").unwrap();
        let says = |part: &str| {
            let findings = check(root.path(), &[]);
            assert!(findings.len() == 1 && findings[0].message.contains(part), "{findings:?}");
        };

        fs::write(card.join("class"), "0x040300\n").unwrap();
        assert!(check(root.path(), &[]).is_empty(), "a sound card is no GPU");
        fs::write(card.join("class"), "0x030000\n").unwrap();
        says("AMD GPU at 0000:3b:00.0 has no kernel driver");
        symlink("../drivers/vfio-pci", card.join("driver")).unwrap();
        says("is bound to vfio-pci");
        fs::remove_file(card.join("driver")).unwrap();
        symlink("../drivers/amdgpu", card.join("driver")).unwrap();
        says("does not exist");
        fs::write(&node, "").unwrap();
        says("no OpenCL driver offers");
        fs::set_permissions(&node, PermissionsExt::from_mode(0o000)).unwrap();
        // The superuser may use it all the same.
        says(if fs::read(&node).is_ok() { "no OpenCL driver offers" } else { "no permission" });

        let listed = |address: Option<&str>| Listed {
            id: "0:0".into(),
            title: "gfx90a".into(),
            driver: "amd".into(),
            uuid: None,
            pci_address: address.map(str::to_owned),
            gpu_vendor: Some(0x1002),
        };
        assert!(check(root.path(), &[listed(Some("0000:3b:00.0"))]).is_empty());
        assert!(check(root.path(), &[listed(None)]).is_empty());
        assert_eq!(check(root.path(), &[listed(Some("0000:af:00.0"))]).len(), 1);
    }
}
