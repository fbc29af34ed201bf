//! The classic algorithm: a lock around the system clock, an error on rollback, a spin on exhaustion.

use std::sync::Arc;
use std::time::SystemTime;

use coreflake::Layout;

use crate::subject::Subject;

struct Classic {
    epoch_ms: u64,
    node_bits: u32,
    sequence_bits: u32,
    last_ms: u64,
    sequence: u64,
}

impl Classic {
    /// Node 0 of a layout that counts milliseconds and has its sequence lowest.
    fn new(layout: Layout) -> Self {
        Self {
            epoch_ms: layout.epoch().unix_ms(),
            node_bits: layout.max_node().count_ones(),
            sequence_bits: layout.ids_per_tick().ilog2(),
            last_ms: 0,
            sequence: 0,
        }
    }

    /// `None` if the clock went back.
    #[inline]
    fn next_id(&mut self) -> Option<u64> {
        let mut now = unix_ms();
        if now < self.last_ms {
            return None;
        }
        self.sequence = if now == self.last_ms {
            (self.sequence + 1) & ((1 << self.sequence_bits) - 1)
        } else {
            0
        };
        while self.sequence == 0 && now <= self.last_ms {
            now = unix_ms();
        }
        self.last_ms = now;
        Some((now - self.epoch_ms) << (self.node_bits + self.sequence_bits) | self.sequence)
    }
}

#[inline]
pub fn unix_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().expect("a clock after 1970").as_millis() as u64
}

pub fn std_mutex(layout: Layout) -> Subject {
    let shared = Arc::new(std::sync::Mutex::new(Classic::new(layout)));
    Subject::new("std Mutex", move || {
        let shared = Arc::clone(&shared);
        move || shared.lock().expect("no panic").next_id().expect("no rollback")
    })
}

pub fn parking_lot_mutex(layout: Layout) -> Subject {
    let shared = Arc::new(parking_lot::Mutex::new(Classic::new(layout)));
    Subject::new("parking_lot Mutex", move || {
        let shared = Arc::clone(&shared);
        move || shared.lock().next_id().expect("no rollback")
    })
}
