//! What each new connection checks about its server, before a lease relies on it.

use super::statement::{Row, Statement, Value};
use super::tables::DEFAULT_SCHEMA;
use crate::error::Error;
use crate::lease::stores::net::durability::Durability;
use crate::lease::stores::net::{Call, refused};

/// Neon turns `fsync` off because it keeps its log on other servers.
const SERVER: &str = "SELECT
    (NOT pg_is_in_recovery() AND current_setting('transaction_read_only') = 'off')::text,
    extract(epoch FROM pg_postmaster_start_time())::text || ' ' || current_database()::text,
    (current_setting('fsync') = 'on' OR current_setting('neon.timeline_id', true) IS NOT NULL)::text,
    (current_setting('synchronous_standby_names') <> '')::text,
    pg_has_role('pg_read_all_stats', 'USAGE')::text,
    quote_ident(current_user)";

/// Our tables in each schema that the user can reach, with those of the schema `$1` first and then
/// those of `$2`. `anon` and `authenticated` are the roles of Supabase's public API.
const TABLES: &str = "SELECT
    (nspname = $1::name)::text, nspname::text, format('%I.%I', nspname, relname),
    (relpersistence = 'p')::text,
    (SELECT string_agg(DISTINCT grantee::regrole::text, ', ') FROM aclexplode(relacl)
        WHERE grantee::regrole::text IN ('anon', 'authenticated')
            AND grantee::regrole::text <> current_user AND NOT relrowsecurity)
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relname IN ('coreflake_namespaces', 'coreflake_nodes') AND relkind IN ('r', 'p')
        AND has_schema_privilege(relnamespace, 'USAGE')
    ORDER BY nspname = $1::name DESC, nspname = $2::name DESC, 3 LIMIT 4";

/// The schema of a store's tables, and how it was chosen.
///
/// sqlx drops a URL's `schema` parameter, so one URL can lead `PostgresStore` to that schema and
/// `SqlxStore` to the default one. Each would then grant the same nodes.
#[derive(Clone, Debug)]
#[allow(dead_code, reason = "a build may have only one of the two stores")]
pub(crate) enum Schema {
    /// No other reading of the settings is possible.
    Certain(String),
    /// A URL's parameter named it.
    FromUrl(String),
    /// It is the default, but sqlx may have dropped a parameter that names another.
    Assumed,
}

impl Schema {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Certain(name) | Self::FromUrl(name) => name,
            Self::Assumed => DEFAULT_SCHEMA,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Inspection {
    pub(crate) schema: Schema,
    pub(crate) durability: Durability,
    pub(crate) call: Call,
}

#[derive(Default)]
#[allow(dead_code, reason = "each of the two stores reads only some")]
pub(crate) struct Findings {
    /// Tells this server from its clones. It is `None` if the server accepts no writes.
    pub(crate) identity: Option<String>,
    pub(crate) has_synchronous_standbys: bool,
    pub(crate) may_see_standbys: bool,
    /// The user's name, quoted for SQL.
    pub(crate) user: String,
}

struct Table<'a> {
    is_ours: bool,
    schema: &'a str,
    name: &'a str,
    is_logged: bool,
    public_roles: &'a str,
}

impl Inspection {
    pub(crate) fn statements(&self) -> [Statement; 2] {
        let schemas = [self.schema.name(), DEFAULT_SCHEMA].map(|name| Value::Text(name.into()));
        [Statement::new(SERVER, []), Statement::new(TABLES, schemas)]
    }

    /// Reads the rows of [`Self::statements`], and refuses a server on which IDs could repeat.
    pub(crate) fn judge(&self, rows: &[Row]) -> Result<Findings, Error> {
        let Some(([is_writable, identity, syncs, has_standbys, may_see, user], tables)) =
            rows.split_first().and_then(|(server, tables)| Some((columns(server)?, tables)))
        else {
            return Err(refused("it does not answer as PostgreSQL does"));
        };
        if is_writable != "true" {
            return Ok(Findings::default());
        }
        if syncs != "true" {
            self.durability.object(
                "fsync is off, so a power cut could lose a mark and repeat IDs: start the server with -c fsync=on, as Testcontainers does after with_fsync_enabled, or set fsync = on in its configuration and reload that",
            )?;
        }
        let (ours, others): (Vec<_>, Vec<_>) =
            tables.iter().filter_map(Table::from_row).partition(|table| table.is_ours);
        ours.iter().try_for_each(|table| self.check_table(table))?;
        if let Some(other) = others.first() {
            self.check_schema(!ours.is_empty(), other.schema)?;
        }
        Ok(Findings {
            identity: Some(identity.clone()),
            has_synchronous_standbys: has_standbys == "true",
            may_see_standbys: may_see == "true",
            user: user.clone(),
        })
    }

    fn check_table(&self, table: &Table) -> Result<(), Error> {
        let Table { name, public_roles, .. } = table;
        if !table.is_logged {
            self.durability.object(format_args!(
                "the table {name} is unlogged, so a crash would empty it and repeat IDs: run `ALTER TABLE {name} SET LOGGED`"
            ))?;
        }
        if self.call == Call::Claim && !public_roles.is_empty() {
            return Err(refused(format_args!(
                "the table {name} is open to anyone who has the project's public API key: run `REVOKE ALL ON {name} FROM {public_roles}`"
            )));
        }
        Ok(())
    }

    /// Refuses to go on if the same URL may have led another program to the tables in `other`.
    fn check_schema(&self, has_tables: bool, other: &str) -> Result<(), Error> {
        match &self.schema {
            Schema::Assumed if !has_tables || self.call == Call::Claim => {
                Err(refused(format_args!(
                    "the schema {other} has coreflake's tables, and sqlx ignores a URL's schema parameter: call SqlxStore::schema with {other:?} to share them, or with {DEFAULT_SCHEMA:?} for a separate store"
                )))
            }
            Schema::FromUrl(name) if !has_tables && other == DEFAULT_SCHEMA => {
                Err(refused(format_args!(
                    "the URL names the schema {name}, but coreflake's tables are in {other}, where SqlxStore looks whatever the URL says: leave schema out to share them. For a separate store, first create its tables with the SQL of create_tables_sql"
                )))
            }
            _ => Ok(()),
        }
    }
}

impl<'a> Table<'a> {
    fn from_row(row: &'a Row) -> Option<Self> {
        let [is_ours, schema, name, is_logged, public_roles] = columns(row)?;
        let is_ours = is_ours == "true";
        let is_logged = is_logged == "true";
        Some(Self { is_ours, schema, name, is_logged, public_roles })
    }
}

fn columns<const N: usize>(row: &[String]) -> Option<&[String; N]> {
    row.try_into().ok()
}
