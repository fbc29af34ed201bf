//! A Kubernetes server that the scenarios use one after another, because starting one takes more
//! processor time than most scenarios do.

use std::sync::{Mutex, Once};
use std::thread;

use coreflake_server_tests::Kubernetes;

use crate::server::Server;

/// The running servers that no scenario is using.
static IDLE: Mutex<Vec<Kubernetes>> = Mutex::new(Vec::new());

/// A server without records, which one scenario has to itself and may crash.
pub struct ReusedKubernetes(Option<Kubernetes>);

impl ReusedKubernetes {
    fn server(&self) -> &Kubernetes {
        self.0.as_ref().unwrap()
    }
}

impl Drop for ReusedKubernetes {
    fn drop(&mut self) {
        // A scenario that failed may have left the server stopped or full.
        if !thread::panicking() {
            stop_idle_servers_at_exit();
            IDLE.lock().unwrap().extend(self.0.take());
        }
    }
}

/// Rust never drops a static, so the servers would otherwise outlive the tests.
fn stop_idle_servers_at_exit() {
    extern "C" fn stop() {
        IDLE.lock().unwrap().clear();
    }
    static REGISTERED: Once = Once::new();
    // SAFETY: `stop` is a plain function, which is valid until the process has ended.
    REGISTERED.call_once(|| assert_eq!(unsafe { libc::atexit(stop) }, 0));
}

impl Server for ReusedKubernetes {
    const CLAIM: &str = Kubernetes::CLAIM;
    const EXTEND: &str = Kubernetes::EXTEND;
    const RELEASE: &str = Kubernetes::RELEASE;

    fn new() -> Self {
        let idle = IDLE.lock().unwrap().pop();
        Self(Some(idle.inspect(Server::lose_records).unwrap_or_else(Server::new)))
    }

    fn port(&self) -> u16 {
        Server::port(self.server())
    }

    fn url_without_timeout(port: u16) -> String {
        Kubernetes::url_without_timeout(port)
    }

    fn url(&self) -> String {
        Server::url(self.server())
    }

    fn crash(&mut self) {
        self.0.as_mut().unwrap().crash();
    }

    fn restart(&mut self) {
        self.0.as_mut().unwrap().restart();
    }

    fn set_writable(&self, is_writable: bool) {
        self.server().set_writable(is_writable);
    }

    fn lose_records(&self) {
        self.server().lose_records();
    }
}
