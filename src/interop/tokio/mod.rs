//! Async versions of the calls that wait.

mod waits;

use std::convert::identity;

use self::waits::{on_own_thread, sleep};
use crate::engine::{Deadline, Waitable, batch};
use crate::error::Error;
use crate::snowflake::{Block, Builder, Generator, Handle, PerCore, RoamingHandle, Snowflake};

/// The calls of a generator and of a set. `$waitable` gives what they wait for.
macro_rules! shared_calls {
    ($source:ty, $waitable:path) => {
        impl $source {
            /// [`next_id`](Self::next_id), with a wait that lets other tasks run.
            ///
            /// It is safe to cancel: no ID is taken until the future completes. If a test has
            /// paused Tokio's clock, the wait still takes real time, and moves that clock no further.
            ///
            /// ```
            #[doc = concat!("async fn new_key(ids: &coreflake::", stringify!($source), ") -> Result<i64, coreflake::Error> {")]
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
                    Err(error) => sleep_and_retry($waitable(self), error, || self.try_next_id()).await,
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
                    Err(error) => {
                        sleep_and_retry($waitable(self), error, || self.try_reserve(count)).await
                    }
                }
            }

            /// [`append_ids`](Self::append_ids), waiting as [`next_id_async`](Self::next_id_async)
            /// does. If it is cancelled, the IDs that it has already appended stay in `ids`.
            ///
            /// # Errors
            /// As [`append_ids`](Self::append_ids).
            ///
            /// # Panics
            /// As [`next_id_async`](Self::next_id_async).
            pub async fn append_ids_async<T: From<Snowflake>>(
                &self,
                ids: &mut Vec<T>,
                count: usize,
            ) -> Result<(), Error> {
                let full = batch::make_room(ids, count)?;
                while ids.len() < full {
                    let block = self.reserve_async(full - ids.len()).await?;
                    ids.extend(block.map(T::from));
                }
                Ok(())
            }
        }
    };
}

/// The call of a handle. `$source` names the method that gives its generator or its set.
macro_rules! handle_call {
    ($handle:ty, $source:ident, $waitable:path) => {
        impl $handle {
            /// [`next_id`](Self::next_id), waiting as [`Generator::next_id_async`] does.
            ///
            /// # Errors
            /// As [`next_id`](Self::next_id).
            ///
            /// # Panics
            /// As [`Generator::next_id_async`].
            #[inline]
            pub async fn next_id_async(&mut self) -> Result<Snowflake, Error> {
                match self.try_next_id() {
                    Ok(id) => Ok(id),
                    Err(error) => {
                        // The source is cloned because each attempt borrows the whole handle.
                        let source = self.$source().clone();
                        sleep_and_retry($waitable(&source), error, || self.try_next_id()).await
                    }
                }
            }
        }
    };
}

shared_calls!(Generator, Generator::engine);
shared_calls!(PerCore, identity);
handle_call!(Handle, generator, Generator::engine);
handle_call!(RoamingHandle, set, identity);

async fn sleep_and_retry<T>(
    source: &impl Waitable,
    mut error: Error,
    mut attempt: impl FnMut() -> Result<T, Error>,
) -> Result<T, Error> {
    let mut deadline = Deadline::new(source);
    loop {
        sleep(deadline.pause_after(error)?).await?;
        match attempt() {
            Ok(value) => return Ok(value),
            Err(next) => error = next,
        }
    }
}

impl Builder {
    /// [`build`](Self::build), with a wait for the store that lets other tasks run.
    ///
    /// If it is cancelled, the claim goes on in the background, and any node that it gets is
    /// released.
    ///
    /// ```
    /// use coreflake::Generator;
    /// use coreflake::lease::{Lease, Store};
    ///
    /// async fn serve(store: impl Store) -> Result<(), coreflake::Error> {
    ///     let ids = Generator::builder().lease(Lease::new(store)).build_async().await?;
    ///     let id = ids.next_id_async().await?;
    ///     ids.release_async().await
    /// }
    /// ```
    ///
    /// # Errors
    /// As [`build`](Self::build).
    pub async fn build_async(self) -> Result<Generator, Error> {
        on_own_thread(move || self.build()).await
    }

    /// [`build_per_core`](Self::build_per_core), waiting as [`build_async`](Self::build_async) does.
    ///
    /// # Errors
    /// As [`build_per_core`](Self::build_per_core).
    pub async fn build_per_core_async(self, count: u32) -> Result<PerCore, Error> {
        on_own_thread(move || self.build_per_core(count)).await
    }
}

impl Generator {
    /// [`release`](Self::release), with a wait for the store that lets other tasks run. If it is
    /// cancelled, the release goes on in the background.
    ///
    /// # Errors
    /// As [`release`](Self::release).
    pub async fn release_async(&self) -> Result<(), Error> {
        let generator = self.clone();
        on_own_thread(move || generator.release()).await
    }
}

impl PerCore {
    /// [`release`](Self::release), waiting as [`Generator::release_async`] does.
    ///
    /// # Errors
    /// As [`release`](Self::release).
    pub async fn release_async(&self) -> Result<(), Error> {
        let set = self.clone();
        on_own_thread(move || set.release()).await
    }
}
