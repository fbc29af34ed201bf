//! The two tables: the SQL that reads and writes them, and the meaning of their rows.

use alloc::format;
use alloc::string::{String, ToString};
use core::ops::RangeInclusive;
use core::time::Duration;

use postgres_protocol::escape::{escape_identifier, escape_literal};

use super::session::Row;
use crate::error::Error;
use crate::lease::contract::namespace::{Name, Namespace};
use crate::lease::contract::store::{Claim, Hold, Record};
use crate::lease::stores::network::{FORMAT, decode};
use crate::timestamp::Timestamp;

/// The key of the advisory lock that is held while creating the tables. Concurrent runs of
/// `CREATE TABLE IF NOT EXISTS` can fail, so they must take turns.
const CREATION_LOCK: i64 = i64::from_be_bytes(*b"coreflak");
/// An SQL condition: whether the row with the alias `held` has a live holder, by the server's
/// clock.
const IS_LIVE: &str = "(held.token IS NOT NULL AND held.live_until > clock_timestamp())";

/// The names of the two tables, qualified with the schema. If the search path chose the schema, two
/// roles could each get their own tables and grant the same nodes.
#[derive(Debug)]
pub(super) struct Tables {
    namespaces: String,
    nodes: String,
}

impl Tables {
    pub(super) fn in_schema(schema: &str) -> Self {
        let schema = escape_identifier(schema);
        Self {
            namespaces: format!("{schema}.coreflake_namespaces"),
            nodes: format!("{schema}.coreflake_nodes"),
        }
    }

    /// SQL that returns one row if the tables exist.
    pub(super) fn find(&self) -> String {
        format!("SELECT 1 WHERE to_regclass({}) IS NOT NULL", escape_literal(&self.namespaces))
    }

    pub(super) fn create(&self) -> String {
        let Self { namespaces, nodes } = self;
        format!(
            "SELECT pg_advisory_xact_lock({CREATION_LOCK});
            CREATE TABLE IF NOT EXISTS {namespaces} (
                name text PRIMARY KEY,
                format integer NOT NULL,
                layout text NOT NULL,
                first_node bigint NOT NULL,
                last_node bigint NOT NULL
            );
            CREATE TABLE IF NOT EXISTS {nodes} (
                namespace text,
                node bigint,
                format integer NOT NULL,
                mark_ms bigint NOT NULL,
                holder text NOT NULL,
                token text,
                live_until timestamptz NOT NULL,
                PRIMARY KEY (namespace, node)
            )"
        )
    }

    /// SQL that creates the namespace if it is missing, and returns its row for
    /// [`Self::namespace`].
    pub(super) fn open(&self, name: &Name, proposed: &Namespace) -> String {
        let (table, layout) = (&self.namespaces, escape_literal(&proposed.layout.to_string()));
        let (first, last) = (proposed.nodes.start(), proposed.nodes.end());
        format!(
            "INSERT INTO {table} (name, format, layout, first_node, last_node)
            VALUES ('{name}', {FORMAT}, {layout}, {first}, {last}) ON CONFLICT DO NOTHING;
            SELECT format, layout, first_node, last_node FROM {table} WHERE name = '{name}'"
        )
    }

    pub(super) fn namespace(&self, name: &Name, row: &[String]) -> Result<Namespace, Error> {
        let which = format_args!("the row of namespace {name} in {}", self.namespaces);
        decode(which, column(row, 0), || {
            let nodes = column(row, 2)?..=column(row, 3)?;
            (!nodes.is_empty()).then_some(Namespace::new(column(row, 1)?, nodes))
        })
    }

    /// SQL that claims a node, and returns one row with the node and its previous mark. It returns
    /// no row if no node is free, if it reaches a row that is damaged or too new, or if the chosen
    /// node's holder renewed it in the meantime.
    ///
    /// Concurrent claims queue for a lock on the namespace's row, and the server picks a node for
    /// each in turn, so they do not conflict and need no retries.
    pub(super) fn claim(&self, claim: &Claim) -> String {
        let Self { namespaces, nodes } = self;
        let Claim { namespace, token, .. } = claim;
        let (first, last) = (claim.candidates.start(), claim.candidates.end());
        let (now, mark) = (claim.now.unix_ms(), claim.mark.unix_ms());
        let (holder, live_until) = (escape_literal(&claim.holder), from_now(claim.lease_time));
        format!(
            "SELECT FROM {namespaces} WHERE name = '{namespace}' FOR UPDATE;
            WITH known AS (
                SELECT node, mark_ms, {IS_LIVE} AS live, format = {FORMAT} AND mark_ms >= 0 AS sound
                FROM {nodes} AS held
                WHERE namespace = '{namespace}' AND node BETWEEN {first} AND {last}
            ), fresh AS (
                SELECT {first} AS node UNION SELECT node + 1 FROM known WHERE node < {last}
                EXCEPT SELECT node FROM known
            ), lowest AS (
                SELECT node, mark_ms, sound FROM known
                WHERE NOT live AND (mark_ms < {now} OR NOT sound)
                UNION ALL SELECT node, 0, true FROM fresh
                ORDER BY node LIMIT 1
            )
            INSERT INTO {nodes} AS held (namespace, node, format, mark_ms, holder, token, live_until)
            SELECT '{namespace}', node, {FORMAT}, {mark}, {holder}, '{token}', {live_until}
            FROM lowest WHERE sound
            ON CONFLICT (namespace, node) DO UPDATE
            SET mark_ms = excluded.mark_ms, holder = excluded.holder, token = excluded.token,
                live_until = excluded.live_until
            WHERE held.format = {FORMAT} AND held.mark_ms = (SELECT mark_ms FROM lowest)
                AND NOT {IS_LIVE}
            RETURNING node, (SELECT mark_ms FROM lowest)"
        )
    }

    pub(super) fn extend(&self, hold: &Hold, mark: Timestamp) -> String {
        let (mark, until) = (mark.unix_ms(), from_now(hold.lease_time));
        self.update(hold, &format!("mark_ms = greatest(mark_ms, {mark}), live_until = {until}"))
    }

    pub(super) fn release(&self, hold: &Hold, mark: Timestamp) -> String {
        self.update(hold, &format!("mark_ms = {}, token = NULL", mark.unix_ms()))
    }

    /// SQL that applies `changes` and returns one row, if the record is valid and the token
    /// matches.
    fn update(&self, hold: &Hold, changes: &str) -> String {
        let (table, Hold { namespace, node, token, .. }) = (&self.nodes, hold);
        format!(
            "UPDATE {table} SET {changes}
            WHERE namespace = '{namespace}' AND node = {node} AND token = '{token}'
                AND format = {FORMAT} AND mark_ms >= 0
            RETURNING node"
        )
    }

    /// SQL that returns the nodes' rows, for [`Self::record`] to decode.
    pub(super) fn list(&self, name: &Name, nodes: &RangeInclusive<u32>) -> String {
        let (table, first, last) = (&self.nodes, nodes.start(), nodes.end());
        format!(
            "SELECT node, format, mark_ms, holder, {IS_LIVE} FROM {table} AS held
            WHERE namespace = '{name}' AND node BETWEEN {first} AND {last} ORDER BY node"
        )
    }

    pub(super) fn record(&self, name: &Name, row: &Row) -> Result<Record, Error> {
        let node = row.first().map_or("", String::as_str);
        let which = format_args!("the row of node {node} of namespace {name} in {}", self.nodes);
        decode(which, column(row, 1), || {
            let mark = Timestamp::from_unix_ms(column(row, 2)?);
            Some(Record::new(column(row, 0)?, mark, row.get(3)?, row.get(4)? == "t"))
        })
    }
}

pub(super) fn column<T: core::str::FromStr>(row: &[String], index: usize) -> Option<T> {
    row.get(index)?.parse().ok()
}

fn from_now(time: Duration) -> String {
    format!("clock_timestamp() + {} * interval '1 millisecond'", time.as_millis())
}
