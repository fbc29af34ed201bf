//! A certificate authority, and a server certificate that it signed.

use std::fs;
use std::path::PathBuf;

use crate::process::{Sandbox, run};

/// The server certificate is for the address 127.0.0.1, and not for the name `localhost`.
pub struct Certificates(Sandbox);

impl Certificates {
    pub fn generate() -> Self {
        let sandbox = Sandbox::new("certificates");
        for details in [
            "-subj /CN=authority -keyout ca.key -out ca.pem",
            "-subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
        ] {
            let request = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256";
            run(sandbox.command("openssl").args(request.split(' ')).args(details.split(' ')));
        }
        Self(sandbox)
    }

    /// The file that a client must trust.
    pub fn authority(&self) -> PathBuf {
        self.0.path().join("ca.pem")
    }

    /// Copies `server.pem` and `server.key` into a server's directory.
    pub(crate) fn copy_to(&self, server: &Sandbox) {
        for name in ["server.pem", "server.key"] {
            server.write(name, fs::read(self.0.path().join(name)).unwrap());
        }
    }
}
