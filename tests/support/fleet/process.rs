//! The holder process itself, which carries out one order for each line of its input.

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;
use std::{env, io, thread};

use coreflake::lease::Store;
use coreflake::{Builder, Error, Generator};

use super::{Fleet, Terms, faults, forks, reports};

const ROLE_VARIABLE: &str = "COREFLAKE_TEST_HOLDER";

/// Runs the test binary again, as a holder. A test binary has no `main` of its own, so the way in
/// is the test below.
pub(super) fn command() -> Command {
    let (_crate_name, module) = module_path!().split_once("::").unwrap();
    let test = format!("{module}::a_holder_reports_a_store_that_it_cannot_open");
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", &test, "--nocapture", "--quiet"]).env(ROLE_VARIABLE, "1");
    command
}

/// This test is also where every holder process starts: see [`command`].
#[test]
fn a_holder_reports_a_store_that_it_cannot_open() {
    if env::var_os(ROLE_VARIABLE).is_some() {
        serve();
    }
    // The fleet is never dropped, because it would fail a test that issues no ID.
    let fleet = std::mem::ManuallyDrop::new(Fleet::new());
    let holder = fleet.spawn();
    let error = holder.build(&Terms::new("")).unwrap_err();
    assert!(error.starts_with("InvalidSetting"), "{error}");
    assert_eq!(holder.errors(), [error]);
}

fn serve() -> ! {
    let mut process = Process::default();
    for line in io::stdin().lines().map(Result::unwrap) {
        let (order, argument) = line.split_once(' ').unwrap_or((&line, ""));
        reports::write_reply(process.obey(order, argument));
    }
    exit(0)
}

/// Ends the process without running destructors or returning to the test runner.
pub(super) fn exit(code: libc::c_int) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}

#[derive(Default)]
struct Process {
    store: Option<Arc<dyn Store>>,
    builder: Option<Builder>,
    ids: Option<Generator>,
}

impl Process {
    /// Returns the text of the reply, which is empty for most orders.
    fn obey(&mut self, order: &str, argument: &str) -> Result<String, Error> {
        match order {
            "build" => return self.build(argument).map(|node| node.to_string()),
            "issue" => {
                for _ in 0..argument.parse::<u32>().unwrap() {
                    reports::write_id(Ok(self.ids().next_id()?));
                }
            }
            "keep-issuing" => {
                keep_issuing(self.ids().clone(), Duration::from_micros(argument.parse().unwrap()));
            }
            "renew" => self.ids().renew()?,
            "release" => self.ids().release()?,
            // Fails with the error of the latest renewal, if it had one.
            "health" => self.ids().lease_status().unwrap().last_error.map_or(Ok(()), Err)?,
            "drop" => *self = Self::default(),
            // The child takes the orders from here on, until it is told to exit.
            "fork" => forks::hand_over_to_child(),
            "exit" => exit(0),
            "fork-while-busy" => {
                let (store, builder) = (self.store.as_ref(), self.builder.as_ref());
                forks::fork_while_busy(self.ids(), builder.unwrap(), store.unwrap(), argument)?;
            }
            "fill-disk" => faults::limit_file_size(Some(20)),
            "clear-disk" => faults::limit_file_size(None),
            "keep-files-private" => faults::set_umask(0o077),
            "drop-privileges" => faults::drop_privileges(),
            _ => panic!("unknown order {order:?}"),
        }
        Ok(String::new())
    }

    fn build(&mut self, argument: &str) -> Result<u32, Error> {
        let (layout, terms) = argument.split_once(' ').unwrap();
        let terms = Terms::decode(terms);
        // The store is kept so that a forked child builds through the value that it inherited.
        let store = match &self.store {
            Some(store) => store,
            None => self.store.insert(Arc::new(crate::open_store(&terms.address)?)),
        };
        let builder = terms.builder(store.clone()).layout(layout.parse()?);
        let ids = self.builder.insert(builder).clone().build()?;
        Ok(self.ids.insert(ids).node())
    }

    fn ids(&self) -> &Generator {
        self.ids.as_ref().expect("no generator is built")
    }
}

/// Carries on after any error, as a busy server would.
fn keep_issuing(ids: Generator, interval: Duration) {
    thread::spawn(move || {
        loop {
            reports::write_id(ids.next_id());
            thread::sleep(interval);
        }
    });
}
