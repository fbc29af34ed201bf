//! MySQL, and MariaDB, which speaks its protocol.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::certificates::Certificates;
use crate::process::{Process, Sandbox, free_port, program, run};
use crate::template::Template;

pub struct MySql {
    process: Option<Process>,
    sandbox: Sandbox,
    port: u16,
    /// The directory of MySQL's programs, or `None` for MariaDB.
    programs: Option<String>,
    flags: &'static [&'static str],
}

impl MySql {
    /// The password of the superuser, `admin`.
    pub const PASSWORD: &str = "open-sesame";

    /// Starts MariaDB, without TLS.
    pub fn start() -> Self {
        static DATA: Template = Template::new();
        let server = Self::new(None);
        DATA.fill(&server.sandbox, || {
            let without_password = "--auth-root-authentication-method=normal";
            run(server.command("mariadb-install-db").arg(without_password));
        });
        server.started()
    }

    /// Starts the MySQL 9 that `.ci/servers` installs. Without `tls`, it has the certificate that it
    /// makes for itself.
    pub fn start_version_9(tls: Option<&Certificates>) -> Self {
        static DATA: Template = Template::new();
        let programs = env::var("COREFLAKE_MYSQL_9")
            .expect("COREFLAKE_MYSQL_9 must name MySQL 9's programs: run .ci/servers");
        let mut server = Self::new(Some(programs));
        DATA.fill(&server.sandbox, || {
            run(server.server().arg("--initialize-insecure"));
            // Each copy must draw its own UUID, or it could not be another's replica.
            fs::remove_file(server.sandbox.path().join("data/auto.cnf")).unwrap();
        });
        if let Some(certificates) = tls {
            certificates.copy_to(&server.sandbox);
            server.flags = &["--ssl-cert=../server.pem", "--ssl-key=../server.key"];
        }
        server.started()
    }

    /// Starts a server of the same kind, which replicates this one's changes from now on. It has no
    /// table yet, and is read-only.
    pub fn start_replica(&self) -> Self {
        let replica =
            if self.programs.is_some() { Self::start_version_9(None) } else { Self::start() };
        let logs = self.sql("SHOW BINARY LOGS");
        let last_log = Vec::from_iter(logs.lines().last().unwrap().split('\t'));
        let source = format!(
            "SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {}, SOURCE_USER = 'admin',
            SOURCE_PASSWORD = '{}', SOURCE_LOG_FILE = '{}', SOURCE_LOG_POS = {}",
            self.port,
            Self::PASSWORD,
            last_log[0],
            last_log[1]
        );
        let follow = match self.programs {
            Some(_) => format!("CHANGE REPLICATION SOURCE TO {source}, SOURCE_SSL = 1"),
            None => format!("CHANGE MASTER TO {}", source.replace("SOURCE_", "MASTER_")),
        };
        replica.sql(&format!(
            "SET GLOBAL server_id = 2, GLOBAL read_only = 1; {follow}; START REPLICA"
        ));
        replica
    }

    fn new(programs: Option<String>) -> Self {
        let (sandbox, port) = (Sandbox::new("mysql"), free_port());
        Self { process: None, sandbox, port, programs, flags: &[] }
    }

    fn started(mut self) -> Self {
        self.restart();
        run(&mut self.client(&format!(
            "CREATE DATABASE IF NOT EXISTS test; CREATE USER admin IDENTIFIED BY '{}';
            GRANT ALL ON *.* TO admin",
            Self::PASSWORD
        )));
        self
    }

    fn command(&self, name: &str) -> Command {
        let mut command = self.sandbox.command(name);
        let directory = self.sandbox.path().display();
        command.args(["--no-defaults", "--skip-name-resolve"]);
        command.arg(format!("--datadir={directory}/data"));
        // A server that starts deletes the temporary tables in this directory, even another's.
        command.arg(format!("--tmpdir={directory}"));
        command.args(match self.programs {
            None => &["--innodb-log-file-size=4M"][..],
            // Its second protocol would listen on a fixed port, at every address.
            Some(_) => {
                &["--innodb-redo-log-capacity=8M", "--mysqlx=OFF", "--performance-schema=OFF"]
            }
        });
        command
    }

    fn server(&self) -> Command {
        self.command(&self.programs.as_ref().map_or("mariadbd".into(), |it| format!("{it}/mysqld")))
    }

    /// `mysql` or `mysqldump` of this kind of server, which logs in as `root` through the socket.
    pub fn tool(&self, name: &str) -> Command {
        let name = match &self.programs {
            Some(directory) => format!("{directory}/{name}"),
            None => name.replace("mysqldump", "mariadb-dump").replace("mysql", "mariadb"),
        };
        let mut tool = Command::new(program(&name));
        tool.args(["--no-defaults", "-uroot", "-S"]).arg(self.socket());
        tool
    }

    fn client(&self, statements: &str) -> Command {
        let mut client = self.tool("mysql");
        client.args(["-NB", "-e", statements]);
        client
    }

    pub fn socket(&self) -> PathBuf {
        self.sandbox.path().join("data/socket")
    }

    /// The authority of the certificate that MySQL made for itself.
    pub fn own_authority(&self) -> PathBuf {
        self.sandbox.path().join("data/ca.pem")
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The URL of an empty database, for the superuser and without TLS.
    pub fn url(&self) -> String {
        Self::url_at(self.port)
    }

    /// Like [`url`](Self::url), but for the port of a proxy.
    pub fn url_at(port: u16) -> String {
        format!("mysql://admin:{}@127.0.0.1:{port}/test?ssl-mode=disabled", Self::PASSWORD)
    }

    /// Runs statements, and returns the rows with tabs between their columns.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> String {
        run(self.client(statements).arg("test"))
    }

    /// Kills the server, as `kill -9` does.
    pub fn crash(&mut self) {
        self.process = None;
    }

    /// Starts the server on the same port and data. If it is running, this crashes it first.
    pub fn restart(&mut self) {
        self.crash();
        let mut command = self.server();
        command.args(["--bind-address=127.0.0.1", "--log-bin=log", "--sync-binlog=1"]);
        command.arg(format!("--socket={}", self.socket().display()));
        command.arg(format!("--port={}", self.port)).args(self.flags);
        let mut process = Process::start(&mut command, &self.sandbox, libc::SIGKILL);
        process.wait_until_ready(|| self.client("DO 1").output().unwrap().status.success());
        self.process = Some(process);
    }
}
