//! MariaDB, which speaks MySQL's protocol and is in Debian.

use std::net::{Ipv4Addr, TcpStream};

use crate::process::{Process, Sandbox, free_port, run};

pub struct MySql {
    _process: Process,
    _sandbox: Sandbox,
    port: u16,
}

impl MySql {
    pub fn start() -> Self {
        let sandbox = Sandbox::new("mysql");
        let data = format!("--datadir={}", sandbox.path().join("data").display());
        let common = ["--no-defaults", &data, "--innodb-log-file-size=4M", "--skip-name-resolve"];
        let without_password = "--auth-root-authentication-method=normal";
        run(sandbox.command("mariadb-install-db").args(common).arg(without_password));

        let port = free_port();
        let mut command = sandbox.command("mariadbd");
        command.args(common).args(["--bind-address=127.0.0.1", "--socket=socket"]);
        command.arg(format!("--port={port}"));
        let mut process = Process::start(&mut command, &sandbox, libc::SIGKILL);
        process.wait_until_ready(|| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok());
        Self { _process: process, _sandbox: sandbox, port }
    }

    /// The URL of an empty database, for the superuser.
    pub fn url(&self) -> String {
        format!("mysql://root@127.0.0.1:{}/test", self.port)
    }
}
