//! Random bytes from the operating system. A userspace generator would be copied by `fork`.

use crate::error::{Error, ErrorKind};

#[cfg(all(feature = "std", not(target_os = "unknown")))]
pub(crate) fn random() -> Result<u64, Error> {
    rand::TryRng::try_next_u64(&mut rand::rngs::SysRng).map_err(|cause| {
        Error::new(
            ErrorKind::Os,
            format_args!("the operating system gave no random bytes: {cause}"),
        )
    })
}

#[cfg(not(all(feature = "std", not(target_os = "unknown"))))]
pub(crate) fn random() -> Result<u64, Error> {
    Err(Error::fixed(ErrorKind::Os, "this build has no source of random bytes: give a seed"))
}
