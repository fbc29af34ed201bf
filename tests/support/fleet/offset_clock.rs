//! The system's clock, set ahead or behind for one holder process.

use std::time::{Duration, Instant, SystemTime};

pub(crate) struct OffsetClock {
    pub(crate) offset_ms: i64,
    pub(crate) started: Instant,
}

impl coreflake::Clock for OffsetClock {
    fn wall(&self) -> Duration {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap();
        let offset = Duration::from_millis(self.offset_ms.unsigned_abs());
        if self.offset_ms < 0 { now - offset } else { now + offset }
    }

    fn monotonic(&self) -> Duration {
        self.started.elapsed()
    }
}
