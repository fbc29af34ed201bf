//! IDs in the columns and documents of real databases, through their usual drivers.

#![cfg(unix)]

mod diesel;
mod merge;
mod mongodb;
mod postgres;
mod samples;
mod sea_orm;
mod sonyflake;
mod sqlx;
mod uuids;
