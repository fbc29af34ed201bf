//! Warns when the time of an ID cannot be right.

use std::io::{self, Write};
use std::mem;
use std::time::Duration;

use coreflake::{Format, Layout, Timestamp};

/// No clock or time zone is off by more.
const GRACE: Duration = Duration::from_secs(24 * 60 * 60);
/// Twitter's IDs from before Snowflakes decode to the first 8 seconds after its epoch.
const TOO_EARLY: Duration = Duration::from_secs(60);

/// Gives each warning once, so that a long list does not give millions.
#[derive(Default)]
pub(super) struct Doubts {
    /// The end of `GRACE` when the clock was last read.
    latest_ms: u64,
    has_warned_of_past: bool,
    has_warned_of_future: bool,
}

impl Doubts {
    #[inline]
    pub(super) fn check_snowflake(
        &mut self,
        id: &str,
        time: Timestamp,
        layout: &Layout,
        format: Format,
    ) {
        if time < layout.epoch().saturating_add(TOO_EARLY)
            && !mem::replace(&mut self.has_warned_of_past, true)
        {
            warn(
                id,
                "falls in its layout's first minute",
                "it may be a plain counter, as tweets had before November 2010",
            );
        }
        let cause = match format {
            Format::Base62 => "check --layout, and that no letter has changed its case",
            _ => "check --layout",
        };
        self.check_time(id, time, cause);
    }

    #[inline]
    pub(super) fn check_time(&mut self, id: &str, time: Timestamp, cause: &str) {
        if self.has_warned_of_future || time.unix_ms() <= self.latest_ms {
            return;
        }
        self.latest_ms = Timestamp::now().saturating_add(GRACE).unix_ms();
        if time.unix_ms() > self.latest_ms {
            self.has_warned_of_future = true;
            warn(id, &format!("is dated {time}, in the future"), cause);
        }
    }
}

#[cold]
fn warn(id: &str, fault: &str, cause: &str) {
    // A closed standard error is no reason to stop.
    let _ = writeln!(
        io::stderr(),
        "warning: {id} {fault}, so the time of it and of any like it is probably wrong: {cause}"
    );
}
