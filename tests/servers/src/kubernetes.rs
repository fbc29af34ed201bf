//! Kubernetes' API server on etcd, with a service account that has only the documented Role.

use std::path::Path;
use std::process::Command;

use crate::certificates::Certificates;
use crate::etcd::Etcd;
use crate::process::{Process, Sandbox, free_port, program, run, wait_until};

const STORES_PAGE: &str = include_str!("../../../docs/stores.md");

pub struct Kubernetes {
    kubectl_proxy: Option<Process>,
    process: Option<Process>,
    /// Also the service account's directory, with `token`, `ca.crt` and `namespace`.
    sandbox: Sandbox,
    etcd: Etcd,
    port: u16,
    plain_port: u16,
}

impl Kubernetes {
    /// The Kubernetes namespace and the service account that the docs use.
    pub const NAMESPACE: &str = "shop";
    pub const ACCOUNT: &str = "orders";

    pub fn start() -> Self {
        Self::start_on(Etcd::start())
    }

    pub fn start_on(etcd: Etcd) -> Self {
        let (sandbox, certificates) = (Sandbox::new("kubernetes"), Certificates::generate());
        certificates.copy_to(&sandbox);
        sandbox.write("ca.crt", std::fs::read(certificates.authority()).unwrap());
        sandbox.write("namespace", Self::NAMESPACE);
        sandbox.write("users.csv", "admin-token,admin,admin,system:masters\n");
        let (port, plain_port) = (free_port(), free_port());
        let mut server =
            Self { kubectl_proxy: None, process: None, sandbox, etcd, port, plain_port };
        server.restart();

        let mut blocks = STORES_PAGE.split("```yaml\n").filter_map(|it| it.split_once("```"));
        let (role, _) = blocks.find(|(yaml, _)| yaml.contains("kind: Role\n")).expect("a Role");
        server.sandbox.write("role.yaml", role);
        server.kubectl(&format!("create namespace {}", Self::NAMESPACE));
        server.kubectl(&format!("create serviceaccount {}", Self::ACCOUNT));
        server.kubectl("create --validate=false -f role.yaml");
        let token = server.rotate_token();
        wait_until("the Role applies", || server.may_list_leases(&token));

        let mut proxy = server.command(&token, &format!("proxy --port={plain_port}"));
        let mut proxy = Process::start(&mut proxy, &server.sandbox, libc::SIGKILL);
        proxy.wait_until_listening(plain_port);
        server.kubectl_proxy = Some(proxy);
        server
    }

    /// The URL that a process outside a pod needs.
    pub fn url(&self) -> String {
        let (port, account) = (self.port, self.account_directory().display());
        format!("kubernetes://?server=127.0.0.1:{port}&service_account={account}")
    }

    pub fn account_directory(&self) -> &Path {
        self.sandbox.path()
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The port of `kubectl proxy`, which speaks plain HTTP and acts as the service account.
    pub fn plain_port(&self) -> u16 {
        self.plain_port
    }

    pub fn etcd(&self) -> &Etcd {
        &self.etcd
    }

    /// Puts a new token in the service account's directory, and returns it.
    pub fn rotate_token(&self) -> String {
        let token = self.kubectl(&format!("create token {}", Self::ACCOUNT));
        self.sandbox.write("token", &token);
        token
    }

    /// Runs `kubectl` as the administrator. `words` is split at spaces.
    #[track_caller]
    pub fn kubectl(&self, words: &str) -> String {
        run(&mut self.command("admin-token", words))
    }

    fn command(&self, token: &str, words: &str) -> Command {
        let mut kubectl = Command::new(program("kubectl"));
        kubectl.env_clear().env("HOME", self.sandbox.path()).current_dir(self.sandbox.path());
        kubectl.arg(format!("--server=https://127.0.0.1:{}", self.port));
        kubectl.args(["--certificate-authority=ca.crt", "--token", token, "-n", Self::NAMESPACE]);
        kubectl.args(words.split(' '));
        kubectl
    }

    fn may_list_leases(&self, token: &str) -> bool {
        let path = format!("/apis/coordination.k8s.io/v1/namespaces/{}/leases", Self::NAMESPACE);
        self.command(token, &format!("get --raw {path}")).output().unwrap().status.success()
    }

    /// Kills the API server and etcd, as `kill -9` does.
    pub fn crash(&mut self) {
        self.process = None;
        self.etcd.crash(0);
    }

    /// Starts the servers after a crash, on the same ports and data.
    pub fn restart(&mut self) {
        self.etcd.restart();
        let flags = format!(
            "--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={} \
             --endpoint-reconciler-type=none --etcd-servers=http://127.0.0.1:{} \
             --tls-cert-file=server.pem --tls-private-key-file=server.key \
             --service-account-issuer=test --service-account-key-file=server.pem \
             --service-account-signing-key-file=server.key \
             --token-auth-file=users.csv --authorization-mode=RBAC",
            self.port,
            self.etcd.port(0)
        );
        let mut command = self.sandbox.command("kube-apiserver");
        command.args(flags.split(' '));
        let mut process = Process::start(&mut command, &self.sandbox, libc::SIGKILL);
        process.wait_until_listening(self.port);
        let mut check = self.command("admin-token", "get --raw /readyz");
        process.wait_until_ready(|| check.output().unwrap().status.success());
        self.process = Some(process);
    }
}
