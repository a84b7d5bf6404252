//! The ledger: one SQLite file of rows that are only ever added, each chained to the one before.
//! Runs, freezes and liftings share the chain, so no edit of any of them goes unseen.

mod freeze;

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, TransactionBehavior, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use stallproof_support::{Error, IoContext, Result, digest, files, refuse};

pub use self::freeze::Freeze;
use crate::triage::gate::GateRun;

const VERSION: u32 = 1;
/// "STPF", which tells a ledger from any other SQLite file.
const APPLICATION_ID: u32 = 0x5354_5046;
const SCHEMA: &str = "
    CREATE TABLE rows (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        design TEXT NOT NULL,
        key TEXT UNIQUE,
        body TEXT NOT NULL,
        hash TEXT NOT NULL
    );
    CREATE INDEX rows_by_design ON rows (kind, design, id);
    CREATE TRIGGER rows_are_not_edited BEFORE UPDATE ON rows BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
    CREATE TRIGGER rows_are_not_deleted BEFORE DELETE ON rows BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;";
/// Each row comes with the hash of the one before, so that it can be checked on its own.
const SELECT: &str = "SELECT id, kind, design, key, body, hash,
    coalesce((SELECT hash FROM rows AS earlier WHERE earlier.id = rows.id - 1), '') FROM rows";
const RUN: &str = "run";

pub struct Ledger {
    path: PathBuf,
    connection: Connection,
}

struct Row {
    id: i64,
    body: String,
    is_intact: bool,
}

impl Ledger {
    /// Where a project's ledger is by default: outside the checkout, which CI may wipe.
    pub fn default_path(project: &str) -> Result<PathBuf> {
        let directories = directories::ProjectDirs::from("", "", "stallproof");
        let directories = directories
            .ok_or(Error::Machine("no home directory for the ledger: pass --ledger PATH".into()))?;
        Ok(directories.data_dir().join(format!("ledger-{}.sqlite", &digest(project)[..16])))
    }

    /// Opens a ledger, or starts one if there is no such file.
    pub fn open(path: &Path) -> Result<Self> {
        let directory = path.parent().unwrap_or(path);
        std::fs::create_dir_all(directory).cannot("create the ledger's folder", directory)?;
        let mut ledger = Self {
            path: path.to_owned(),
            connection: Connection::open(path).map_err(explain(path))?,
        };
        let (application, version) = ledger.identify().map_err(explain(path))?;
        if application != APPLICATION_ID {
            refuse!(
                "{} is a SQLite file but no stallproof ledger; give --ledger another path",
                path.display()
            );
        }
        files::check_version(path, Some(version.into()), VERSION)?;
        // A damaged file must stop the gate before it spends an hour on a run that it cannot record.
        ledger.each("ORDER BY id DESC LIMIT 1", [], |_| Ok(()))?;
        Ok(ledger)
    }

    fn identify(&mut self) -> rusqlite::Result<(u32, u32)> {
        const IDENTITY: &str = "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
        let read = |connection: &Connection| {
            connection.query_row(IDENTITY, [], |row| <(u32, u32, u32)>::try_from(row))
        };
        // The default journal is kept, since a write-ahead log is unsafe on a network file system.
        self.connection.busy_timeout(Duration::from_secs(120))?;
        if read(&self.connection)? == (0, 0, 0) {
            let transaction =
                self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if read(&transaction)? == (0, 0, 0) {
                transaction.execute_batch(&format!("{SCHEMA} PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};"))?;
            }
            transaction.commit()?;
        }
        read(&self.connection).map(|(application, version, _)| (application, version))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Applies the open freezes to an outcome, and adds it. It has a row once this returns.
    pub fn record(&mut self, outcome: &mut GateRun) -> Result<()> {
        outcome.frozen = self.covers(outcome)?;
        let key = outcome
            .night
            .as_ref()
            .map(|night| night_key(night, &outcome.design, outcome.record.seed));
        outcome.row = Some(self.append(RUN, &outcome.design, key.as_deref(), outcome)?);
        Ok(())
    }

    /// The run that a night has already recorded, if it has.
    pub fn recorded(&self, night: &str, design: &str, seed: u64) -> Result<Option<GateRun>> {
        Ok(self.runs("WHERE key = ?", [night_key(night, design, seed)])?.pop())
    }

    pub fn run(&self, id: i64) -> Result<Option<GateRun>> {
        Ok(self.runs("WHERE kind = ? AND id = ?", params![RUN, id])?.pop())
    }

    /// A design's last runs, newest first.
    pub fn latest(&self, design: &str, limit: u32) -> Result<Vec<GateRun>> {
        self.runs(
            "WHERE kind = ? AND design = ? ORDER BY id DESC LIMIT ?",
            params![RUN, design, limit],
        )
    }

    pub fn designs(&self) -> Result<Vec<String>> {
        let query = || {
            self.connection
                .prepare("SELECT DISTINCT design FROM rows WHERE kind = ? ORDER BY design")?
                .query_map([RUN], |row| row.get(0))?
                .collect::<Result<_, _>>()
        };
        query().map_err(explain(&self.path))
    }

    /// Every run of the designs that `wanted` accepts, oldest first, one at a time.
    pub fn each_run(
        &self,
        wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(GateRun) -> Result<()>,
    ) -> Result<()> {
        // A page at a time, so that a slow reader never keeps writers waiting.
        let mut after = 0;
        while let page @ [.., last] =
            &self.runs("WHERE +kind = ? AND id > ? ORDER BY id LIMIT 256", params![RUN, after])?[..]
        {
            after = last.row.unwrap_or(i64::MAX);
            page.iter().filter(|run| wanted(&run.design)).cloned().try_for_each(&mut visit)?;
        }
        Ok(())
    }

    /// The number of rows, or else what is wrong with them.
    pub fn verify(&self) -> Result<Result<i64, String>> {
        let one = |query| {
            self.connection
                .query_row(query, [], |row| row.get::<_, String>(0))
                .map_err(explain(&self.path))
        };
        let _one_view = self.connection.unchecked_transaction().map_err(explain(&self.path))?;
        let integrity = one("PRAGMA integrity_check(1)")?;
        if integrity != "ok" {
            return Ok(Err(format!("SQLite finds it damaged: {integrity}")));
        }
        let (mut count, mut fault) = (0, None);
        self.each("ORDER BY id", [], |row| {
            count += 1;
            if fault.is_none() && (row.id != count || !row.is_intact) {
                fault = Some(format!(
                    "row {count} was {}",
                    if row.id == count { "edited" } else { "deleted" }
                ));
            }
            Ok(())
        })?;
        // SQLite remembers the highest id that it gave out, which shows a missing tail.
        if fault.is_none()
            && one("SELECT cast(coalesce(max(seq), 0) AS TEXT) FROM sqlite_sequence")?
                != count.to_string()
        {
            fault = Some(format!("row {} was deleted", count + 1));
        }
        Ok(fault.map_or(Ok(count), Err))
    }

    fn append(
        &mut self,
        kind: &str,
        design: &str,
        key: Option<&str>,
        body: &impl Serialize,
    ) -> Result<i64> {
        let body = serde_json::to_string(body).cannot("write to", &self.path)?;
        let mut append = || {
            // The write lock comes first, so that two writers cannot chain to the same row.
            let transaction =
                self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let last = "SELECT hash FROM rows WHERE id = (SELECT seq FROM sqlite_sequence WHERE name = 'rows')";
            let previous: Option<String> =
                transaction.query_row(last, [], |row| row.get(0)).optional()?;
            let hash = chain(&previous.unwrap_or_default(), kind, design, key, &body);
            transaction.execute(
                "INSERT INTO rows (kind, design, key, body, hash) VALUES (?, ?, ?, ?, ?)",
                params![kind, design, key, body, hash],
            )?;
            let id = transaction.last_insert_rowid();
            transaction.commit().map(|()| id)
        };
        append().map_err(explain(&self.path))
    }

    fn runs(&self, clause: &str, parameters: impl Params) -> Result<Vec<GateRun>> {
        let runs = self.bodies::<GateRun>(clause, parameters)?;
        Ok(runs.into_iter().map(|(id, run)| GateRun { row: Some(id), ..run }).collect())
    }

    /// Nothing is believed of a row that has been edited.
    fn bodies<T: DeserializeOwned>(
        &self,
        clause: &str,
        parameters: impl Params,
    ) -> Result<Vec<(i64, T)>> {
        let mut bodies = Vec::new();
        self.each(clause, parameters, |row| match serde_json::from_str(&row.body) {
            Ok(body) if row.is_intact => {
                bodies.push((row.id, body));
                Ok(())
            }
            _ => refuse!("row {} of the ledger {} was edited or damaged; see `stallproof ledger --verify`, and restore the file", row.id, self.path.display()),
        })?;
        Ok(bodies)
    }

    fn each(
        &self,
        clause: &str,
        parameters: impl Params,
        mut visit: impl FnMut(Row) -> Result<()>,
    ) -> Result<()> {
        let read = |row: &rusqlite::Row| {
            // An edit may have changed a column's type too, and is then still an edit.
            let text = |column| row.get::<_, String>(column).unwrap_or_default();
            let (key, body) = (row.get::<_, String>(3).ok(), text(4));
            let is_intact = text(5) == chain(&text(6), &text(1), &text(2), key.as_deref(), &body);
            Ok(Row { id: row.get(0)?, body, is_intact })
        };
        let mut statement =
            self.connection.prepare(&format!("{SELECT} {clause}")).map_err(explain(&self.path))?;
        let mut rows = statement.query_map(parameters, read).map_err(explain(&self.path))?;
        rows.try_for_each(|row| visit(row.map_err(explain(&self.path))?))
    }
}

fn night_key(night: &str, design: &str, seed: u64) -> String {
    format!("{night} {seed} {design}")
}

fn chain(previous: &str, kind: &str, design: &str, key: Option<&str>, body: &str) -> String {
    digest([previous, kind, design, key.unwrap_or(""), body].join("\0"))
}

fn explain(path: &Path) -> impl Fn(rusqlite::Error) -> Error {
    move |error| match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt | ErrorCode::Unknown) | None => {
            Error::Input(format!(
                "the ledger {} is corrupt: {error}. It is left as it is; restore it, or give --ledger another path",
                path.display()
            ))
        }
        Some(_) => Error::Machine(format!("cannot use the ledger {}: {error}", path.display())),
    }
}
