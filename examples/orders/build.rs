//! Has sqlx check the queries against `.sqlx`, even if `DATABASE_URL` is set to run the service.

fn main() {
    println!("cargo::rerun-if-env-changed=SQLX_OFFLINE");
    if std::env::var_os("SQLX_OFFLINE").is_none() {
        println!("cargo::rustc-env=SQLX_OFFLINE=true");
    }
}
