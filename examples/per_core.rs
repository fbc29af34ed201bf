//! A thread-per-core worker. Each thread has a node of its own, so no two write to the same memory.
//!
//! ```text
//! cargo run --release --example per_core              # leases from a directory on this host
//! cargo run --release --example per_core --features store-postgres -- postgres://...
//! ```

use std::error::Error;
use std::io::{self, Write};
use std::time::Instant;
use std::{env, hint, thread};

use coreflake::lease::{DirectoryStore, Lease, open_store};
use coreflake::{Format, Generator, Handle, Snowflake};

const REQUESTS: usize = 100_000;

fn main() -> Result<(), Box<dyn Error>> {
    let lease = match env::args_os().nth(1) {
        Some(address) => Lease::new(open_store(address)?),
        None => Lease::new(DirectoryStore::local()?),
    };
    // Build before you pin any thread, because the threads that renew the leases inherit this one's cores.
    let cores = thread::available_parallelism()?.get();
    let set = Generator::builder().lease(lease).build_per_core(cores.try_into()?)?;

    // Each call of `handle` gives the next node, so take exactly one for each thread.
    let handles = Vec::from_iter((0..cores).map(|_| set.handle()));
    let workers = Vec::from_iter(handles.into_iter().map(|ids| thread::spawn(move || work(ids))));
    for worker in workers {
        let last_reply = worker.join().expect("a worker panicked")?;
        io::stdout().write_all(&last_reply)?;
    }
    Ok(set.release()?)
}

/// Answers each request with a new ID, and returns the last reply. A real worker would first pin itself
/// to its core.
fn work(mut ids: Handle) -> Result<Vec<u8>, coreflake::Error> {
    let mut reply = Vec::with_capacity(64);
    for _ in 0..REQUESTS {
        // The text is made on the stack and the buffer is reused, so this loop allocates nothing.
        let text = next_id(&mut ids)?.encode(Format::Decimal);
        reply.clear();
        reply.extend_from_slice(b"created ");
        reply.extend_from_slice(text.as_bytes());
        reply.push(b'\n');
    }
    Ok(reply)
}

/// A burst can use up the node's 4,096 IDs of one millisecond. This thread has its core to itself, so it
/// spins until the next one, where a sleep could take far longer. You could also refuse the request.
fn next_id(ids: &mut Handle) -> Result<Snowflake, coreflake::Error> {
    loop {
        let error = match ids.try_next_id() {
            Ok(id) => return Ok(id),
            Err(error) => error,
        };
        // Other errors, such as a lease that has run out, do not end by the next millisecond.
        let Some(wait) = error.retry_after() else { return Err(error) };
        let started = Instant::now();
        while started.elapsed() < wait {
            hint::spin_loop();
        }
    }
}
