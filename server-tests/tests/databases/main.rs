//! IDs in the columns and documents of real databases, through their usual drivers.

#![cfg(unix)]

mod mongodb;
mod postgres;
mod samples;
mod sqlx;
mod uuids;
