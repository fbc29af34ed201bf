//! PgBouncer.

use crate::postgres::Postgres;
use crate::process::{Process, Sandbox, free_port};

/// A pooler whose clients share two server sessions, one transaction at a time.
pub struct PgBouncer {
    _process: Process,
    _sandbox: Sandbox,
    port: u16,
}

impl PgBouncer {
    pub fn start(server: &Postgres) -> Self {
        Self::start_in_mode(server, "transaction")
    }

    pub fn start_in_mode(server: &Postgres, mode: &str) -> Self {
        let (sandbox, port) = (Sandbox::new("pgbouncer"), free_port());
        let secret = server.sql("SELECT rolpassword FROM pg_authid WHERE rolname = 'postgres'");
        sandbox.write("users", format!("\"postgres\" \"{secret}\"\n"));
        let settings = [
            "[databases]",
            &format!("postgres = host=127.0.0.1 port={}", server.port()),
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            &format!("listen_port = {port}"),
            "unix_socket_dir =",
            "auth_type = scram-sha-256",
            "auth_file = users",
            &format!("pool_mode = {mode}"),
            // sqlx sends this at each login.
            "ignore_startup_parameters = extra_float_digits",
            "default_pool_size = 2",
            "server_round_robin = 1",
        ];
        sandbox.write("pgbouncer.ini", settings.join("\n") + "\n");
        let mut command = sandbox.command("pgbouncer");
        let mut process = Process::start(command.arg("pgbouncer.ini"), &sandbox, libc::SIGKILL);
        process.wait_until_listening(port);
        Self { _process: process, _sandbox: sandbox, port }
    }

    pub fn url(&self) -> String {
        Postgres::url_at(self.port)
    }
}
