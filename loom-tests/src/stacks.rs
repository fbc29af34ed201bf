//! Lets loom use its stacks again. It maps a new one for each thread of each interleaving, and the
//! kernel's work on those is half the time of a large model.
//!
//! The linker prefers the two functions here to the C library's. Every other mapping passes through.

use std::cell::Cell;
use std::ptr::null_mut;

use libc::{MAP_FAILED, MAP_STACK, SYS_mmap, SYS_munmap, c_int, c_long, c_void, off_t, syscall};

/// A stack that stays mapped. Whoever maps one also unmaps it, on the same thread.
#[derive(Clone, Copy)]
struct Stack {
    address: *mut c_void,
    bytes: usize,
    is_spare: bool,
}

thread_local! {
    static STACKS: [Cell<Option<Stack>>; 8] = const { [const { Cell::new(None) }; 8] };
}

/// Finds one of this thread's stacks, and records whether it is now spare.
fn mark(is_wanted: impl Fn(&Stack) -> bool, is_spare: bool) -> Option<Stack> {
    STACKS.with(|slots| {
        let (slot, stack) =
            slots.iter().find_map(|slot| Some((slot, slot.get().filter(&is_wanted)?)))?;
        slot.replace(Some(Stack { is_spare, ..stack }))
    })
}

// SAFETY: it has the C function's signature, and returns memory that nobody else is using. That
// memory may not be zeroed, which a stack does not need.
#[unsafe(no_mangle)]
unsafe extern "C" fn mmap(
    hint: *mut c_void,
    bytes: usize,
    protection: c_int,
    flags: c_int,
    file: c_int,
    offset: off_t,
) -> *mut c_void {
    let is_stack = flags & MAP_STACK != 0 && hint.is_null();
    if is_stack && let Some(stack) = mark(|stack| stack.is_spare && stack.bytes == bytes, false) {
        return stack.address;
    }

    let [protection, flags, file] = [protection, flags, file].map(c_long::from);
    // SAFETY: these are the caller's arguments.
    let address = unsafe { syscall(SYS_mmap, hint, bytes, protection, flags, file, offset) };
    let address = address as *mut c_void;
    if is_stack && address != MAP_FAILED {
        STACKS.with(|slots| {
            if let Some(slot) = slots.iter().find(|slot| slot.get().is_none()) {
                slot.set(Some(Stack { address, bytes, is_spare: false }));
            }
        });
    }
    address
}

// SAFETY: it has the C function's signature, and a caller cannot rely on memory being gone.
#[unsafe(no_mangle)]
unsafe extern "C" fn munmap(address: *mut c_void, bytes: usize) -> c_int {
    match mark(|stack| (stack.address, stack.bytes) == (address, bytes), true) {
        Some(_) => 0,
        // SAFETY: these are the caller's arguments.
        None => unsafe { syscall(SYS_munmap, address, bytes) as c_int },
    }
}

#[test]
fn a_stack_is_used_again_only_after_it_is_given_back() {
    const BYTES: usize = 1 << 16;
    let protection = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: each mapping is new and private, and none is touched while it is given back.
    unsafe {
        let map = |kind| {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | kind;
            libc::mmap(null_mut(), BYTES, protection, flags, -1, 0).cast::<u8>()
        };
        let first = map(MAP_STACK);
        first.write(7);
        assert_ne!(map(MAP_STACK), first);

        assert_eq!(libc::munmap(first.cast(), BYTES), 0);
        assert_eq!(map(0).read(), 0);
        assert_eq!(map(MAP_STACK).read(), 7);
        assert_ne!(map(MAP_STACK), first);
    }
}
