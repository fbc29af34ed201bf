//! A lease from its first claim until it is dropped, which is how a generator holds it.

use alloc::sync::Arc;
use core::mem;
use core::time::Duration;

use super::events::event;
use super::renewal::Renewal;
use super::retry::RetryDelay;
use super::state_machine::StateMachine;
use crate::error::{Error, ErrorKind};
use crate::os;
use crate::snowflake::node_source::{NodeControl, NodeLease};
use crate::sync::thread::{self, JoinHandle};

pub(super) struct ActiveLease {
    control: NodeControl,
    interval: Duration,
    renewal: Arc<Renewal>,
    /// `None` if the user renews the lease.
    thread: Option<JoinHandle<()>>,
}

impl ActiveLease {
    /// Claims a node, and retries until `wait` is over. The wait is measured on the system's clock,
    /// because a user's clock may stand still.
    pub(super) fn claim(mut machine: StateMachine, wait: Duration) -> Result<Self, Error> {
        let (started, interval) = (os::monotonic(), machine.renewal_interval());
        let mut retry = RetryDelay::new(interval);
        while let Err(error) = machine.step() {
            let left = wait.saturating_sub(os::monotonic().saturating_sub(started));
            if left.is_zero()
                || !matches!(error.kind(), ErrorKind::StoreUnavailable | ErrorKind::NoFreeNode)
            {
                return Err(error);
            }
            event!(warn, %error, "cannot claim a node yet");
            os::sleep(retry.pause().min(left));
        }
        let control = machine.control().clone();
        Ok(Self { control, interval, renewal: Arc::new(Renewal::new(machine)), thread: None })
    }

    pub(super) fn start_renewing(&mut self) -> Result<(), Error> {
        let (renewal, control) = (Arc::clone(&self.renewal), self.control.clone());
        let interval = self.interval;
        let run = move || renewal.run(&control, interval);
        let thread = thread::Builder::new().name("coreflake-lease".into()).spawn(run);
        self.thread = Some(thread.map_err(|cause| {
            Error::new(ErrorKind::Os, format_args!("cannot start the renewal thread: {cause}"))
        })?);
        Ok(())
    }

    /// The renewal, unless this is a forked child, which must not take its locks.
    fn own_renewal(&self) -> Result<&Renewal, Error> {
        if self.control.is_inherited() {
            let message = "only the process that claimed a lease can renew or release it";
            return Err(Error::fixed(ErrorKind::LeaseInherited, message));
        }
        Ok(&self.renewal)
    }
}

impl NodeLease for ActiveLease {
    fn control(&self) -> &NodeControl {
        &self.control
    }

    fn renew(&self) -> Result<(), Error> {
        self.own_renewal()?.renew()
    }

    fn release(&self) -> Result<(), Error> {
        self.own_renewal()?.release(&self.control)
    }

    fn last_error(&self) -> Option<Error> {
        self.own_renewal().ok()?.last_error()
    }
}

impl Drop for ActiveLease {
    fn drop(&mut self) {
        if self.control.is_inherited() {
            // The thread does not exist in a forked child, and the store's connections and locks
            // belong to the parent. So none of them may be dropped here.
            return mem::forget((Arc::clone(&self.renewal), self.thread.take()));
        }
        if let Err(_error) = self.release() {
            event!(warn, error = %_error, "cannot release the node; it comes free at its mark");
        }
        if let Some(thread) = self.thread.take() {
            // If the thread panicked, the panic hook has already reported that.
            let _ = thread.join();
        }
    }
}
