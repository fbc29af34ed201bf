//! Async versions of the calls that wait, which sleep on Tokio's timer.

use crate::engine::Deadline;
use crate::error::Error;
use crate::snowflake::{Block, Generator, Handle, Snowflake};

impl Generator {
    /// [`next_id`](Self::next_id), with a wait that lets other tasks run.
    ///
    /// It is safe to cancel: no ID is taken until the future completes.
    ///
    /// ```
    /// async fn new_key(ids: &coreflake::Generator) -> Result<i64, coreflake::Error> {
    ///     Ok(ids.next_id_async().await?.into())
    /// }
    /// ```
    ///
    /// # Errors
    /// As [`next_id`](Self::next_id).
    ///
    /// # Panics
    /// If it must wait outside a Tokio runtime, or on one whose timer is not enabled.
    #[inline]
    pub async fn next_id_async(&self) -> Result<Snowflake, Error> {
        match self.try_next_id() {
            Ok(id) => Ok(id),
            Err(error) => sleep_and_retry(self, error, || self.try_next_id()).await,
        }
    }

    /// [`reserve`](Self::reserve), waiting as [`next_id_async`](Self::next_id_async) does.
    ///
    /// # Errors
    /// As [`reserve`](Self::reserve).
    ///
    /// # Panics
    /// As [`next_id_async`](Self::next_id_async).
    #[inline]
    pub async fn reserve_async(&self, count: usize) -> Result<Block, Error> {
        match self.try_reserve(count) {
            Ok(block) => Ok(block),
            Err(error) => sleep_and_retry(self, error, || self.try_reserve(count)).await,
        }
    }
}

impl Handle {
    /// [`next_id`](Self::next_id), waiting as [`Generator::next_id_async`] does.
    ///
    /// # Errors
    /// As [`Generator::next_id`].
    ///
    /// # Panics
    /// As [`Generator::next_id_async`].
    #[inline]
    pub async fn next_id_async(&mut self) -> Result<Snowflake, Error> {
        match self.try_next_id() {
            Ok(id) => Ok(id),
            Err(error) => {
                // The generator is cloned because each attempt borrows the whole handle.
                let generator = self.generator().clone();
                sleep_and_retry(&generator, error, || self.try_next_id()).await
            }
        }
    }
}

async fn sleep_and_retry<T>(
    generator: &Generator,
    mut error: Error,
    mut attempt: impl FnMut() -> Result<T, Error>,
) -> Result<T, Error> {
    let mut deadline = Deadline::new(generator.engine());
    loop {
        let pause = deadline.pause_after(error)?;
        tokio::time::sleep(pause).await;
        match attempt() {
            Ok(value) => return Ok(value),
            Err(next) => error = next,
        }
    }
}
