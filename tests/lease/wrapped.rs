//! Stores that wrap another, and change its errors on the way.

use coreflake::ErrorKind::{LeaseCopied, NodeFixed, NodeShared, StoreUnavailable};
use coreflake::lease::{DirectoryStore, Hold, Store, conformance};
use coreflake::{Error, Timestamp};

use crate::scratch::Scratch;
use crate::support::on_threads;
use crate::wrappers::pass_on;

struct Wrapper<Change>(DirectoryStore, Change);

impl<Change: Fn(Error) -> Result<bool, Error> + Send + Sync + 'static> Store for Wrapper<Change> {
    pass_on!(0: open, claim, release, list, survey, fence, has_lost);

    fn extend(&self, hold: &Hold, mark: Timestamp) -> Result<bool, Error> {
        self.0.extend(hold, mark).or_else(&self.1)
    }
}

fn add_context(error: Error) -> Result<bool, Error> {
    Err(Error::new(error.kind(), format_args!("orders: {error}")))
}

#[test]
fn a_wrapper_that_adds_context_conforms() {
    let scratch = Scratch::new();
    conformance::check(|| Ok(Wrapper(scratch.store(), add_context))).unwrap();
}

#[test]
fn a_wrapper_that_loses_a_kind_of_error_does_not() {
    let mut kinds = vec![(LeaseCopied, "a copy has renewed"), (NodeShared, "a clash")];
    if cfg!(target_os = "linux") {
        kinds.push((NodeFixed, "a fixed node"));
    }
    let answers = [Ok(true), Ok(false), Err(Error::new(StoreUnavailable, "it failed"))];
    for (kind, rule) in kinds {
        on_threads(answers.len(), |index| {
            let scratch = Scratch::new();
            let answer = answers[index].clone();
            let lose =
                move |error: Error| if error.kind() == kind { answer.clone() } else { Err(error) };
            let error =
                conformance::check(|| Ok(Wrapper(scratch.store(), lose.clone()))).unwrap_err();
            assert!(error.to_string().contains(rule), "{kind:?}: {error}");
        });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_copy_behind_a_wrapper_that_adds_context_leaves_the_node() {
    use crate::support::fork::{Child, fork};
    use crate::support::snapshot::restore;
    use crate::support::{T, assert_distinct};

    let scratch = Scratch::new();
    let nodes = fork(|| {
        let lease = coreflake::lease::Lease::new(Wrapper(scratch.store(), add_context));
        let (clock, builder) = crate::process(T, lease.renew_manually());
        let ids = builder.build().unwrap();
        let copies = restore::<2>(std::time::Duration::ZERO, |_| {
            clock.advance(10 * crate::SECOND);
            ids.renew().unwrap();
            vec![ids.node().into()]
        });
        copies.map(Child::join).concat()
    });
    assert_distinct(nodes.join(), 2);
}
