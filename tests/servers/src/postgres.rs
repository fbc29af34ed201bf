//! PostgreSQL.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::certificates::Certificates;
use crate::process::{Process, Sandbox, free_port, program, run};
use crate::template::Template;

pub struct Postgres {
    process: Option<Process>,
    sandbox: Sandbox,
    /// The directory of its programs, with a closing slash, or empty to search for them.
    programs: String,
    port: u16,
    settings: Vec<String>,
}

impl Postgres {
    /// The password of the superuser, `postgres`.
    pub const PASSWORD: &str = "open-sesame";

    /// How the server stores that password. A login hashes it 2 times instead of the usual 4,096,
    /// which in an unoptimised build would cost more than all else that a test does.
    pub const SCRAM_SECRET: &str = "SCRAM-SHA-256$2:Y29yZWZsYWtlLXRlc3RzIQ==\
        $hPq1ZP9zniHUaNddroRtjnFactpwti6IdKZnjXRVhVE=:isxYJ8+1/9Cof5tHUsPKaiQCgDznNwfBNp8f/p6S9yk=";

    pub fn start() -> Self {
        Self::start_with(&[], None)
    }

    /// Starts a server with settings such as `"synchronous_commit=off"`. With `tls`, it offers TLS.
    pub fn start_with(settings: &[&str], tls: Option<&Certificates>) -> Self {
        static DATA: Template = Template::new();
        Self::start_from(String::new(), &DATA, settings, tls)
    }

    /// Starts a server on which a login costs what it does in production.
    pub fn start_for_measuring() -> Self {
        let server = Self::start();
        server.sql(&format!("ALTER ROLE postgres PASSWORD '{}'", Self::PASSWORD));
        server
    }

    /// Starts the PostgreSQL 18 that `.ci/servers` installs. Debian's own is older.
    pub fn start_version_18(tls: Option<&Certificates>) -> Self {
        let directory = env::var("COREFLAKE_POSTGRES_18")
            .expect("COREFLAKE_POSTGRES_18 must name PostgreSQL 18's programs: run .ci/servers");
        static DATA: Template = Template::new();
        Self::start_from(directory + "/", &DATA, &[], tls)
    }

    fn start_from(
        programs: String,
        data: &Template,
        settings: &[&str],
        tls: Option<&Certificates>,
    ) -> Self {
        let sandbox = Sandbox::new("postgres");
        data.fill(&sandbox, || {
            sandbox.write("password", Self::SCRAM_SECRET);
            let options = "-D data -U postgres --pwfile password -A scram-sha-256 -E UTF8";
            let mut initdb = sandbox.command(&format!("{programs}initdb"));
            run(initdb.args(options.split(' ')).args(["--no-locale", "--no-sync"]));
        });

        let port = free_port();
        let mut all = vec!["listen_addresses=127.0.0.1", "unix_socket_directories=.."];
        if let Some(certificates) = tls {
            certificates.copy_to(&sandbox);
            all.extend(["ssl=on", "ssl_cert_file=../server.pem", "ssl_key_file=../server.key"]);
        }
        let settings = all.iter().chain(settings).map(|setting| format!("--{setting}")).collect();
        let mut server = Self { process: None, sandbox, programs, port, settings };
        server.restart();
        server
    }

    /// Starts a hot standby that has this server's settings, and streams its changes.
    pub fn start_standby(&self) -> Self {
        let sandbox = Sandbox::new("standby");
        let options = ["-D", "data", "-R", "-c", "fast", "--no-sync", "-d", &self.url()];
        run(sandbox.command(&format!("{}pg_basebackup", self.programs)).args(options));
        let (programs, settings) = (self.programs.clone(), self.settings.clone());
        let mut standby = Self { process: None, sandbox, programs, port: free_port(), settings };
        standby.restart();
        standby
    }

    /// Restarts the server with another certificate.
    pub fn set_certificates(&mut self, certificates: &Certificates) {
        certificates.copy_to(&self.sandbox);
        self.restart();
    }

    pub fn socket_directory(&self) -> &Path {
        self.sandbox.path()
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The URL for the superuser, without TLS.
    pub fn url(&self) -> String {
        Self::url_at(self.port)
    }

    /// Like [`url`](Self::url), but for the port of a pooler or a proxy.
    pub fn url_at(port: u16) -> String {
        format!("postgres://postgres:{}@127.0.0.1:{port}/postgres?sslmode=disable", Self::PASSWORD)
    }

    /// Runs statements with `psql`, and returns the rows with `|` between their columns.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> String {
        run(&mut self.psql(statements))
    }

    fn psql(&self, statements: &str) -> Command {
        let mut psql = Command::new(program("psql"));
        psql.args(["-XAtq", "-d", &self.url(), "-c", statements]);
        psql
    }

    /// Stops all its processes at once. Nothing is flushed, and the next start is a recovery.
    pub fn crash(&mut self) {
        self.process = None;
    }

    /// Starts the server on the same port and data. If it is running, this crashes it first.
    pub fn restart(&mut self) {
        self.crash();
        let mut command = self.sandbox.command(&format!("{}postgres", self.programs));
        command.args(["-D", "data", "-p", &self.port.to_string()]).args(&self.settings);
        let mut process = Process::start(&mut command, &self.sandbox, libc::SIGQUIT);
        process.wait_until_ready(|| self.psql("SHOW port").output().unwrap().status.success());
        self.process = Some(process);
    }
}
