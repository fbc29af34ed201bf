//! Allocations and page faults on the hot path.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use coreflake::{Format, Handle, ObjectId};
use coreflake_benches::ours::wide;

use super::Findings;
use crate::child::usage;
use crate::table::Table;
use crate::target::{Figure, Target};

const CALLS: usize = 1_000_000;

/// It counts only while asked to, so that it does not slow the peers that allocate.
struct Counting {
    is_on: AtomicBool,
    allocations: AtomicU64,
}

#[global_allocator]
static HEAP: Counting = Counting { is_on: AtomicBool::new(false), allocations: AtomicU64::new(0) };

impl Counting {
    fn note(&self) {
        if self.is_on.load(Relaxed) {
            self.allocations.fetch_add(1, Relaxed);
        }
    }
}

// SAFETY: every request goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.note();
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        self.note();
        // SAFETY: as in `alloc`.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

pub fn measure(findings: &mut Findings) {
    let ids = wide().build().expect("a generator");
    let mut local = ids.handle();
    let ours = [
        ("shared", count(|| ids.next_id().expect("an ID"))),
        ("handle", count(|| local.next_id().expect("an ID"))),
        ("shared, to base32", count(|| ids.next_id().expect("an ID").encode(Format::Base32))),
        ("ObjectId::new, to hex", count(|| ObjectId::new().to_hex())),
    ];
    let bson = ("bson, to hex", count(|| bson::oid::ObjectId::new().to_hex()));
    let mut table = Table::new(["In a million calls, once warm", "Allocations", "Page faults"]);
    for (name, [allocations, faults]) in ours.iter().chain([&bson]) {
        table.push([name.to_string(), allocations.to_string(), faults.to_string()]);
    }
    findings.add(table);

    for (index, what) in ["Allocations", "Page faults"].into_iter().enumerate() {
        let value = ours.iter().map(|(_, counts)| counts[index]).sum::<u64>() as f64;
        let measure = format!("{what} in a million Snowflakes and ObjectIds of each kind");
        findings.targets.push(Target::limit(measure, Figure { name: "", value, unit: "" }, 0.0));
    }
    let size = Figure { name: "", value: size_of::<Handle>() as f64, unit: "bytes" };
    findings.targets.push(Target::limit("The size of a handle", size, 128.0));
}

/// Allocations and page faults. The first pass warms up.
fn count<Id>(mut next: impl FnMut() -> Id) -> [u64; 2] {
    let mut pass = || {
        let faults = usage().ru_minflt;
        HEAP.is_on.store(true, Relaxed);
        (0..CALLS).for_each(|_| _ = black_box(next()));
        HEAP.is_on.store(false, Relaxed);
        [HEAP.allocations.swap(0, Relaxed), (usage().ru_minflt - faults) as u64]
    };
    // Not inlined, so that both passes run the same pages of code.
    let pass: &mut dyn FnMut() -> [u64; 2] = black_box(&mut pass);
    pass();
    pass()
}
