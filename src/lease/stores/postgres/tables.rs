//! The two tables: the SQL that reads and writes them, and the meaning of their rows.
//!
//! A namespace's fence is the mark of a row for node -1. Tables and grants from before there were
//! fences therefore serve as they are, and older releases never read that row.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};
use core::ops::RangeInclusive;
use core::time::Duration;

use super::statement::{Statement, Value};
use crate::error::Error;
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::recovery::Survey;
use crate::lease::contract::store::{Claim, Hold, Record};
use crate::lease::stores::net::{FORMAT, decode};
use crate::timestamp::Timestamp;

pub(crate) const DEFAULT_SCHEMA: &str = "public";
/// The key of the advisory lock that is held while creating the tables. Concurrent runs of
/// `CREATE TABLE IF NOT EXISTS` can fail, so they must take turns.
const CREATION_LOCK: i64 = i64::from_be_bytes(*b"coreflak");
const FENCE_NODE: i64 = -1;
/// An SQL condition: whether the row with the alias `held` has a live holder, by the server's
/// clock.
const IS_LIVE: &str = "(held.token IS NOT NULL AND held.live_until > clock_timestamp())";
const NOW_MS: &str = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint::text";

/// The names of the two tables, qualified with the schema. If the search path chose the schema, two
/// roles could each get their own tables and grant the same nodes.
#[derive(Clone, Debug)]
pub(crate) struct Tables {
    schema: String,
    namespaces: String,
    nodes: String,
}

/// Which of the schema and its tables exist.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Present {
    schema: bool,
    namespaces: bool,
    nodes: bool,
}

impl Present {
    /// Reads the row of [`Tables::find`].
    pub(super) fn from_row(row: &[String]) -> Self {
        let [schema, namespaces, nodes] = [0, 1, 2].map(|index| column(row, index) == Some(true));
        Self { schema, namespaces, nodes }
    }

    /// Creating the nodes' table again would make used nodes look unused.
    pub(super) fn has_lost_marks(self) -> bool {
        self.namespaces && !self.nodes
    }
}

impl Tables {
    pub(crate) fn in_schema(schema: &str) -> Self {
        let schema = format!("\"{}\"", schema.replace('"', "\"\""));
        Self {
            namespaces: format!("{schema}.coreflake_namespaces"),
            nodes: format!("{schema}.coreflake_nodes"),
            schema,
        }
    }

    pub(super) fn nodes(&self) -> &str {
        &self.nodes
    }

    pub(super) fn find(&self) -> Statement {
        Statement::new(
            "SELECT (to_regnamespace($1) IS NOT NULL)::text, (to_regclass($2) IS NOT NULL)::text,
                (to_regclass($3) IS NOT NULL)::text",
            [&self.schema, &self.namespaces, &self.nodes].map(text),
        )
    }

    /// Creates only what is missing, because `IF NOT EXISTS` needs the `CREATE` privilege even when
    /// there is nothing to create.
    pub(super) fn create(&self, present: Present) -> Vec<Statement> {
        let definitions = self.definitions(present);
        let lock = format!("SELECT FROM pg_advisory_xact_lock({CREATION_LOCK})");
        let lock = Some(lock).filter(|_| !definitions.is_empty());
        lock.into_iter().chain(definitions).map(|sql| Statement::new(sql, [])).collect()
    }

    /// The statements that create the tables, as a script for a migration tool.
    pub(crate) fn script(&self) -> String {
        let schema = self.schema == format!("\"{DEFAULT_SCHEMA}\"");
        self.definitions(Present { schema, namespaces: false, nodes: false }).join(";\n") + ";\n"
    }

    fn definitions(&self, present: Present) -> Vec<String> {
        let table = |name: &str, columns: &[&str], comment: &str| {
            vec![
                format!("CREATE TABLE IF NOT EXISTS {name} (\n    {}\n)", columns.join(",\n    ")),
                format!(
                    "COMMENT ON TABLE {name} IS\n    '{comment} Dropping or emptying it can repeat IDs.'"
                ),
            ]
        };
        let schema = vec![format!("CREATE SCHEMA IF NOT EXISTS {}", self.schema)];
        let namespaces = table(
            &self.namespaces,
            &[
                "name text PRIMARY KEY",
                "format integer NOT NULL",
                "layout text NOT NULL",
                "first_node bigint NOT NULL",
                "last_node bigint NOT NULL",
            ],
            "coreflake: the layout and the nodes of each set of IDs.",
        );
        let nodes = table(
            &self.nodes,
            &[
                "namespace text",
                "node bigint",
                "format integer NOT NULL",
                "mark_ms bigint NOT NULL",
                "holder text NOT NULL",
                "token text",
                "live_until timestamptz NOT NULL",
                "PRIMARY KEY (namespace, node)",
            ],
            "coreflake: the time up to which each node is used.",
        );
        let parts =
            [(present.schema, schema), (present.namespaces, namespaces), (present.nodes, nodes)];
        parts.into_iter().filter(|(is_present, _)| !is_present).flat_map(|(_, sql)| sql).collect()
    }

    /// Creates the namespace if it is missing, and returns its row for [`Self::namespace`].
    pub(super) fn open(&self, name: &Name, proposed: &Namespace) -> Vec<Statement> {
        let (table, (first, last)) = (&self.namespaces, proposed.nodes.clone().into_inner());
        let insert = format!(
            "INSERT INTO {table} (name, format, layout, first_node, last_node)
            VALUES ($1, {FORMAT}, $2, $3, $4) ON CONFLICT DO NOTHING"
        );
        let select = format!(
            "SELECT format::text, layout, first_node::text, last_node::text FROM {table} WHERE name = $1"
        );
        vec![
            Statement::new(
                insert,
                [text(name), text(proposed.layout), integer(first), integer(last)],
            ),
            Statement::new(select, [text(name)]),
        ]
    }

    pub(super) fn namespace(&self, name: &Name, row: &[String]) -> Result<Namespace, Error> {
        let which = format_args!("the row of namespace {name} in {}", self.namespaces);
        decode(which, column(row, 0), || {
            let nodes = column(row, 2)?..=column(row, 3)?;
            (!nodes.is_empty()).then_some(Namespace::new(column(row, 1)?, nodes))
        })
    }

    /// Returns one row for [`Self::decode_survey`]: the clock, the fence and the namespace.
    pub(super) fn survey(&self, name: &Name) -> Statement {
        let Self { namespaces, nodes, .. } = self;
        let sql = format!(
            "SELECT {NOW_MS}, fence.format::text, fence.mark_ms::text,
                space.format::text, space.layout, space.first_node::text, space.last_node::text
            FROM (SELECT) AS always
            LEFT JOIN {nodes} AS fence ON fence.namespace = $1 AND fence.node = {FENCE_NODE}
            LEFT JOIN {namespaces} AS space ON space.name = $1"
        );
        Statement::new(sql, [text(name)])
    }

    /// Stands in for [`Self::survey`] if a table is missing.
    pub(super) fn clock() -> Statement {
        Statement::new(format!("SELECT {NOW_MS}"), [])
    }

    pub(super) fn decode_survey(&self, name: &Name, row: &[String]) -> Result<Survey, Error> {
        let columns_from = |index| row.get(index..).filter(|it| it.iter().any(|it| !it.is_empty()));
        let time = |index| column(row, index).map(Timestamp::from_unix_ms);
        let fence = match row.get(1).filter(|format| !format.is_empty()) {
            Some(_) => {
                let which = format_args!("the fence of namespace {name} in {}", self.nodes);
                decode(which, column(row, 1), || time(2))?
            }
            None => Timestamp::UNIX_EPOCH,
        };
        let namespace = columns_from(3).map(|row| self.namespace(name, row)).transpose()?;
        Ok(Survey::new(namespace, fence, time(0)))
    }

    /// Raises the fence of `name`, and of every recorded namespace if `includes_all`.
    pub(super) fn fence(&self, name: &Name, until: Timestamp, includes_all: bool) -> Statement {
        let Self { namespaces, nodes, .. } = self;
        let sql = format!(
            "INSERT INTO {nodes} AS held (namespace, node, format, mark_ms, holder, live_until)
            SELECT name, {FENCE_NODE}, {FORMAT}, $2, 'fence', now()
            FROM (SELECT $1 AS name UNION SELECT name FROM {namespaces} WHERE {includes_all}) AS fenced
            ON CONFLICT (namespace, node) DO UPDATE
            SET mark_ms = greatest(held.mark_ms, excluded.mark_ms) WHERE held.format = {FORMAT}"
        );
        Statement::new(sql, [text(name), integer(until.unix_ms())])
    }

    /// Claims a node, and returns one row with the node and its previous mark. It returns no row if
    /// no node is free, if the namespace is fenced or gone, if it reaches a row that is damaged or
    /// too new, or if the chosen node's holder renewed it in the meantime.
    ///
    /// Concurrent claims queue for a lock on the namespace's row, and the server picks a node for
    /// each in turn, so they do not conflict and need no retries.
    pub(super) fn claim(&self, claim: &Claim) -> Vec<Statement> {
        let (Self { namespaces, nodes, .. }, is_exempt) = (self, claim.is_exempt_from_fence);
        let lock = format!("SELECT FROM {namespaces} WHERE name = $1 FOR UPDATE");
        let take = format!(
            "WITH known AS (
                SELECT node, mark_ms, {IS_LIVE} AS live, format = {FORMAT} AND mark_ms >= 0 AS sound
                FROM {nodes} AS held WHERE namespace = $1 AND node BETWEEN $2 AND $3
            ), fresh AS (
                SELECT $2 AS node UNION SELECT node + 1 FROM known WHERE node < $3
                EXCEPT SELECT node FROM known
            ), lowest AS (
                SELECT node, mark_ms, sound FROM known
                WHERE NOT live AND (mark_ms < $4 OR NOT sound)
                UNION ALL SELECT node, 0, true FROM fresh
                ORDER BY node LIMIT 1
            ), fence AS (
                SELECT mark_ms FROM {nodes}
                WHERE namespace = $1 AND node = {FENCE_NODE} AND NOT {is_exempt}
            )
            INSERT INTO {nodes} AS held (namespace, node, format, mark_ms, holder, token, live_until)
            SELECT $1, node, {FORMAT}, $5, $6, $7, {} FROM lowest
            WHERE sound AND NOT EXISTS (SELECT FROM fence WHERE mark_ms >= $4)
                AND EXISTS (SELECT FROM {namespaces} WHERE name = $1)
            ON CONFLICT (namespace, node) DO UPDATE
            SET mark_ms = excluded.mark_ms, holder = excluded.holder, token = excluded.token,
                live_until = excluded.live_until
            WHERE held.format = {FORMAT} AND held.mark_ms = (SELECT mark_ms FROM lowest)
                AND NOT {IS_LIVE}
            RETURNING node::text,
                greatest((SELECT mark_ms FROM lowest), (SELECT mark_ms FROM fence))::text",
            from_now("$8")
        );
        let values = [
            text(&claim.namespace),
            integer(*claim.candidates.start()),
            integer(*claim.candidates.end()),
            integer(claim.now.unix_ms()),
            integer(claim.mark.unix_ms()),
            text(&claim.holder),
            text(claim.token),
            milliseconds(claim.lease_time),
        ];
        vec![Statement::new(lock, [text(&claim.namespace)]), Statement::new(take, values)]
    }

    pub(super) fn extend(&self, hold: &Hold, mark: Timestamp) -> Statement {
        let changes = format!("mark_ms = greatest(mark_ms, $4), live_until = {}", from_now("$5"));
        let mut statement = self.update(hold, mark, &changes);
        statement.values.push(milliseconds(hold.lease_time));
        statement
    }

    pub(super) fn release(&self, hold: &Hold, mark: Timestamp) -> Statement {
        self.update(hold, mark, "mark_ms = $4, token = NULL")
    }

    /// Applies `changes` and returns one row, if the record is valid and the token matches.
    fn update(&self, hold: &Hold, mark: Timestamp, changes: &str) -> Statement {
        let sql = format!(
            "UPDATE {} SET {changes}
            WHERE namespace = $1 AND node = $2 AND token = $3 AND format = {FORMAT} AND mark_ms >= 0
            RETURNING node::text",
            self.nodes
        );
        let Hold { namespace, node, token, .. } = hold;
        Statement::new(sql, [text(namespace), integer(*node), text(token), integer(mark.unix_ms())])
    }

    /// Returns the nodes' rows, for [`Self::record`] to decode.
    pub(super) fn list(&self, name: &Name, nodes: &RangeInclusive<u32>) -> Statement {
        let sql = format!(
            "SELECT node::text, format::text, mark_ms::text, holder, {IS_LIVE}::text FROM {} AS held
            WHERE namespace = $1 AND node BETWEEN $2 AND $3 ORDER BY held.node",
            self.nodes
        );
        Statement::new(sql, [text(name), integer(*nodes.start()), integer(*nodes.end())])
    }

    pub(super) fn record(&self, name: &Name, row: &[String]) -> Result<Record, Error> {
        let node = row.first().map_or("", String::as_str);
        let which = format_args!("the row of node {node} of namespace {name} in {}", self.nodes);
        decode(which, column(row, 1), || {
            let mark = Timestamp::from_unix_ms(column(row, 2)?);
            Some(Record::new(column(row, 0)?, mark, row.get(3)?, row.get(4)? == "true"))
        })
    }
}

pub(super) fn column<T: core::str::FromStr>(row: &[String], index: usize) -> Option<T> {
    row.get(index)?.parse().ok()
}

fn text(value: impl ToString) -> Value {
    Value::Text(value.to_string())
}

fn integer(value: impl TryInto<i64>) -> Value {
    Value::Integer(value.try_into().unwrap_or(i64::MAX))
}

fn milliseconds(time: Duration) -> Value {
    integer(time.as_millis())
}

fn from_now(milliseconds: &str) -> String {
    format!("clock_timestamp() + {milliseconds} * interval '1 millisecond'")
}
