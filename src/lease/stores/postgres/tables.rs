//! The two tables: the SQL that reads and writes them, and the meaning of their rows.
//!
//! A namespace's fence is the mark of a row for node -1.
//!
//! Every `INSERT` names the primary key in its `ON CONFLICT`, and so fails on a table that lacks it.
//! `pg_restore` adds the keys last, and until then two claims could both insert the same node.

use std::ops::RangeInclusive;

use super::statement::{Row, Statement, Value};
use crate::error::Error;
use crate::lease::contract::backend::{
    Change, Header, Liveness, NodeRecord, NodeWrite, Nodes, Stored, Versioned,
};
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::stores::net::{FORMAT, decode};
use crate::timestamp::Timestamp;

pub(crate) const DEFAULT_SCHEMA: &str = "public";
/// The key of the advisory lock that is held while creating the tables. Concurrent runs of
/// `CREATE TABLE IF NOT EXISTS` can fail, so they must take turns.
const CREATION_LOCK: i64 = i64::from_be_bytes(*b"coreflak");
const FENCE_NODE: i64 = -1;
/// An SQL condition: whether a node's row has a live holder, by the server's clock.
const IS_LIVE: &str = "(token IS NOT NULL AND live_until > clock_timestamp())";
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
    /// Whether the server has Supabase's roles `anon` and `authenticated`, and we are neither.
    api_roles: bool,
}

impl Present {
    /// Reads the row of [`Tables::find`].
    pub(super) fn from_row(row: &[String]) -> Self {
        let [schema, namespaces, nodes, api_roles] =
            [0, 1, 2, 3].map(|index| column(row, index) == Some(true));
        Self { schema, namespaces, nodes, api_roles }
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
                (to_regclass($3) IS NOT NULL)::text,
                (to_regrole('anon') IS NOT NULL AND to_regrole('authenticated') IS NOT NULL
                    AND current_user NOT IN ('anon', 'authenticated'))::text",
            [&self.schema, &self.namespaces, &self.nodes].map(text),
        )
    }

    /// Creates only what is missing, because `IF NOT EXISTS` needs the `CREATE` privilege even when
    /// there is nothing to create.
    pub(super) fn create(&self, present: Present) -> Vec<Statement> {
        let definitions = self.definitions(present);
        let lock = format!("SELECT FROM pg_advisory_xact_lock({CREATION_LOCK})");
        let lock = Some(lock).filter(|_| !definitions.is_empty());
        // Supabase opens every new table to the roles of its public API.
        let tables = [(present.namespaces, &self.namespaces), (present.nodes, &self.nodes)];
        let exposed = tables.into_iter().filter(|(is_present, _)| !is_present && present.api_roles);
        let close = exposed.map(|(_, it)| format!("REVOKE ALL ON {it} FROM anon, authenticated"));
        let all = lock.into_iter().chain(definitions).chain(close);
        all.map(|sql| Statement::new(sql, [])).collect()
    }

    /// The statements that create the tables, as a script for a migration tool.
    pub(crate) fn script(&self) -> String {
        let schema = self.schema == format!("\"{DEFAULT_SCHEMA}\"");
        let present = Present { schema, namespaces: false, nodes: false, api_roles: false };
        self.definitions(present).join(";\n") + ";\n"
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

    /// Returns a row if the namespace's row was still `old`, and so was written.
    pub(super) fn write_namespace(
        &self,
        name: &Name,
        new: &Namespace,
        old: Option<&Namespace>,
    ) -> Statement {
        let table = &self.namespaces;
        let sql = match old {
            None => format!(
                "INSERT INTO {table} (name, format, layout, first_node, last_node)
                VALUES ($1, {FORMAT}, $2, $3, $4) ON CONFLICT (name) DO NOTHING RETURNING name"
            ),
            Some(_) => format!(
                "UPDATE {table} SET layout = $2, first_node = $3, last_node = $4
                WHERE (name, format, layout, first_node, last_node) = ($1, {FORMAT}, $5, $6, $7)
                RETURNING name"
            ),
        };
        let columns = |Namespace { layout, nodes }: &Namespace| {
            [text(layout), integer(*nodes.start()), integer(*nodes.end())]
        };
        let values = [new].into_iter().chain(old).flat_map(columns);
        Statement::new(sql, Vec::from_iter([text(name)].into_iter().chain(values)))
    }

    fn namespace(&self, name: &Name, row: &[String]) -> Result<Namespace, Error> {
        let which = format_args!("the row of namespace {name} in {}", self.namespaces);
        decode(which, column(row, 0), || {
            let nodes = column(row, 2)?..=column(row, 3)?;
            (!nodes.is_empty()).then_some(Namespace::new(column(row, 1)?, nodes))
        })
    }

    /// Returns one row for [`Self::decode_header`]: the clock, the fence and the namespace.
    pub(super) fn read_header(&self, name: &Name) -> Statement {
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

    /// Stands in for [`Self::read_header`] if a table is missing.
    pub(super) fn clock() -> Statement {
        Statement::new(format!("SELECT {NOW_MS}"), [])
    }

    pub(super) fn decode_header(&self, name: &Name, row: &[String]) -> Result<Header<()>, Error> {
        let columns_from = |index| row.get(index..).filter(|it| it.iter().any(|it| !it.is_empty()));
        let time = |index| column(row, index).map(Timestamp::from_unix_ms);
        let fence = row.get(1).filter(|format| !format.is_empty()).map(|_| {
            let which = format_args!("the fence of namespace {name} in {}", self.nodes);
            decode(which, column(row, 1), || time(2))
        });
        let namespace = columns_from(3).map(|row| self.namespace(name, row));
        Ok(Header {
            namespace: namespace.transpose()?.map(Versioned::by_value),
            fence: fence.transpose()?.map(Versioned::by_value),
            now: time(0),
        })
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

    /// Returns a row if the node's row was still the old one, and so was written.
    pub(super) fn write_node(&self, write: &NodeWrite<'_, ()>) -> Statement {
        let table = &self.nodes;
        let hold = write.hold;
        let from_now = "clock_timestamp() + $3 * interval '1 millisecond'";
        let keeps_alive = matches!(write.change, Change::Claim | Change::Renewal);
        let sql = match write.old {
            None => format!(
                "INSERT INTO {table} (namespace, node, format, mark_ms, token, holder, live_until)
                VALUES ($1, $2, {FORMAT}, $4, nullif($5, ''), $6, {from_now})
                ON CONFLICT (namespace, node) DO NOTHING RETURNING node::text"
            ),
            Some(_) => format!(
                "UPDATE {table} SET mark_ms = $4, token = nullif($5, ''), holder = $6,
                    live_until = CASE WHEN {keeps_alive} THEN {from_now} ELSE live_until END
                WHERE namespace = $1 AND node = $2
                    AND (format, mark_ms, coalesce(token, ''), holder) = ({FORMAT}, $7, $8, $9)
                RETURNING node::text"
            ),
        };
        let columns = |NodeRecord { mark, token, holder }: &NodeRecord| {
            [integer(mark.unix_ms()), text(token.as_deref().unwrap_or_default()), text(holder)]
        };
        let records = [&write.new].into_iter().chain(write.old.map(|old| &old.record));
        let values =
            [text(&hold.namespace), integer(hold.node), integer(hold.lease_time.as_millis())];
        Statement::new(sql, Vec::from_iter(values.into_iter().chain(records.flat_map(columns))))
    }

    /// Returns the nodes' rows, for [`Self::decode_nodes`].
    pub(super) fn read_nodes(&self, name: &Name, nodes: &RangeInclusive<u32>) -> Statement {
        let sql = format!(
            "SELECT {NOW_MS}, node::text, format::text, mark_ms::text, token, holder, {IS_LIVE}::text
            FROM {} WHERE namespace = $1 AND node BETWEEN $2 AND $3",
            self.nodes
        );
        Statement::new(sql, [text(name), integer(*nodes.start()), integer(*nodes.end())])
    }

    pub(super) fn decode_nodes(&self, name: &Name, rows: &[Row]) -> Nodes<()> {
        let found = |row: &Row| {
            let node: u32 = column(row, 1)?;
            let which =
                format_args!("the row of node {node} of namespace {name} in {}", self.nodes);
            let stored = decode(which, column(row, 2), || {
                let record = NodeRecord {
                    mark: Timestamp::from_unix_ms(column(row, 3)?),
                    token: row.get(4).filter(|token| !token.is_empty()).cloned(),
                    holder: row.get(5)?.clone(),
                };
                Some(Stored::new(record, Liveness::known(column(row, 6)?), ()))
            });
            Some((node, stored.into()))
        };
        let now = rows.first().and_then(|row| column(row, 0)).map(Timestamp::from_unix_ms);
        Nodes { found: rows.iter().filter_map(found).collect(), now }
    }
}

fn column<T: std::str::FromStr>(row: &[String], index: usize) -> Option<T> {
    row.get(index)?.parse().ok()
}

fn text(value: impl ToString) -> Value {
    Value::Text(value.to_string())
}

fn integer(value: impl TryInto<i64>) -> Value {
    Value::Integer(value.try_into().unwrap_or(i64::MAX))
}
