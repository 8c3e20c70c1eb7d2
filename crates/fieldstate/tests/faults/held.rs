//! All that the process holds, on the host and on the device.

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::BTreeMap;
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use field_testkit::Interposer;
use fieldstate::Gpu;

struct Counting;
static HEAP_BYTES: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes each call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        HEAP_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[derive(Debug)]
pub(crate) struct Held {
    heap_bytes: usize,
    /// With the driver, the layer and the compiler. It creeps up as new threads take new arenas of the C allocator.
    pub(crate) resident_kib: Option<u64>,
    threads: Vec<String>,
    gpu_bytes: u64,
    device_memory: Vec<u64>,
    objects: BTreeMap<&'static str, i64>,
}

/// From Linux's account of this process.
fn resident_kib() -> Option<u64> {
    let text = fs::read_to_string("/proc/self/status").ok()?;
    text.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse().ok())
}

/// Sorted, and without the writers of Mesa's shader cache: it starts another whenever its disk falls behind.
fn thread_names() -> Vec<String> {
    let threads = fs::read_dir("/proc/self/task").into_iter().flatten();
    let names = threads.filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("comm")).ok());
    let mut names = Vec::from_iter(names.filter(|name| !name.contains("disk$")));
    names.sort();
    names
}

impl Held {
    pub(crate) fn now(interposer: &Interposer, gpu: &Gpu) -> Self {
        Self {
            heap_bytes: HEAP_BYTES.load(Relaxed),
            resident_kib: resident_kib(),
            threads: thread_names(),
            gpu_bytes: gpu.memory().usage().bytes,
            device_memory: interposer.heap_bytes(),
            objects: interposer.live(),
        }
    }
}

/// Compares the last measurement with the first, in all that is Fieldstate's own.
#[track_caller]
pub(crate) fn assert_flat(held: &[Held]) {
    println!("{held:#?}");
    let [early, .., late] = held else { panic!("there is nothing to compare") };
    assert_eq!((&late.objects, &late.threads), (&early.objects, &early.threads));
    assert_eq!((late.gpu_bytes, &late.device_memory), (early.gpu_bytes, &early.device_memory));
    // Each measurement takes about 1,000 of these bytes itself.
    assert!(late.heap_bytes < early.heap_bytes + 16_000);
}
