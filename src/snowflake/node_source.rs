//! How a node comes from outside, without this module knowing of leases.

use alloc::boxed::Box;
use core::any::Any;
use core::fmt::Debug;

use super::issuer::Issuer;
use crate::error::Error;

/// Whatever keeps a supplied node. It is dropped with the generator's last clone.
pub(crate) type Tenure = Box<dyn Any + Send + Sync>;

pub(crate) trait NodeSource: Debug + Send + Sync {
    /// Publishes the first grant of `issuer`, for `node` if one is given.
    fn supply(&self, issuer: &Issuer, node: Option<u32>) -> Result<Tenure, Error>;
}
