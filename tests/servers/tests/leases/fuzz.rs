//! The fuzz target for PostgreSQL's rows, which needs a server. See `tests/fuzz/README.md`.

#[path = "../../../support/fuzz.rs"]
mod seeded;

use coreflake::lease::Namespace;
use coreflake::{ErrorKind, Layout};
use coreflake_server_tests::{Postgres, store_at};

use self::seeded::{Choices, Result, damaged, number, text};
use crate::server::{Server, build, lease};

/// Any value of a `bigint`, but most often one from `usual`.
fn bigint(choices: &mut Choices<'_>, usual: &[i64]) -> Result<i64> {
    Ok(match choices.int_in_range(0..=7)? {
        0 => *choices.choose(&[i64::MIN, -1, 0, 1 << 32, i64::MAX])?,
        1 => number(choices)? as i64,
        _ => *choices.choose(usual)?,
    })
}

/// A row is read as it is stored if it has our format and its values are in range. If not, it is
/// refused.
#[test]
#[ignore = "needs a server: run .ci/servers"]
fn postgres_rows() {
    let server = Postgres::start();
    let url = Server::url(&server);
    drop(build(lease(&url)).unwrap());
    let (store, orders) = (store_at(&url).unwrap(), "orders".parse().unwrap());
    let literal = |text: &str| format!("'{}'", text.replace('\'', "''"));

    seeded::run(100, |choices| {
        let mut format = || choices.choose(&[1, 1, 1, 1, 1, 0, 2, -1]).copied();
        let [node_format, namespace_format] = [format()?, format()?];
        let mark = bigint(choices, &[0, 1_704_067_200_000])?;
        let (first, last) = (bigint(choices, &[0, 7])?, bigint(choices, &[7, 900])?);
        let holder = text(choices, &[])?.replace(char::is_control, "");
        let layout = damaged(choices, &Layout::TWITTER.to_string(), &[",", "="])?.replace('\0', "");
        server.sql(&format!(
            "TRUNCATE coreflake_nodes, coreflake_namespaces;
            INSERT INTO coreflake_nodes VALUES ('orders', 7, {node_format}, {mark}, {}, NULL, now());
            INSERT INTO coreflake_namespaces VALUES ('orders', {namespace_format}, {}, {first}, {last})",
            literal(&holder),
            literal(&layout),
        ));

        let read = store.list(&orders).map_err(|error| error.kind()).map(|records| {
            Vec::from_iter(records.into_iter().map(|it| (it.node, it.mark.unix_ms(), it.holder)))
        });
        let stored = u64::try_from(mark).ok().filter(|_| node_format == 1);
        assert_eq!(read, stored.map(|mark| vec![(7, mark, holder)]).ok_or(ErrorKind::StoreRefused));

        let stored = || {
            let nodes = u32::try_from(first).ok()?..=u32::try_from(last).ok()?;
            let is_sound = namespace_format == 1 && !nodes.is_empty();
            is_sound.then_some(Namespace::new(layout.parse().ok()?, nodes))
        };
        match store.survey(&orders) {
            Ok(survey) => {
                let survey = survey.unwrap();
                assert_eq!(survey.namespace, Some(stored().expect("a sound row")));
            }
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::StoreRefused);
                let fits = |it: Namespace| *it.nodes.end() <= it.layout.max_node();
                assert!(!stored().is_some_and(fits), "{error}");
            }
        }
        Ok(())
    });
}
