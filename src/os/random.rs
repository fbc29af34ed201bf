//! Random bytes from the operating system. Unlike the state of a generator in the process, they
//! are not copied by `fork`.

use crate::error::{Error, ErrorKind};

pub(crate) fn random() -> Result<u64, Error> {
    random_bytes().map(u64::from_ne_bytes)
}

pub(crate) fn random_bytes<const LEN: usize>() -> Result<[u8; LEN], Error> {
    let mut bytes = [0; LEN];
    fill(&mut bytes).map(|()| bytes)
}

#[cfg(all(feature = "std", not(target_os = "unknown")))]
fn fill(bytes: &mut [u8]) -> Result<(), Error> {
    rand::TryRng::try_fill_bytes(&mut rand::rngs::SysRng, bytes).map_err(|cause| {
        Error::new(
            ErrorKind::Os,
            format_args!("the operating system gave no random bytes: {cause}"),
        )
    })
}

#[cfg(all(feature = "js", target_arch = "wasm32", target_os = "unknown"))]
fn fill(bytes: &mut [u8]) -> Result<(), Error> {
    getrandom::fill(bytes).map_err(|cause| {
        Error::new(ErrorKind::Os, format_args!("the JavaScript host gave no random bytes: {cause}"))
    })
}

#[cfg(not(any(
    all(feature = "std", not(target_os = "unknown")),
    all(feature = "js", target_arch = "wasm32", target_os = "unknown")
)))]
fn fill(_: &mut [u8]) -> Result<(), Error> {
    Err(Error::fixed(ErrorKind::Os, "this build has no source of random bytes: give a seed"))
}
