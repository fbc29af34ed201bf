//! Other crates' generators, each at its best. Every one is given its machine ID.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{hint, thread};

use ferroid::define_snowflake_id;
use ferroid::generator::{AtomicSnowflakeGenerator, BasicSnowflakeGenerator};
use ferroid::time::MonotonicClock;
use snowid::{SnowID, SnowIDConfig};

use crate::ours::WIDE;
use crate::subject::Subject;

define_snowflake_id!(
    /// The same fields as [`WIDE`].
    WideId, u64, reserved: 1, timestamp: 35, machine_id: 1, sequence: 27
);

define_snowflake_id!(
    /// Unshared generators need a machine ID for each thread. The sequence still cannot run out.
    ThreadId, u64, reserved: 1, timestamp: 30, machine_id: 10, sequence: 23
);

pub const FERROID_YIELDING: &str = "ferroid atomic, yielding";
pub const FERROID_SPINNING: &str = "ferroid atomic, spinning";
pub const FERROID_UNSHARED: &str = "ferroid unshared";
pub const SNOWFLAKED: &str = "snowflaked (capped)";

/// The first call starts a thread that wakes each millisecond for the life of the process.
fn ferroid_clock() -> MonotonicClock {
    MonotonicClock::with_epoch(Duration::from_millis(WIDE.epoch().unix_ms()))
}

pub fn ferroid() -> AtomicSnowflakeGenerator<WideId, MonotonicClock> {
    AtomicSnowflakeGenerator::new(0, ferroid_clock())
}

/// Its fields are 22 bits together, of which the sequence can have 16. When they run out it borrows
/// from the future, so it is never capped.
pub fn snowid() -> SnowID {
    let config = SnowIDConfig::builder().node_bits(6).expect("a valid width").build();
    SnowID::with_config(0, config).expect("a generator")
}

pub fn snowflake_me() -> snowflake_me::Snowflake {
    snowflake_me::Snowflake::builder()
        .start_time(WIDE.epoch().unix_ms() as i64)
        .bit_len_time(35)
        .bit_len_data_center_id(0)
        .bit_len_machine_id(1)
        .bit_len_sequence(27)
        .data_center_id(&|| Ok(0))
        .machine_id(&|| Ok(0))
        .finalize()
        .expect("a generator")
}

/// The peers that read the wall clock on each call.
pub fn on_the_wall_clock() -> Vec<Subject> {
    vec![
        sharing("snowid", snowid(), SnowID::generate),
        sharing("snowflake_me", snowflake_me(), |ids| ids.next_id().expect("an ID").as_u64()),
        // Its sequence is always 12 bits, so this measures that cap: 244 ns.
        sharing(
            SNOWFLAKED,
            snowflaked::sync::Generator::new(0),
            snowflaked::sync::Generator::generate::<u64>,
        ),
        Subject::new("bson", || bson::oid::ObjectId::new),
        Subject::new("uuid v7", || uuid::Uuid::now_v7),
    ]
}

/// Ferroid's generators, which read a word that its thread updates.
pub fn on_a_ticker() -> Vec<Subject> {
    vec![
        ferroid_yielding(),
        sharing(FERROID_SPINNING, ferroid(), |ids| ids.next_id(|_| hint::spin_loop())),
        ferroid_on_each_thread(),
    ]
}

pub fn ferroid_on_each_thread() -> Subject {
    let machines = AtomicU64::new(0);
    Subject::new(FERROID_UNSHARED, move || {
        let machine = machines.fetch_add(1, Ordering::Relaxed) % 1024;
        let ids = BasicSnowflakeGenerator::<ThreadId, _>::new(machine, ferroid_clock());
        move || ids.next_id(|_| thread::yield_now()).to_raw()
    })
}

/// Ferroid leaves it to the caller what to do after a lost CAS.
pub fn ferroid_yielding() -> Subject {
    sharing(FERROID_YIELDING, ferroid(), |ids| ids.next_id(|_| thread::yield_now()))
}

/// One value that all threads call.
pub(crate) fn sharing<Shared: Send + Sync + 'static, Id: Ord + Send>(
    name: &'static str,
    shared: Shared,
    next: impl Fn(&Shared) -> Id + Copy + Sync + 'static,
) -> Subject {
    /// Keeps other data off the value's cache lines.
    #[repr(align(128))]
    struct Padded<T>(T);

    let shared = Arc::new(Padded(shared));
    Subject::new(name, move || {
        let shared = Arc::clone(&shared);
        move || next(&shared.0)
    })
}
