//! Async versions of the calls that wait for a lease's store. Each runs on a thread of its own.

use tokio::sync::oneshot;

use crate::error::{Error, ErrorKind};
use crate::os;
use crate::snowflake::{Builder, Generator, PerCore};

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

/// The runtime's blocking pool may be full, and its shutdown would wait for the store.
async fn on_own_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let (sender, receiver) = oneshot::channel();
    os::spawn(c"coreflake-lease", move || drop(sender.send(work()))).map_err(|cause| {
        Error::new(ErrorKind::Os, format_args!("cannot start a thread: {cause}"))
    })?;
    receiver.await.unwrap_or(Err(Error::fixed(ErrorKind::StoreUnavailable, "the store panicked")))
}
