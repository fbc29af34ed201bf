//! Nodes for fleets without a store, where the deployment gives each process its own.

use std::env::{self, VarError};

use crate::error::Error;

/// The longest ordinal that cannot be the random end of a Deployment's pod name.
const LONGEST_PLAIN_ORDINAL: usize = 4;

/// The node in an environment variable, in decimal digits. `build` checks it against the layout.
///
/// ```no_run
/// use coreflake::{Generator, lease};
///
/// let ids = Generator::new(lease::node_from_env("COREFLAKE_NODE")?)?;
/// # Ok::<(), coreflake::Error>(())
/// ```
///
/// # Errors
/// If the variable is unset, empty or anything but a number. There is no fallback.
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

/// `base` plus the ordinal of a Kubernetes StatefulSet's pod. `build` checks it against the layout.
///
/// Give each StatefulSet a base of its own, further from the next than it has replicas.
///
/// ```
/// use coreflake::lease::node_from_pod_name;
///
/// assert_eq!(node_from_pod_name("orders-7", 100)?, 107);
/// assert!(node_from_pod_name("orders-759fdc47dd-bjgvd", 100).is_err()); // a Deployment's
/// assert!(node_from_pod_name("orders-759fdc47dd-24567", 100).is_err()); // so is this
/// # Ok::<(), coreflake::Error>(())
/// ```
///
/// # Errors
/// If the name does not end in `-` and an ordinal from 0 to 9999. Other pods' names end in five
/// random characters, which now and then are all digits.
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

/// Unlike `parse`, it takes no sign.
fn decimal(digits: &str) -> Option<u32> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}
