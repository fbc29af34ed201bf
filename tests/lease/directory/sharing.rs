//! A directory that several users share, and what one of them can leave in it.

use std::ffi::CString;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use coreflake::lease::Lease;
use coreflake::{Error, ErrorKind, Generator};

use crate::fleet::{Fleet, Terms};
use crate::scratch::Scratch;
use crate::wrappers::InOrder;

fn build(scratch: &Scratch) -> Result<Generator, Error> {
    Generator::builder().lease(Lease::new(InOrder(scratch.store()))).build()
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

/// Runs a holder under umask 077 in a store whose directory has `store_mode`.
fn run_with_a_private_umask(fleet: &Fleet, store_mode: u32) -> Scratch {
    let (scratch, holder) = (Scratch::new(), fleet.spawn());
    fs::set_permissions(scratch.path(), Permissions::from_mode(store_mode)).unwrap();
    holder.order("keep-files-private").unwrap();
    holder.build(&Terms::new(scratch.address())).unwrap();
    holder.issue(1).unwrap();
    holder.order("release").unwrap();
    scratch
}

#[test]
fn new_files_are_as_open_as_the_stores_directory_whatever_the_umask() {
    // The last store is open as `/tmp` is, to users who do not trust each other.
    for (store, namespace, file) in [
        (0o777, 0o777, 0o644),
        (0o2770, 0o770, 0o640),
        (0o700, 0o700, 0o600),
        (0o1777, 0o700, 0o600),
    ] {
        let scratch = run_with_a_private_umask(&Fleet::new(), store);
        assert_eq!(mode(&scratch.file("")), namespace, "in {store:o}");
        let files = fs::read_dir(scratch.file("")).unwrap();
        let modes: Vec<u32> = files.map(|file| mode(&file.unwrap().path())).collect();
        assert_eq!(modes, [file; 5], "in {store:o}");
    }
}

#[test]
fn a_run_under_a_private_umask_does_not_lock_another_user_out() {
    let fleet = Fleet::new();
    let (scratch, other) = (run_with_a_private_umask(&fleet, 0o777), fleet.spawn());
    other.order("drop-privileges").unwrap();
    assert_eq!(other.build(&Terms::new(scratch.address()).nodes(0..=0)), Ok(0));
    other.issue(1).unwrap();
}

#[test]
fn a_link_or_a_pipe_at_a_lock_file_is_refused() {
    fn make_pipe(_: &Path, path: &Path) {
        let path = CString::new(path.to_str().unwrap()).unwrap();
        // SAFETY: the string is valid.
        assert_eq!(unsafe { libc::mkfifo(path.as_ptr(), 0o666) }, 0);
    }
    let make_link = |target: &Path, path: &Path| symlink(target, path).unwrap();

    for name in ["namespace.lock", "0.lock", "0.live"] {
        for make in [make_link, make_pipe] {
            let scratch = Scratch::new();
            let target = scratch.path().join("someone else's file");
            fs::create_dir(scratch.file("")).unwrap();
            make(&target, &scratch.file(name));

            let error = build(&scratch).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::StoreRefused, "{error}");
            assert!(error.to_string().ends_with(&format!("{name}\": it is not a regular file")));
            assert!(!target.exists());
        }
    }
}
