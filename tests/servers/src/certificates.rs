//! A certificate authority, and certificates that it signed.

use std::fs;
use std::path::PathBuf;

use crate::process::{Sandbox, run};

const NEW_KEY: &str = "-nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
/// The certificates are also valid to a process whose clock is a year ahead.
const SIGNED: &str = "-CA ca.pem -CAkey ca.key -days 800";

/// The server's certificate is for the address 127.0.0.1, and not for the name `localhost`.
pub struct Certificates(Sandbox);

impl Certificates {
    pub fn generate() -> Self {
        let this = Self(Sandbox::new("certificates"));
        this.openssl(&format!(
            "req -x509 {NEW_KEY} -days 800 -subj /CN=authority -keyout ca.key -out ca.pem"
        ));
        this.issue("server", "/CN=server");
        this
    }

    /// Like [`generate`](Self::generate), but the server's certificate is of X.509 version 1.
    pub fn generate_version_1() -> Self {
        let this = Self::generate();
        this.openssl(&format!("req {NEW_KEY} -subj /CN=127.0.0.1 -keyout server.key -out request"));
        this.openssl(&format!("x509 -req -in request {SIGNED} -out server.pem"));
        this
    }

    /// Makes a certificate and its key. Returns the URL parameters with which a client presents them.
    pub fn issue(&self, name: &str, subject: &str) -> String {
        self.openssl(&format!(
            "req -x509 {NEW_KEY} {SIGNED} -subj {subject} -keyout {name}.key -out {name}.pem \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
        ));
        let path = self.0.path().join(name);
        format!("sslcert={0}.pem&sslkey={0}.key", path.display())
    }

    fn openssl(&self, words: &str) {
        run(self.0.command("openssl").args(words.split(' ')));
    }

    /// The file that a client must trust.
    pub fn authority(&self) -> PathBuf {
        self.0.path().join("ca.pem")
    }

    /// The URL parameter with which a client trusts that file.
    pub fn trust(&self) -> String {
        format!("sslrootcert={}", self.authority().display())
    }

    /// Copies `server.pem` and `server.key` into a server's directory.
    pub(crate) fn copy_to(&self, server: &Sandbox) {
        for name in ["server.pem", "server.key"] {
            server.write(name, fs::read(self.0.path().join(name)).unwrap());
        }
    }
}
