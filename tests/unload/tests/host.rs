//! A host that unloads the plugin, and lives on. Code that ran after it was unloaded would end this
//! process with `SIGSEGV`.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;
use std::{env, fs, mem, thread};

/// Calls one function of the plugin and closes it. Then the calling thread ends, and the process
/// forks. Returns whether the plugin is still in memory.
fn stays_after(function: &'static CStr) -> bool {
    // The loader takes each copy for another library, so the tests share nothing.
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let plugin = directory.path().join("plugin.so");
    let built = env::current_exe().unwrap().with_file_name("libcoreflake_unload_tests.so");
    fs::copy(built, &plugin).unwrap();

    thread::scope(|scope| scope.spawn(|| call_and_close(&plugin, function)).join().unwrap());
    // Long enough for the clock to tick, and for a lease to be renewed.
    thread::sleep(Duration::from_millis(500));
    fork_and_wait();
    fs::read_to_string("/proc/self/maps").unwrap().contains(plugin.to_str().unwrap())
}

fn call_and_close(plugin: &Path, function: &CStr) {
    let path = CString::new(plugin.as_os_str().as_bytes()).unwrap();
    // SAFETY: the strings are valid, and each of the plugin's functions has this signature.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null(), "{:?}", CStr::from_ptr(libc::dlerror()));
        let address = libc::dlsym(library, function.as_ptr());
        assert!(!address.is_null());
        mem::transmute::<*mut c_void, extern "C" fn()>(address)();
        assert_eq!(libc::dlclose(library), 0);
    }
}

fn fork_and_wait() {
    let mut status = -1;
    // SAFETY: the child does nothing but exit.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(0),
            child => assert_eq!(libc::waitpid(child, &mut status, 0), child),
        }
    }
    assert_eq!(status, 0, "a fork handler crashed the child");
}

#[test]
fn a_plugin_with_the_cached_clock_stays() {
    assert!(stays_after(c"cached_clock"));
}

#[test]
fn a_plugin_with_a_lease_stays_whether_or_not_it_was_released() {
    assert!(stays_after(c"forgotten_lease"));
    assert!(stays_after(c"released_lease"));
}

#[test]
fn a_plugin_without_a_thread_is_unloaded_and_leaves_nothing_to_run() {
    assert!(!stays_after(c"no_thread"));
}
