//! An etcd cluster.

use std::path::PathBuf;
use std::process::Command;

use crate::certificates::Certificates;
use crate::process::{Process, Sandbox, free_port, program, run};

pub struct Etcd {
    members: Vec<Member>,
    flags: Vec<String>,
    authority: Option<PathBuf>,
    asks_for_passwords: bool,
}

struct Member {
    process: Option<Process>,
    sandbox: Sandbox,
    client_port: u16,
    peer_url: String,
}

impl Etcd {
    /// The password of the user `app`.
    pub const PASSWORD: &str = "open-sesame";

    pub fn start() -> Self {
        Self::start_with(1, &[], None)
    }

    /// Starts two lone servers that give themselves the same name and URLs, as any two do by
    /// default. Nothing that they say about themselves then differs.
    pub fn start_twins() -> [Self; 2] {
        let [peer, client] = [(); 2].map(|()| format!("http://127.0.0.1:{}", free_port()));
        let flags = [
            "--name=twin",
            &format!("--initial-advertise-peer-urls={peer}"),
            &format!("--initial-cluster=twin={peer}"),
            &format!("--advertise-client-urls={client}"),
        ];
        [(); 2].map(|()| Self::start_with(1, &flags, None))
    }

    /// Starts a cluster with flags such as `"--auth-token-ttl=1"`. With `tls`, it requires TLS.
    pub fn start_with(members: usize, flags: &[&str], tls: Option<&Certificates>) -> Self {
        let member = |_| Member {
            process: None,
            sandbox: Sandbox::new("etcd"),
            client_port: free_port(),
            peer_url: format!("http://127.0.0.1:{}", free_port()),
        };
        let members: Vec<_> = (0..members).map(member).collect();
        let peers = members.iter().map(|m| format!("{}={}", m.client_port, m.peer_url));
        let mut flags: Vec<_> = flags.iter().map(ToString::to_string).collect();
        flags.insert(0, format!("--initial-cluster={}", Vec::from_iter(peers).join(",")));
        if let Some(certificates) = tls {
            members.iter().for_each(|member| certificates.copy_to(&member.sandbox));
            flags.extend(["--cert-file=server.pem".into(), "--key-file=server.key".into()]);
        }
        let authority = tls.map(Certificates::authority);
        let mut cluster = Self { members, flags, authority, asks_for_passwords: false };
        cluster.restart();
        cluster
    }

    pub fn port(&self, member: usize) -> u16 {
        self.members[member].client_port
    }

    fn client_url(&self, member: usize) -> String {
        let scheme = if self.authority.is_some() { "https" } else { "http" };
        format!("{scheme}://127.0.0.1:{}", self.port(member))
    }

    /// An `etcdctl` command for the first running member. `words` is split at spaces.
    pub fn command(&self, words: &str) -> Command {
        let running = self.members.iter().position(|member| member.process.is_some());
        self.command_for(running.expect("a running member"), words)
    }

    fn command_for(&self, member: usize, words: &str) -> Command {
        let mut command = Command::new(program("etcdctl"));
        command.args(["--dial-timeout=30s", "--command-timeout=30s"]);
        command.args(["--endpoints", &self.client_url(member)]).args(words.split(' '));
        if let Some(authority) = &self.authority {
            // The server's certificate also serves as a client's, if the server asks for one.
            let [cert, key] = ["server.pem", "server.key"].map(|it| authority.with_file_name(it));
            command.arg("--cacert").arg(authority).arg("--cert").arg(cert).arg("--key").arg(key);
        }
        if self.asks_for_passwords {
            command.arg("--user=root:root");
        }
        command
    }

    #[track_caller]
    pub fn ctl(&self, words: &str) -> String {
        run(&mut self.command(words))
    }

    /// A number from `endpoint status`, such as `Revision`.
    pub fn status(&self, member: usize, field: &str) -> u64 {
        let status = run(&mut self.command_for(member, "endpoint status -w fields"));
        let value = status.lines().find_map(|line| line.strip_prefix(&format!("\"{field}\" : ")));
        value.expect(field).parse().unwrap()
    }

    pub fn leader(&self) -> Option<usize> {
        let leads =
            |&member: &usize| self.status(member, "MemberID") == self.status(member, "Leader");
        (0..self.members.len()).filter(|member| self.members[*member].process.is_some()).find(leads)
    }

    /// Turns authentication on, with a user `app` who may use only the keys under `coreflake/`.
    pub fn ask_for_passwords(&mut self) {
        for words in [
            "user add root:root",
            "user grant-role root root",
            &format!("user add app:{}", Self::PASSWORD),
            "role add app",
            "role grant-permission app --prefix readwrite coreflake/",
            "user grant-role app app",
            "auth enable",
        ] {
            self.ctl(words);
        }
        self.asks_for_passwords = true;
    }

    /// Gives one member a certificate that clients of the others do not trust.
    pub fn set_certificates(&mut self, member: usize, certificates: &Certificates) {
        certificates.copy_to(&self.members[member].sandbox);
    }

    /// Replaces a cluster of one member with one that starts from a snapshot of it.
    pub fn restore_from_a_snapshot(&mut self) {
        let directory = tempfile::tempdir().unwrap();
        let snapshot = directory.path().join("snapshot");
        run(self.command("snapshot save").arg(&snapshot));
        self.crash(0);
        let Member { sandbox, client_port, peer_url, .. } = &self.members[0];
        sandbox.write("snapshot", std::fs::read(snapshot).unwrap());
        std::fs::remove_dir_all(sandbox.path().join("data")).unwrap();
        let words = format!(
            "snapshot restore snapshot --data-dir=data --name={client_port} \
             --initial-cluster={client_port}={peer_url} --initial-advertise-peer-urls={peer_url}"
        );
        run(sandbox.command("etcdctl").args(words.split(' ')));
        self.restart();
    }

    /// Kills one member, as `kill -9` does.
    pub fn crash(&mut self, member: usize) {
        self.members[member].process = None;
    }

    /// Starts every member that is not running, on its old ports and data.
    pub fn restart(&mut self) {
        let stopped =
            (0..self.members.len()).filter(|index| self.members[*index].process.is_none());
        // A member is not ready until the cluster has a quorum, so start them all before waiting.
        let started: Vec<_> = stopped.map(|index| (index, self.spawn(index))).collect();
        for (index, mut process) in started {
            let mut check =
                self.command_for(index, "get any --dial-timeout=1s --command-timeout=2s");
            process.wait_until_ready(|| check.output().unwrap().status.success());
            self.members[index].process = Some(process);
        }
    }

    fn spawn(&self, index: usize) -> Process {
        let (member, client_url) = (&self.members[index], self.client_url(index));
        let mut command = member.sandbox.command("etcd");
        command.args(["--name", &member.client_port.to_string(), "--data-dir", "data"]);
        command.args(["--listen-client-urls", &client_url, "--advertise-client-urls", &client_url]);
        command.args(["--listen-peer-urls", &member.peer_url]);
        command.args(["--initial-advertise-peer-urls", &member.peer_url]).args(&self.flags);
        Process::start(&mut command, &member.sandbox, libc::SIGKILL)
    }
}
