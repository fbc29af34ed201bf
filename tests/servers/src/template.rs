//! A server's first data directory, which takes ten times as long to create as to copy.

use std::io::Write;
use std::process::Stdio;
use std::sync::OnceLock;

use crate::process::{Sandbox, run};

/// An archive of the directory `data`. It is in memory, so that nothing is left on the disk.
pub(crate) struct Template(OnceLock<Vec<u8>>);

impl Template {
    pub(crate) const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// Gives `sandbox` the directory `data`. The first caller makes it with `create`, and the
    /// others get a copy of that.
    pub(crate) fn fill(&self, sandbox: &Sandbox, create: impl FnOnce()) {
        let archive = self.0.get_or_init(|| {
            create();
            run(sandbox.command("tar").args(["-cf", "data.tar", "--remove-files", "data"]));
            std::fs::read(sandbox.path().join("data.tar")).unwrap()
        });
        let mut tar = sandbox.command("tar").arg("-x").stdin(Stdio::piped()).spawn().unwrap();
        tar.stdin.take().unwrap().write_all(archive).unwrap();
        assert!(tar.wait().unwrap().success(), "tar could not unpack the template");
    }
}
