//! Valkey, which speaks Redis's protocol.

use std::process::Command;

use crate::certificates::Certificates;
use crate::process::{Process, Sandbox, free_port, program, run, wait_until};

pub struct Valkey {
    process: Option<Process>,
    sandbox: Sandbox,
    port: u16,
    tls_port: u16,
    flags: Vec<String>,
}

impl Valkey {
    /// The password of the default user.
    pub const PASSWORD: &str = "open-sesame";

    /// Starts a server that syncs each write at once.
    pub fn start() -> Self {
        Self::start_with("--appendonly yes --appendfsync always", None)
    }

    /// `flags` is split at spaces. With `tls`, the server also listens on [`Self::tls_port`].
    pub fn start_with(flags: &str, tls: Option<&Certificates>) -> Self {
        let (sandbox, port, tls_port) = (Sandbox::new("valkey"), free_port(), free_port());
        sandbox.write("valkey.conf", format!("requirepass {}\n", Self::PASSWORD));
        let mut flags = format!("valkey.conf --bind 127.0.0.1 --port {port} {flags}");
        if let Some(certificates) = tls {
            certificates.copy_to(&sandbox);
            flags += &format!(
                " --tls-port {tls_port} --tls-cert-file server.pem --tls-key-file server.key --tls-auth-clients no"
            );
        }
        let flags = flags.split_whitespace().map(String::from).collect();
        let mut server = Self { process: None, sandbox, port, tls_port, flags };
        server.restart();
        server
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn tls_port(&self) -> u16 {
        self.tls_port
    }

    /// The URL for the default user, at this server's port or a proxy's.
    pub fn url_at(port: u16) -> String {
        format!("redis://:{}@127.0.0.1:{port}?sslmode=disable", Self::PASSWORD)
    }

    /// Makes this server a replica of `primary`, and waits until it has the primary's data.
    pub fn follow(&self, primary: &Self) {
        primary.cli("CONFIG SET repl-diskless-sync-delay 0");
        self.cli(&format!("CONFIG SET masterauth {}", Self::PASSWORD));
        self.cli(&format!("REPLICAOF 127.0.0.1 {}", primary.port));
        wait_until("it is in sync", || self.cli("INFO").contains("master_link_status:up"));
    }

    /// Runs a command that is split at spaces, and returns its reply.
    #[track_caller]
    pub fn cli(&self, words: &str) -> String {
        run(&mut self.command(words))
    }

    fn command(&self, words: &str) -> Command {
        let mut cli = Command::new(program("valkey-cli"));
        cli.args(["-e", "-h", "127.0.0.1", "-p", &self.port.to_string(), "-a", Self::PASSWORD]);
        cli.args(words.split(' '));
        cli
    }

    /// Kills the server, as `kill -9` does.
    pub fn crash(&mut self) {
        self.process = None;
    }

    /// Starts the server on the same ports and data. If it is running, this crashes it first.
    pub fn restart(&mut self) {
        self.crash();
        let mut command = self.sandbox.command("valkey-server");
        let mut process = Process::start(command.args(&self.flags), &self.sandbox, libc::SIGKILL);
        process.wait_until_ready(|| self.command("PING").output().unwrap().status.success());
        self.process = Some(process);
    }
}
