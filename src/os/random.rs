//! Random bits from outside the process. Unlike the state of a generator in its memory, they are
//! not copied by a `fork` or a snapshot.

use crate::error::{Error, ErrorKind};

/// The snapshot of a virtual machine copies the kernel's generator too, which may not notice. So the
/// processor's bits are mixed in.
pub(crate) fn random() -> Result<u64, Error> {
    Ok(u64::from_ne_bytes(random_bytes()?) ^ from_processor().unwrap_or(0))
}

pub(crate) fn random_bytes<const LEN: usize>() -> Result<[u8; LEN], Error> {
    let mut bytes = [0; LEN];
    fill(&mut bytes).map(|()| bytes)
}

/// Random bits to mix into a keyed generator, and never to use alone. They come from the processor if
/// it has a generator, which needs no system call, and on most processors is far faster than one.
#[cfg(feature = "uuid")]
#[inline]
pub(crate) fn entropy() -> Result<u64, Error> {
    // Some AMD processors give all ones after a suspend, and still report success.
    from_processor().filter(|&bits| bits != u64::MAX).map_or_else(random, Ok)
}

#[inline]
fn from_processor() -> Option<u64> {
    #[cfg(all(feature = "std", target_arch = "x86_64", not(miri)))]
    if std::arch::is_x86_feature_detected!("rdrand") {
        let mut bits = 0;
        // SAFETY: the processor has the instruction.
        return (unsafe { core::arch::x86_64::_rdrand64_step(&mut bits) } == 1).then_some(bits);
    }
    #[cfg(all(feature = "std", target_arch = "aarch64", not(miri)))]
    if std::arch::is_aarch64_feature_detected!("rand") {
        let bits: u64;
        // SAFETY: the processor has this register, `RNDR`, and reading it touches no memory.
        unsafe { core::arch::asm!("mrs {}, s3_3_c2_c4_0", out(reg) bits, options(nomem, nostack)) };
        // It reads zero after a failure.
        return (bits != 0).then_some(bits);
    }
    None
}

#[cfg(all(feature = "std", not(target_os = "unknown")))]
fn fill(bytes: &mut [u8]) -> Result<(), Error> {
    rand::TryRng::try_fill_bytes(&mut rand::rngs::SysRng, bytes).map_err(|cause| {
        Error::caused_by(ErrorKind::Os, "the operating system gave no random bytes", cause)
    })
}

#[cfg(all(feature = "js", target_arch = "wasm32", target_os = "unknown"))]
fn fill(bytes: &mut [u8]) -> Result<(), Error> {
    getrandom::fill(bytes).map_err(|cause| {
        Error::caused_by(ErrorKind::Os, "the JavaScript host gave no random bytes", cause)
    })
}

#[cfg(not(any(
    all(feature = "std", not(target_os = "unknown")),
    all(feature = "js", target_arch = "wasm32", target_os = "unknown")
)))]
fn fill(_: &mut [u8]) -> Result<(), Error> {
    Err(Error::fixed(ErrorKind::Os, "this build has no source of random bytes: give a seed"))
}
