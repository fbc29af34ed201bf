use coreflake::lease::{Lease, MemoryStore};
use coreflake::{ErrorKind, Generator};

use crate::every_call;
use crate::support::*;

fn allocations(work: impl FnOnce()) -> u64 {
    allocation_counter::measure(work).count_total
}

#[test]
fn no_call_allocates_on_any_clock() {
    assert_eq!(allocations(|| drop(std::hint::black_box(Box::new(1)))), 1);
    for builder in [Generator::builder(), Generator::builder().cached_clock(), manual().1] {
        let mut call = every_call(builder);
        call();
        assert_eq!(allocations(|| (0..50_000).for_each(|_| call())), 0);
    }
}

#[test]
fn nor_does_a_refusal() {
    let (clock, builder) = manual();
    let builder = builder.max_rollback(MS).lease(Lease::new(MemoryStore::new()).renew_manually());
    let ids = builder.build().unwrap();
    ids.next_id().unwrap();
    let refusal = |time, kind| {
        clock.set_wall(at(time));
        allocations(|| assert_eq!(ids.try_next_id().unwrap_err().kind(), kind))
    };
    assert_eq!(refusal(T - 5, ErrorKind::ClockWentBack), 0);
    assert_eq!(refusal(T + 100_000, ErrorKind::LeaseExpired), 0);
    assert_eq!(refusal(3 * T, ErrorKind::TimeOutOfRange), 0);
    ids.release().unwrap();
    assert_eq!(refusal(T, ErrorKind::LeaseReleased), 0);
}
