//! The IDs of a span of time.

use core::ops::RangeInclusive;

use super::id::Snowflake;
use super::layout::Layout;
use crate::error::Error;
use crate::timestamp::Timestamp;

impl Layout {
    /// The least ID of the first time's tick and the greatest of the last's, for range queries.
    ///
    /// A range that only partly lies within the layout's time is cut to fit.
    ///
    /// ```
    /// use coreflake::{Layout, Timestamp};
    ///
    /// let time = Timestamp::from_unix_ms(1_704_067_200_000);
    /// let (least, greatest) = Layout::TWITTER.bounds(time..=time)?.into_inner();
    /// assert_eq!(least.to_u64(), 1741610183685046272);
    /// assert_eq!(greatest.to_u64(), 1741610183689240575);
    /// # Ok::<(), coreflake::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the range runs backwards, ends before the epoch or starts after the last tick.
    pub fn bounds(
        &self,
        times: RangeInclusive<Timestamp>,
    ) -> Result<RangeInclusive<Snowflake>, Error> {
        let (from, to) = Timestamp::ends_of(times)?;
        let first = self.bits.checked_tick_at(from.max(self.bits.epoch))?;
        let last = self.bits.checked_tick_at(to.min(self.last_time()))?;
        let (least, above) = (self.bits.time.place(first), self.bits.time.place(last + 1));
        Ok(Snowflake::from_fields(least)..=Snowflake::from_fields(above - 1))
    }
}
