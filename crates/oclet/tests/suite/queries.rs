//! Holds oclet's getters against every query name of the registry, and their answers against the
//! driver's own.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

use oclet::image::Rgba;
use oclet::{
    Access, AddressSpace, Addressing, Coordinates, DeviceQueue, ErrorKind, EventStatus, Filter,
    Image2dArray, Image3d, Kernel, ParameterKind, Program, Queue, Result, Sampler,
};

use crate::common::isolated;
use crate::plain_opencl::{Handle, call};

const REGISTRY: &str = include_str!("../data/queries.tsv");
const SOURCE: &str = "__attribute__((reqd_work_group_size(2, 1, 1)))
    kernel void probe(global const int* restrict input, write_only image2d_t output) {}";

/// A value as the driver lays it out.
trait Raw {
    fn bytes(&self) -> Vec<u8>;
}

macro_rules! raw {
    ($($($type:ty),* => |$value:ident| $bytes:expr;)*) => {$($(
        impl Raw for $type {
            fn bytes(&self) -> Vec<u8> {
                let $value = self;
                $bytes.into()
            }
        }
    )*)*};
}

raw! {
    u8, u32, i32, u64, usize, isize, f32 => |number| number.to_ne_bytes();
    bool => |flag| u32::from(*flag).bytes();
    Handle => |handle| handle.addr().bytes();
    String => |text| text.trim().as_bytes();
    [usize; 3] => |sizes| sizes.to_vec().bytes();
    std::time::Duration => |time| (time.as_nanos() as u64).bytes();
    oclet::QueueProperties, oclet::MemoryFlags => |flags| flags.bits().bytes();
    oclet::MemoryType, oclet::CommandType, oclet::BuildStatus, oclet::BinaryType, Addressing, Filter
        => |value| value.as_raw().bytes();
}

impl<T: Raw> Raw for Vec<T> {
    fn bytes(&self) -> Vec<u8> {
        self.iter().flat_map(Raw::bytes).collect()
    }
}

/// How to ask the driver: `(name, size, value, size_ret)`.
type Ask<'a> = &'a dyn Fn(u32, usize, *mut c_void, *mut usize) -> i32;

/// The names that have no getter so far, with their values.
struct Unseen(BTreeMap<&'static str, u32>);

impl Unseen {
    /// Strikes `name` out, and compares `ours` with what the driver says.
    #[track_caller]
    fn compare(&mut self, name: &str, ours: Result<impl Raw>, ask: Ask) {
        let constant = self.0.remove(name).unwrap_or_else(|| panic!("{name} is not a new name"));
        let ours = match ours {
            Ok(ours) => ours.bytes(),
            Err(error) if error.kind() == ErrorKind::Unsupported => return,
            Err(error) => {
                let code = ask(constant, 1 << 10, [0u64; 128].as_mut_ptr().cast(), &mut 0);
                return assert_eq!(error.status(), Some(code.into()), "{name}: {error}");
            }
        };
        let (mut words, mut size) = (vec![0u64; 1 << 17], ours.len());
        // A driver may judge by the room how long an answer is wanted, so the exact one comes first.
        if size == 0 || ask(constant, size, words.as_mut_ptr().cast(), &mut size) != 0 {
            assert_eq!(ask(constant, 1 << 20, words.as_mut_ptr().cast(), &mut size), 0, "{name}");
        }
        let theirs = &words.bytes()[..size];
        let text = theirs.strip_suffix(&[0]).map(<[u8]>::trim_ascii);
        let is_narrow_null = theirs == [0; 4] && ours == [0; 8];
        let agree = ours == theirs || Some(&ours[..]) == text || is_narrow_null;
        assert!(agree, "{name}: {ours:?} but {theirs:?}");
    }

    /// Strikes out a name whose answer the caller has checked, or that needs an absent object.
    #[track_caller]
    fn strike(&mut self, name: &str) {
        assert!(self.0.remove(name).is_some(), "{name} is not a new name");
    }
}

/// Compares each row's getter with the function, whose leading arguments are given.
macro_rules! rows {
    ($unseen:ident, $function:ident $leading:tt { $($name:ident => $ours:expr,)* }) => {
        $($unseen.compare(stringify!($name), $ours, &rows!(@ask $function $leading));)*
    };
    (@ask $function:ident($($value:expr => $type:ty),* $(; $($input:expr => $input_type:ty),*)?)) => {
        // SAFETY: the objects are live, and `compare` passes room for `size` bytes.
        |name, size, value, size_ret| unsafe {
            call!($function(
                $($value => $type,)* name => u32, $($($input => $input_type,)*)?
                size => usize, value => *mut c_void, size_ret => *mut usize,
            ) -> i32)
        }
    };
}

#[test]
fn every_query_of_the_registry_has_a_getter_that_agrees_with_the_driver() {
    let rows = REGISTRY.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
    let parse = |value: &str| u32::from_str_radix(value.trim_start_matches("0x"), 16).unwrap();
    let unseen = &mut Unseen(rows.map(|row| (row[1], parse(row[2]))).collect());
    assert_eq!(unseen.0.len(), 223);

    let queue = isolated().profiling(true).build().unwrap();
    // The command's tests hold these answers against clinfo's.
    for entry in queue.device().report().into_iter().chain(queue.device().platform().report()) {
        unseen.0.remove(entry.name());
    }
    queues_and_events(unseen, &queue);
    memory(unseen, &queue);
    images_and_samplers(unseen, &queue);
    let program = Program::builder().source("probe.cl", SOURCE).cache(None).build(&queue).unwrap();
    programs(unseen, &queue, &program);
    kernels(unseen, &queue, &program.kernel("probe").unwrap());
    assert!(unseen.0.is_empty(), "no getter for {:?}", unseen.0.keys());
}

fn queues_and_events(unseen: &mut Unseen, queue: &Queue) {
    let context = queue.context();
    rows!(unseen, clGetContextInfo(context.as_raw() => Handle) {
        CL_CONTEXT_REFERENCE_COUNT => context.reference_count(),
        CL_CONTEXT_DEVICES => Ok(context.devices()[0].as_raw()),
        CL_CONTEXT_NUM_DEVICES => context.num_devices(),
        CL_CONTEXT_PROPERTIES => context.properties(),
    });
    rows!(unseen, clGetCommandQueueInfo(queue.as_raw() => Handle) {
        CL_QUEUE_CONTEXT => Ok(queue.context().as_raw()),
        CL_QUEUE_DEVICE => Ok(queue.device().as_raw()),
        CL_QUEUE_REFERENCE_COUNT => queue.reference_count(),
        CL_QUEUE_PROPERTIES => queue.properties(),
        CL_QUEUE_PROPERTIES_ARRAY => queue.properties_array(),
        CL_QUEUE_DEVICE_DEFAULT => queue.raw_device_default(),
    });
    let children = DeviceQueue::new(queue, Some(1 << 14));
    let raw = children.as_ref().map_or(null_mut(), DeviceQueue::as_raw);
    rows!(unseen, clGetCommandQueueInfo(raw => Handle) {
        CL_QUEUE_SIZE => children.as_ref().map_err(lacking).and_then(DeviceQueue::size),
    });

    let pending = queue.download_async(&queue.zeros::<u8>(64).unwrap(), vec![0; 64]).unwrap();
    let event = pending.event().clone();
    pending.wait().unwrap();
    queue.take_profile().unwrap();
    rows!(unseen, clGetEventInfo(event.as_raw() => Handle) {
        CL_EVENT_COMMAND_QUEUE => event.raw_queue(),
        CL_EVENT_CONTEXT => Ok(event.context().as_raw()),
        CL_EVENT_COMMAND_TYPE => event.command_type(),
        CL_EVENT_COMMAND_EXECUTION_STATUS => event.status().map(|now| now != EventStatus::Complete),
    });
    // The driver drops its own references to a command's event when it likes.
    let user = oclet::UserEvent::new(context).unwrap();
    rows!(unseen, clGetEventInfo(user.event().as_raw() => Handle) {
        CL_EVENT_REFERENCE_COUNT => user.event().reference_count(),
    });
    let timing = event.timing().unwrap();
    rows!(unseen, clGetEventProfilingInfo(event.as_raw() => Handle) {
        CL_PROFILING_COMMAND_QUEUED => Ok(timing.queued),
        CL_PROFILING_COMMAND_SUBMIT => Ok(timing.submitted),
        CL_PROFILING_COMMAND_START => Ok(timing.started),
        CL_PROFILING_COMMAND_END => Ok(timing.ended),
    });
    assert!(timing.completed >= timing.ended);
    unseen.strike("CL_PROFILING_COMMAND_COMPLETE");
}

/// The error of making an object, for each of its queries.
fn lacking(error: &oclet::Error) -> oclet::Error {
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
    oclet::Error::new(ErrorKind::Unsupported, error.message())
}

fn memory(unseen: &mut Unseen, queue: &Queue) {
    // SAFETY: it is never read. With no command of its own, its count of references stays still.
    let buffer = unsafe { queue.uninit::<u8>(1000) }.unwrap();
    queue.finish().unwrap();
    let object = buffer.object().unwrap();
    rows!(unseen, clGetMemObjectInfo(object.as_raw() => Handle) {
        CL_MEM_TYPE => object.memory_type(),
        CL_MEM_FLAGS => object.flags(),
        CL_MEM_SIZE => object.size(),
        CL_MEM_HOST_PTR => object.host_ptr(),
        CL_MEM_MAP_COUNT => object.map_count(),
        CL_MEM_REFERENCE_COUNT => object.reference_count(),
        CL_MEM_CONTEXT => Ok(object.context().as_raw()),
        CL_MEM_ASSOCIATED_MEMOBJECT => object.associated_memobject(),
        CL_MEM_OFFSET => object.offset(),
        CL_MEM_USES_SVM_POINTER => object.uses_svm_pointer(),
        CL_MEM_PROPERTIES => object.properties(),
    });
    let pipe = queue.pipe::<u16>(5);
    let pipe = || pipe.as_ref().map_err(lacking);
    rows!(unseen, clGetPipeInfo(pipe().unwrap().as_raw() => Handle) {
        CL_PIPE_PACKET_SIZE => pipe().and_then(|pipe| pipe.packet_size()),
        CL_PIPE_MAX_PACKETS => pipe().and_then(|pipe| pipe.max_packets()),
        CL_PIPE_PROPERTIES => pipe().and_then(|pipe| pipe.properties()),
    });
}

fn images_and_samplers(unseen: &mut Unseen, queue: &Queue) {
    let image = Image3d::<Rgba<u8>>::zeros(queue, [5, 4, 3]).unwrap();
    let format = image.format();
    rows!(unseen, clGetImageInfo(image.as_raw() => Handle) {
        CL_IMAGE_FORMAT => Ok(vec![format.order().as_raw(), format.channel_type().as_raw()]),
        CL_IMAGE_ELEMENT_SIZE => image.element_size(),
        CL_IMAGE_ROW_PITCH => image.row_pitch(),
        CL_IMAGE_SLICE_PITCH => image.slice_pitch(),
        CL_IMAGE_WIDTH => Ok(image.width()),
        CL_IMAGE_HEIGHT => Ok(image.height()),
        CL_IMAGE_DEPTH => Ok(image.depth()),
        CL_IMAGE_BUFFER => image.raw_buffer(),
        CL_IMAGE_NUM_MIP_LEVELS => image.num_mip_levels(),
        CL_IMAGE_NUM_SAMPLES => image.num_samples(),
    });
    let array = Image2dArray::<Rgba<u8>>::zeros(queue, [5, 4, 3]).unwrap();
    rows!(unseen, clGetImageInfo(array.as_raw() => Handle) {
        CL_IMAGE_ARRAY_SIZE => Ok(array.layers()),
    });
    let sampler =
        Sampler::new(queue, Coordinates::Normalized, Addressing::REPEAT, Filter::LINEAR).unwrap();
    rows!(unseen, clGetSamplerInfo(sampler.as_raw() => Handle) {
        CL_SAMPLER_REFERENCE_COUNT => sampler.reference_count(),
        CL_SAMPLER_CONTEXT => Ok(sampler.context().as_raw()),
        CL_SAMPLER_NORMALIZED_COORDS => sampler.normalized_coords(),
        CL_SAMPLER_ADDRESSING_MODE => sampler.addressing_mode(),
        CL_SAMPLER_FILTER_MODE => sampler.filter_mode(),
        CL_SAMPLER_MIP_FILTER_MODE => sampler.mip_filter_mode(),
        CL_SAMPLER_LOD_MIN => sampler.lod_min(),
        CL_SAMPLER_LOD_MAX => sampler.lod_max(),
        CL_SAMPLER_PROPERTIES => sampler.properties(),
    });
}

fn programs(unseen: &mut Unseen, queue: &Queue, program: &Program) {
    let (device, signatures) = (queue.device(), program.signatures());
    rows!(unseen, clGetProgramInfo(program.as_raw() => Handle) {
        CL_PROGRAM_REFERENCE_COUNT => program.reference_count(),
        CL_PROGRAM_CONTEXT => Ok(program.context().as_raw()),
        CL_PROGRAM_NUM_DEVICES => Ok(program.devices().len() as u32),
        CL_PROGRAM_DEVICES => Ok(program.devices()[0].as_raw()),
        CL_PROGRAM_SOURCE => program.source(),
        CL_PROGRAM_BINARY_SIZES => program.binary_sizes(),
        CL_PROGRAM_IL => program.il(),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT => program.scope_global_ctors_present(),
        CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => program.scope_global_dtors_present(),
    });
    // On NVIDIA the driver also counts a kernel that oclet adds and hides.
    assert_eq!(signatures.iter().map(|kernel| kernel.name()).collect::<Vec<_>>(), ["probe"]);
    unseen.strike("CL_PROGRAM_NUM_KERNELS");
    unseen.strike("CL_PROGRAM_KERNEL_NAMES");
    assert_eq!(program.binaries().unwrap()[0].len(), program.binary_sizes().unwrap()[0]);
    unseen.strike("CL_PROGRAM_BINARIES");
    rows!(unseen, clGetProgramBuildInfo(program.as_raw() => Handle, device.as_raw() => Handle) {
        CL_PROGRAM_BUILD_STATUS => program.build_status(device),
        CL_PROGRAM_BUILD_OPTIONS => program.build_options(device),
        CL_PROGRAM_BUILD_LOG => Ok(program.build_log().to_owned()),
        CL_PROGRAM_BINARY_TYPE => program.binary_type(device),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => program.global_variable_total_size(device),
    });
}

fn kernels(unseen: &mut Unseen, queue: &Queue, kernel: &Kernel) {
    let (device, raw, parameters) =
        (queue.device(), kernel.as_raw(), kernel.signature().parameters());
    rows!(unseen, clGetKernelInfo(raw => Handle) {
        CL_KERNEL_FUNCTION_NAME => Ok(kernel.name().to_owned()),
        CL_KERNEL_NUM_ARGS => Ok(parameters.len() as u32),
        CL_KERNEL_REFERENCE_COUNT => kernel.reference_count(),
        CL_KERNEL_CONTEXT => Ok(kernel.program().context().as_raw()),
        CL_KERNEL_PROGRAM => Ok(kernel.program().as_raw()),
        CL_KERNEL_ATTRIBUTES => kernel.attributes(),
    });
    let (input, output) = (&parameters[0], parameters[1].kind());
    rows!(unseen, clGetKernelArgInfo(raw => Handle, 0 => u32) {
        CL_KERNEL_ARG_NAME => Ok(input.name().to_owned()),
        CL_KERNEL_ARG_TYPE_NAME => Ok(input.declared().to_owned()),
    });
    assert!(matches!(input.kind(), ParameterKind::Pointer { space: AddressSpace::Global, .. }));
    unseen.strike("CL_KERNEL_ARG_ADDRESS_QUALIFIER");
    assert!(
        matches!(input.kind(), ParameterKind::Pointer { is_const: true, .. })
            && input.is_restrict()
    );
    unseen.strike("CL_KERNEL_ARG_TYPE_QUALIFIER");
    assert!(matches!(output, ParameterKind::Image { access: Access::WriteOnly, .. }));
    unseen.strike("CL_KERNEL_ARG_ACCESS_QUALIFIER");

    let on = device.as_raw();
    rows!(unseen, clGetKernelWorkGroupInfo(raw => Handle, on => Handle) {
        CL_KERNEL_WORK_GROUP_SIZE => kernel.work_group_size(device),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => kernel.compile_work_group_size(device),
        CL_KERNEL_LOCAL_MEM_SIZE => kernel.local_mem_size(device),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => kernel.preferred_work_group_size_multiple(device),
        CL_KERNEL_PRIVATE_MEM_SIZE => kernel.private_mem_size(device),
        CL_KERNEL_GLOBAL_WORK_SIZE => kernel.global_work_size(device),
    });
    rows!(unseen, clGetKernelSubGroupInfo(raw => Handle, on => Handle; 0 => usize, null() => *const usize) {
        CL_KERNEL_MAX_NUM_SUB_GROUPS => kernel.max_num_sub_groups(device),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => kernel.compile_num_sub_groups(device),
    });
    let size = size_of::<usize>();
    rows!(unseen, clGetKernelSubGroupInfo(raw => Handle, on => Handle; size => usize, &2 => *const usize) {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => kernel.max_sub_group_size(device, 2),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => kernel.sub_group_count(device, 2),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => kernel.local_size_for_sub_group_count(device, 2),
    });
}
