//! MongoDB.

use std::net::{Ipv4Addr, TcpStream};
use std::process::Command;

use crate::process::{Process, Sandbox, free_port, program};

pub struct MongoDb {
    _process: Process,
    _sandbox: Sandbox,
    port: u16,
}

impl MongoDb {
    pub fn start() -> Self {
        let (sandbox, port) = (Sandbox::new("mongodb"), free_port());
        // It runs as the current user, because it may be installed in that user's home directory,
        // which the sandbox's user might not be able to read.
        let mut command = Command::new(program("mongod"));
        command.args(["--bind_ip=127.0.0.1", "--nounixsocket", "--wiredTigerCacheSizeGB=0.25"]);
        command.arg(format!("--port={port}")).arg("--dbpath").arg(sandbox.path());
        let mut process = Process::start(&mut command, &sandbox, libc::SIGKILL);
        process.wait_until_ready(|| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok());
        Self { _process: process, _sandbox: sandbox, port }
    }

    pub fn url(&self) -> String {
        format!("mongodb://127.0.0.1:{}/?directConnection=true", self.port)
    }
}
