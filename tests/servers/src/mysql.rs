//! MariaDB, which speaks MySQL's protocol and is in Debian.

use std::process::Command;

use crate::process::{Process, Sandbox, free_port, program, run};
use crate::template::Template;

pub struct MySql {
    process: Option<Process>,
    sandbox: Sandbox,
    port: u16,
}

impl MySql {
    pub fn start() -> Self {
        let mut server = Self { process: None, sandbox: Sandbox::new("mysql"), port: free_port() };
        static DATA: Template = Template::new();
        DATA.fill(&server.sandbox, || {
            let without_password = "--auth-root-authentication-method=normal";
            run(server.command("mariadb-install-db").arg(without_password));
        });
        server.restart();
        server
    }

    fn command(&self, name: &str) -> Command {
        let mut command = self.sandbox.command(name);
        let data = format!("--datadir={}", self.sandbox.path().join("data").display());
        command.args(["--no-defaults", &data, "--innodb-log-file-size=4M", "--skip-name-resolve"]);
        // A server that starts deletes the temporary tables in this directory, even another's.
        command.arg(format!("--tmpdir={}", self.sandbox.path().display()));
        command
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The URL of an empty database, for the superuser.
    pub fn url(&self) -> String {
        Self::url_at(self.port)
    }

    /// Like [`url`](Self::url), but for the port of a proxy.
    pub fn url_at(port: u16) -> String {
        format!("mysql://root@127.0.0.1:{port}/test?ssl-mode=disabled")
    }

    /// Runs statements, and returns the rows with tabs between their columns.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> String {
        let mut client = Command::new(program("mariadb"));
        client.args(["--no-defaults", "-h127.0.0.1", "-uroot", "-NB", "test", "-e", statements]);
        run(client.arg(format!("--port={}", self.port)))
    }

    /// Kills the server, as `kill -9` does.
    pub fn crash(&mut self) {
        self.process = None;
    }

    /// Starts the server on the same port and data. If it is running, this crashes it first.
    pub fn restart(&mut self) {
        self.crash();
        let mut command = self.command("mariadbd");
        command.args([
            "--bind-address=127.0.0.1",
            "--socket=socket",
            "--log-bin=log",
            "--sync-binlog=1",
        ]);
        command.arg(format!("--port={}", self.port));
        let mut process = Process::start(&mut command, &self.sandbox, libc::SIGKILL);
        process.wait_until_listening(self.port);
        self.process = Some(process);
    }
}
