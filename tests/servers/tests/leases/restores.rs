//! Real dumps, restored by the manual's own commands while holders are running.

use std::env;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;
use std::time::{Duration, SystemTime};

use coreflake::ErrorKind::{LeaseExpired, NoFreeNode, StoreRefused};
use coreflake::{Generator, Layout, ManualClock, Timestamp};
use coreflake_server_tests::{MySql, Postgres, command_path, program, run, store_at, wait_until};
use tempfile::TempDir;

use crate::server::{Server, advice, assert_fails, build, lease, on_node};
use crate::setup::MINUTE;

const SECOND: Duration = Duration::from_secs(1);
/// Its name sorts after those of our tables, so a restore that stops at ours does not reach it.
const USERS_TABLE: &str =
    "CREATE TABLE orders (id bigint PRIMARY KEY); INSERT INTO orders VALUES (1), (2)";

/// An operator's shell, with a database `app` that has the user's table.
struct Operator {
    /// The working directory, which is also first on the path.
    directory: TempDir,
    /// The URLs for the command, and for the holders.
    command_url: String,
    holder_url: String,
    /// A client's command, to which one argument of SQL can be added.
    client: &'static str,
    list_tables: &'static str,
    dump: &'static str,
    empty_the_database: &'static str,
}

impl Operator {
    /// `prefix` and `parameters` go around the holders' URL.
    fn of_postgres(server: &Postgres, prefix: &str, parameters: &str) -> Self {
        server.sql("CREATE DATABASE app");
        let url = Server::url(server).replace("/postgres?", "/app?") + parameters;
        let operator = Self {
            directory: TempDir::new().unwrap(),
            holder_url: format!("{prefix}{url}"),
            command_url: url,
            client: "psql -XAtq app -c",
            list_tables: "SELECT nspname FROM pg_namespace WHERE nspname = 'ids' UNION
                SELECT relname FROM pg_stat_user_tables",
            dump: "pg_dump --format=custom --file app.dump app",
            empty_the_database: "psql -X postgres -c 'DROP DATABASE app WITH (FORCE)' -c 'CREATE DATABASE app'",
        };
        for name in ["psql", "pg_dump", "pg_restore"] {
            let mut tool = Command::new("env");
            tool.arg(format!("PGPASSWORD={}", Postgres::PASSWORD)).arg(program(name));
            tool.args(["-h", "127.0.0.1", "-U", "postgres", "-p", &server.port().to_string()]);
            operator.install(name, &tool);
        }
        operator.with_the_users_table()
    }

    fn of_mysql(server: &MySql) -> Self {
        server.sql("CREATE DATABASE app");
        let url = Server::url(server).replace("/test?", "/app?");
        let operator = Self {
            directory: TempDir::new().unwrap(),
            holder_url: url.clone(),
            command_url: url,
            client: "mysql -NB app -e",
            list_tables: "SHOW TABLES",
            // A dump's transaction IDs are meant for a new replica, and not for the same server.
            dump: "dump() { mysqldump \"$@\" app | sed '/^SET @@GLOBAL.GTID_PURGED/d'; }
                dump > app.sql; dump --no-data > schema.sql; dump --no-create-info > data.sql",
            empty_the_database: "mysql -e 'DROP DATABASE app; CREATE DATABASE app'",
        };
        for name in ["mysql", "mysqldump"] {
            operator.install(name, &server.tool(name));
        }
        operator.with_the_users_table()
    }

    /// Makes `name` run `tool`, whose arguments say how to reach the server.
    fn install(&self, name: &str, tool: &Command) {
        let file = self.directory.path().join(name);
        fs::write(&file, format!("#!/bin/sh\nexec {tool:?} \"$@\"\n")).unwrap();
        fs::set_permissions(file, Permissions::from_mode(0o755)).unwrap();
    }

    fn with_the_users_table(self) -> Self {
        symlink(command_path(), self.directory.path().join("coreflake")).unwrap();
        self.sql(USERS_TABLE);
        self
    }

    #[track_caller]
    fn type_in(&self, line: &str) -> String {
        let directory = self.directory.path();
        let mut shell = Command::new("bash");
        shell.args(["-e", "-o", "pipefail", "-c", line]).current_dir(directory);
        shell.env("PATH", format!("{}:{}", directory.display(), env::var("PATH").unwrap()));
        run(shell.env("COREFLAKE_STORE", &self.command_url))
    }

    fn sql(&self, statements: &str) -> String {
        self.type_in(&format!("{} \"{statements}\"", self.client))
    }
}

/// A holder whose clock starts at the real time, and which renews only when it is told to.
struct Holder {
    ids: Generator,
    clock: ManualClock,
}

impl Holder {
    fn start(url: &str, node: u32, lease_time: Duration) -> Self {
        let clock = ManualClock::new(Timestamp::from(SystemTime::now()));
        let lease = on_node(node, url).existing().time(lease_time);
        Self { ids: Generator::builder().clock(clock.clone()).lease(lease).build().unwrap(), clock }
    }

    fn renew_after(&self, time: Duration) -> Result<(), coreflake::Error> {
        self.clock.advance(time);
        self.ids.renew()
    }
}

/// The lines of the manual's shell samples under `heading`.
fn samples_under(heading: &str) -> Vec<Vec<&'static str>> {
    let (_, rest) = include_str!("../../../../docs/deployment.md").split_once(heading).unwrap();
    let section = rest.split("\n##").next().unwrap();
    let lines = |sample: &'static str| sample.lines().take_while(|line| *line != "```").collect();
    section.split("```sh\n").skip(1).map(lines).collect()
}

/// Dumps the database and empties it. Returns a holder whose lease is current, and one whose lease
/// has run out. Both have tried to renew since.
fn lose_the_database(operator: &Operator) -> [Holder; 2] {
    lease(&operator.holder_url).create_namespace(Layout::TWITTER).unwrap();
    let current = Holder::start(&operator.holder_url, 0, 10 * MINUTE);
    let lapsed = Holder::start(&operator.holder_url, 1, SECOND);
    operator.type_in(operator.dump);
    current.renew_after(2 * MINUTE).unwrap();
    lapsed.renew_after(SECOND / 2).unwrap();
    operator.type_in(operator.empty_the_database);

    let cure = "a running holder does not create it";
    assert_fails(current.renew_after(2 * MINUTE), StoreRefused, cure);
    current.ids.try_next_id().unwrap();
    assert_fails(lapsed.renew_after(2 * SECOND), StoreRefused, cure);
    assert_eq!(lapsed.ids.try_next_id().unwrap_err().kind(), LeaseExpired);
    assert_eq!(operator.sql(operator.list_tables), "");
    [current, lapsed]
}

fn assert_they_recover(operator: &Operator, [current, lapsed]: &[Holder; 2]) {
    current.ids.renew().unwrap();
    current.ids.try_next_id().unwrap();
    assert_eq!(current.ids.lease_status().unwrap().last_error, None);

    assert_fails(lapsed.ids.renew(), NoFreeNode, "is fenced until");
    assert_fails(build(lease(&operator.holder_url).existing()), NoFreeNode, "is fenced until");
    let survey = store_at(&operator.holder_url).unwrap().survey(&"default".parse().unwrap());
    let fence = survey.unwrap().unwrap().fence;
    lapsed.clock.advance(20 * MINUTE);
    // Its old record may be back, and counts as live for a second by the server's clock.
    wait_until("it has its node again", || lapsed.ids.renew().is_ok());
    assert!(Layout::TWITTER.decode(lapsed.ids.try_next_id().unwrap()).time() > fence);
}

/// Each sample starts from a database of its own. The holders try to renew after every command.
fn restore_by(samples: &[Vec<&str>], operator: &Operator) {
    for sample in samples {
        let holders = lose_the_database(operator);
        for line in sample {
            operator.type_in(line);
            holders.iter().for_each(|holder| drop(holder.ids.renew()));
        }
        assert_eq!(operator.sql("SELECT count(*) FROM orders"), "2");
        assert_they_recover(operator, &holders);
        drop(holders);
        operator.type_in(operator.empty_the_database);
        operator.sql(USERS_TABLE);
    }
}

fn follow_the_manual(heading: &str, operator: &Operator) {
    let samples = samples_under(heading);
    assert_eq!(samples.len(), 2, "one for a whole dump, and one for the schema first");
    restore_by(&samples, operator);

    // Without a dump, the error's own advice is the cure.
    let holders = lose_the_database(operator);
    operator.type_in(&advice(holders[0].ids.renew(), "a table of leases is missing")[0]);
    assert_they_recover(operator, &holders);
}

const POSTGRES: &str = "### Restoring a dump of PostgreSQL";
const MYSQL: &str = "### Restoring a dump of MySQL";

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn postgres() {
    follow_the_manual(POSTGRES, &Operator::of_postgres(&Postgres::start(), "", ""));
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn postgres_with_a_schema_of_its_own() {
    follow_the_manual(POSTGRES, &Operator::of_postgres(&Postgres::start(), "", "&schema=ids"));
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn sqlx_postgres() {
    follow_the_manual(POSTGRES, &Operator::of_postgres(&Postgres::start(), "sqlx+", ""));
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn mariadb() {
    follow_the_manual(MYSQL, &Operator::of_mysql(&MySql::start()));
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn mysql() {
    follow_the_manual(MYSQL, &Operator::of_mysql(&MySql::start_version_9(None)));
}

/// Without `--single-transaction`, others can see each of these stages. The keys come last.
#[test]
#[ignore = "needs a server: run .ci/servers"]
fn nothing_is_inserted_before_pg_restore_has_added_the_keys() {
    let server = Postgres::start();
    let operator = Operator::of_postgres(&server, "", "");
    let stages = [
        "pg_restore --exit-on-error --section pre-data --dbname app app.dump",
        "pg_restore --exit-on-error --section data --dbname app app.dump",
        "pg_restore --exit-on-error --section post-data --dbname app app.dump",
        "coreflake fence --existing --lease-time 65",
    ];
    restore_by(&[stages.into()], &operator);

    let _holders = lose_the_database(&operator);
    for stage in &stages[..2] {
        operator.type_in(stage);
        assert_fails(build(lease(&operator.holder_url)), StoreRefused, "has no primary key");
    }
}
