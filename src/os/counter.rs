//! The CPU's cycle counter. It is never used to tell the time, only to show that little has passed.

pub(crate) use arch::read;

/// A rate that the counter is known to reach. A faster counter only makes a reading of the clock
/// expire early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rate {
    counts_per_us: u16,
}

impl Rate {
    /// The rate of a counter that is missing or cannot be trusted.
    pub(crate) const NONE: Self = Self::at_least(0);

    /// Whether the processor states its counter's true rate. Otherwise [`detect`](Self::detect) gives
    /// only a lower bound, and it pays to measure a better one.
    pub(crate) const IS_STATED: bool = cfg!(target_arch = "aarch64");

    /// No processor counts faster than this, so a higher rate means that the counter has jumped.
    const HIGHEST: Self = Self::at_least(8000);

    pub(crate) const fn at_least(counts_per_us: u16) -> Self {
        Self { counts_per_us }
    }

    /// Asks the CPU, which in a virtual machine can take tens of microseconds.
    pub(crate) fn detect() -> Self {
        Self::at_least(arch::counts_per_us().min(1000) as u16)
    }

    /// The rate of a counter that went on by at least `counts` within `nanos`, unless that is absurd.
    #[inline]
    pub(crate) fn measured(counts: u64, nanos: u32) -> Option<Self> {
        // The extra microsecond covers a clock that tells nothing finer.
        let micros = nanos / 1000 + 1;
        let counts_per_us = u32::try_from(counts).ok()? / micros;
        let rate = Self::at_least(counts_per_us.try_into().ok()?);
        (rate <= Self::HIGHEST).then_some(rate)
    }

    #[inline]
    pub(crate) fn is_usable(self) -> bool {
        self.counts_per_us != 0
    }

    /// A number of counts that surely pass within `nanos`, which is at most a millisecond.
    #[inline]
    pub(crate) fn counts_within(self, nanos: u32) -> u32 {
        (u64::from(nanos) * u64::from(self.counts_per_us) / 1000) as u32
    }
}

#[cfg(all(target_arch = "x86_64", not(miri)))]
mod arch {
    use core::arch::x86_64::{__cpuid, _rdtsc};

    #[inline]
    pub(crate) fn read() -> u64 {
        // SAFETY: every x86-64 CPU has the instruction, and it touches no memory.
        unsafe { _rdtsc() }
    }

    /// An invariant counter runs at the CPU's base frequency, 1 GHz or more, in every power state.
    #[allow(unused_unsafe)] // `__cpuid` is safe from Rust 1.94 on.
    pub(super) fn counts_per_us() -> u32 {
        const HIGHEST_LEAF: u32 = 0x8000_0000;
        const POWER_LEAF: u32 = 0x8000_0007;
        const INVARIANT: u32 = 1 << 8;
        // SAFETY: every x86-64 CPU has the instruction, and it touches no memory.
        let invariant = unsafe {
            __cpuid(HIGHEST_LEAF).eax >= POWER_LEAF && __cpuid(POWER_LEAF).edx & INVARIANT != 0
        };
        if invariant { 1000 } else { 0 }
    }
}

#[cfg(all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos"), not(miri)))]
mod arch {
    use core::arch::asm;

    #[inline]
    pub(crate) fn read() -> u64 {
        let count: u64;
        // SAFETY: Linux and macOS let programs read the register, and it touches no memory.
        unsafe { asm!("mrs {}, cntvct_el0", out(reg) count, options(nostack, preserves_flags)) };
        count
    }

    pub(super) fn counts_per_us() -> u32 {
        let hertz: u64;
        // SAFETY: as in `read`.
        unsafe {
            asm!("mrs {}, cntfrq_el0", out(reg) hertz, options(nomem, nostack, preserves_flags))
        };
        hertz as u32 / 1_000_000
    }
}

#[cfg(any(
    miri,
    not(any(
        target_arch = "x86_64",
        all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos"))
    ))
))]
mod arch {
    #[inline]
    pub(crate) fn read() -> u64 {
        0
    }

    pub(super) fn counts_per_us() -> u32 {
        0
    }
}
