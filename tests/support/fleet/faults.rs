//! The orders that make the operating system refuse a holder's writes, or other users' reads.

const NOBODY: libc::uid_t = 65_534;

/// A write past the limit stops short and fails, as it does on a full disk.
pub(super) fn limit_file_size(bytes: Option<libc::rlim_t>) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointers are valid, and the signal has no handler to replace.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        assert_eq!(libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit), 0);
        limit.rlim_cur = bytes.unwrap_or(limit.rlim_max);
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &limit), 0);
    }
}

/// Switches from root to an ordinary user, because root can write to a read-only directory.
pub(super) fn drop_privileges() {
    // SAFETY: neither call takes a pointer.
    assert!(unsafe { libc::geteuid() != 0 || libc::setuid(NOBODY) == 0 });
}

pub(super) fn set_umask(mask: libc::mode_t) {
    // SAFETY: the call takes no pointer.
    unsafe { libc::umask(mask) };
}
