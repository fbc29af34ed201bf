//! Finding a server's program, running it in a temporary directory, and stopping it.

use std::fs::{self, File, Permissions};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, mem, thread};

use socket2::{Domain, Socket, Type};
use tempfile::TempDir;

/// Only keeps a failing test from hanging, so it is long enough for a loaded machine.
const PATIENCE: Duration = Duration::from_secs(120);
const NOBODY: u32 = 65_534;

/// Polls until `condition` holds.
#[track_caller]
pub fn wait_until(what: &str, condition: impl FnMut() -> bool) {
    assert!(comes_true(condition), "waited {PATIENCE:?} in vain until {what}");
}

fn comes_true(mut condition: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !condition() {
        if started.elapsed() > PATIENCE {
            return false;
        }
        thread::sleep((started.elapsed() / 10).clamp(Duration::from_millis(10), PATIENCE / 500));
    }
    true
}

/// A loopback port of the operating system's choice, which stays free while its server restarts.
pub fn free_port() -> u16 {
    // This socket stays bound and never listens. Linux then gives its port to nobody else, but lets
    // a server listen on it, since servers set `SO_REUSEADDR` too.
    let reservation = Socket::new(Domain::IPV4, Type::STREAM, None).expect("a socket");
    reservation.set_reuse_address(true).expect("a socket option");
    reservation.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into()).expect("a free port");
    let address = reservation.local_addr().ok().and_then(|address| address.as_socket());
    mem::forget(reservation);
    address.expect("an IP address").port()
}

/// Finds a program on `PATH`, in `/usr/sbin`, or among Debian's newest PostgreSQL programs.
pub fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let postgres = versions.map(|version| version.path().join("bin")).max();
    let path = env::var_os("PATH").unwrap_or_default();
    (postgres.into_iter().chain(env::split_paths(&path)).chain(["/usr/sbin".into()]))
        .map(|directory| directory.join(name))
        .find(|file| file.is_file())
        .unwrap_or_else(|| panic!("{name} is not installed: run .ci/servers"))
}

/// The `coreflake` command. Cargo does not tell a test where another package's binaries are, but a
/// build of the whole workspace puts the command beside the `deps` directory that holds the test.
pub fn command_path() -> PathBuf {
    env::current_exe().unwrap().parent().unwrap().with_file_name("coreflake")
}

/// Runs a command that must succeed, and returns what it printed.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|out| String::from_utf8_lossy(out));
    assert!(output.status.success(), "{command:?}: {}\n{stdout}{stderr}", output.status);
    stdout.trim_end().to_owned()
}

/// The user for servers that refuse to run as root, if this process is root.
fn unprivileged_user() -> Option<u32> {
    // SAFETY: `geteuid` has no preconditions.
    (unsafe { libc::geteuid() } == 0).then_some(NOBODY)
}

/// A temporary directory that belongs to an unprivileged user.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new(server: &str) -> Self {
        let directory = TempDir::with_prefix(format!("coreflake-{server}-")).unwrap();
        chown(&directory, unprivileged_user(), unprivileged_user()).unwrap();
        Self(directory)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Writes a file that only the sandbox's user can read.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let file = self.path().join(name);
        fs::write(&file, contents).unwrap();
        fs::set_permissions(&file, Permissions::from_mode(0o600)).unwrap();
        chown(&file, unprivileged_user(), unprivileged_user()).unwrap();
        file
    }

    /// A command that runs in this directory, as its user.
    pub fn command(&self, name: &str) -> Command {
        let mut command = Command::new(program(name));
        command.current_dir(self.path());
        if let Some(user) = unprivileged_user() {
            command.uid(user).gid(user);
        }
        command
    }
}

/// A running server. Declare it before its [`Sandbox`], so that it is dropped first.
pub struct Process {
    child: Child,
    log: PathBuf,
    stop_signal: i32,
}

impl Process {
    /// Starts `command` with its output in the sandbox. Dropping it sends `stop_signal` and waits.
    pub fn start(command: &mut Command, sandbox: &Sandbox, stop_signal: i32) -> Self {
        let log = sandbox.path().join("server.log");
        let file = File::options().create(true).append(true).open(&log).unwrap();
        command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file);
        let child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self { child, log, stop_signal }
    }

    /// Polls `is_ready`, and shows the server's log if it exits or never gets there.
    pub fn wait_until_ready(&mut self, mut is_ready: impl FnMut() -> bool) {
        let in_time = comes_true(|| self.has_exited() || is_ready());
        assert!(in_time && !self.has_exited(), "the server did not start:\n{}", self.log());
    }

    pub fn wait_until_listening(&mut self, port: u16) {
        self.wait_until_ready(|| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok());
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }

    fn has_exited(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.has_exited() {
            // SAFETY: the child has not been waited for, so the ID is still its own.
            unsafe { libc::kill(self.child.id() as i32, self.stop_signal) };
            let _ = self.child.wait();
        }
    }
}
