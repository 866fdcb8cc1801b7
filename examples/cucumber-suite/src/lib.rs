//! The code under test: the books of a library's branches, in SQLite.

use std::path::Path;

use rusqlite::{Connection, Result};

/// The books of all branches.
#[derive(Debug)]
pub struct Catalogue(Connection);

impl Catalogue {
    /// Opens the database, which is made if need be.
    pub fn open(path: &Path) -> Result<Self> {
        let database = Connection::open(path)?;
        database.execute_batch(
            "PRAGMA synchronous = OFF;
             CREATE TABLE IF NOT EXISTS branch (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT);
             CREATE TABLE IF NOT EXISTS book (branch INTEGER REFERENCES branch ON DELETE CASCADE, title TEXT, reader TEXT);
             PRAGMA foreign_keys = ON;",
        )?;
        Ok(Self(database))
    }

    /// Adds a branch, and gives its id.
    pub fn open_branch(&self, name: &str) -> Result<i64> {
        self.0.query_row("INSERT INTO branch (name) VALUES (?) RETURNING id", [name], |row| row.get(0))
    }

    /// Removes a branch and its books.
    pub fn close_branch(&self, branch: i64) -> Result<()> {
        self.0.execute("DELETE FROM branch WHERE id = ?", [branch]).map(drop)
    }

    /// How many branches there are.
    pub fn branches(&self) -> Result<u32> {
        self.0.query_row("SELECT count(*) FROM branch", [], |row| row.get(0))
    }

    /// Puts one copy on the shelf.
    pub fn add(&self, branch: i64, title: &str) -> Result<()> {
        self.0.execute("INSERT INTO book VALUES (?, ?, NULL)", (branch, title)).map(drop)
    }

    /// Lends one copy, and tells whether there was one.
    pub fn lend(&self, branch: i64, title: &str, reader: &str) -> Result<bool> {
        let lend = "UPDATE book SET reader = ?3
                    WHERE rowid = (SELECT min(rowid) FROM book WHERE branch = ?1 AND title = ?2 AND reader IS NULL)";
        Ok(self.0.execute(lend, (branch, title, reader))? == 1)
    }

    /// How many copies are not lent.
    pub fn on_shelf(&self, branch: i64, title: &str) -> Result<u32> {
        let count = "SELECT count(*) FROM book WHERE branch = ? AND title = ? AND reader IS NULL";
        self.0.query_row(count, (branch, title), |row| row.get(0))
    }
}
