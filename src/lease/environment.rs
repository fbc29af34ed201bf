//! Ways to read a fixed node from the environment, for deployments that have no store.

use std::env::{self, VarError};

use crate::error::Error;

/// The most digits that an ordinal may have. A Deployment's pod name ends in five random
/// characters, which can all be digits, so a longer number may not be an ordinal.
const LONGEST_PLAIN_ORDINAL: usize = 4;

/// Reads a fixed node from an environment variable, as a decimal number.
///
/// You must make sure that no other process uses the same [node](crate::manual::guarantees#terms).
/// Whether it fits the layout is checked when the generator is built.
///
/// ```no_run
/// use coreflake::{Generator, lease};
///
/// let ids = Generator::new(lease::node_from_env("COREFLAKE_NODE")?)?;
/// # Ok::<(), coreflake::Error>(())
/// ```
///
/// # Errors
/// If the variable is unset, empty or not a number. There is no default, because every process that
/// fell back to it would use the same node.
pub fn node_from_env(variable: &str) -> Result<u32, Error> {
    let problem = match env::var(variable) {
        Err(VarError::NotPresent) => "is not set",
        Ok(value) if value.is_empty() => "is empty",
        Ok(value) => match decimal(&value) {
            Some(node) => return Ok(node),
            // The value stays out of the message: the wrong variable may hold a secret.
            None => "is not a node",
        },
        Err(VarError::NotUnicode(_)) => "is not a node",
    };
    Err(Error::setting(format_args!(
        "{variable} {problem}: set it to a number from 0 to the layout's last node that no other process uses"
    )))
}

/// Derives a fixed node from the name of a pod in a Kubernetes StatefulSet: `base` plus the pod's
/// ordinal, which is the number at the end of its name.
///
/// Give each StatefulSet its own `base`, and leave room for all its replicas below the next one.
/// Whether the node fits the layout is checked when the generator is built.
///
/// ```
/// use coreflake::lease::node_from_pod_name;
///
/// assert_eq!(node_from_pod_name("orders-7", 100)?, 107);
/// assert!(node_from_pod_name("orders-759fdc47dd-bjgvd", 100).is_err()); // from a Deployment
/// assert!(node_from_pod_name("orders-759fdc47dd-24567", 100).is_err()); // also from a Deployment
/// # Ok::<(), coreflake::Error>(())
/// ```
///
/// # Errors
/// If the name does not end in `-` and an ordinal from 0 to 9999. Longer numbers are refused
/// because the names of other kinds of pod end in five random characters, which are sometimes all
/// digits. Also if the sum does not fit in a `u32`.
pub fn node_from_pod_name(pod_name: &str, base: u32) -> Result<u32, Error> {
    let ordinal = pod_name.rsplit_once('-').and_then(|(set, digits)| {
        let is_padded = digits.len() > 1 && digits.starts_with('0');
        let is_plain = !set.is_empty() && !is_padded && digits.len() <= LONGEST_PLAIN_ORDINAL;
        decimal(digits).filter(|_| is_plain)
    });
    let Some(ordinal) = ordinal else {
        return Err(Error::setting(format_args!(
            "pod name {pod_name:?} is not a StatefulSet's: it must end in '-' and an ordinal from 0 to 9999"
        )));
    };
    base.checked_add(ordinal).ok_or_else(|| {
        Error::setting(format_args!(
            "base {base} is out of range: pod {pod_name} allows 0 to {}",
            u32::MAX - ordinal
        ))
    })
}

/// Parses decimal digits. Unlike `str::parse`, this refuses a leading `+`.
fn decimal(digits: &str) -> Option<u32> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}
