//! An order service. Any number of copies can share one database. Each leases its node from that
//! database, so none has to be configured with one.

mod api;
mod orders;

use std::env;
use std::process::ExitCode;
use std::time::Duration;

use coreflake::Generator;
use coreflake::lease::{Lease, PostgresStore};
use sqlx::postgres::PgPoolOptions;
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;

type Failure = Box<dyn std::error::Error>;

const DATABASE_WAIT: Duration = Duration::from_secs(10);
/// How long open requests get to finish at shutdown. Keep this shorter than the time that your
/// orchestrator allows between SIGTERM and SIGKILL, so that the node is still released.
const DRAIN_WAIT: Duration = Duration::from_secs(20);

#[tokio::main]
async fn main() -> ExitCode {
    match run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("orders: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run() -> Result<(), Failure> {
    let url = env::var("DATABASE_URL").map_err(|error| format!("DATABASE_URL: {error}"))?;
    let address = env::var("LISTEN").unwrap_or_else(|_| "127.0.0.1:3000".into());
    let lease = Lease::new(PostgresStore::new(&url)?).namespace("orders");

    // Claiming and releasing a node block on the database, so they run on the blocking thread pool.
    let ids = spawn_blocking(|| Generator::builder().lease(lease).build()).await??;
    let served = serve(&url, &address, ids.clone()).await;
    let released = spawn_blocking(move || ids.release()).await?;
    served?;
    Ok(released?)
}

/// Serves until a signal comes, and then finishes the requests that are under way.
async fn serve(url: &str, address: &str, ids: Generator) -> Result<(), Failure> {
    let stop_requested = stop_signal()?;
    let db = PgPoolOptions::new().acquire_timeout(DATABASE_WAIT).connect(url).await?;
    orders::create_table(&db).await?;
    let listener =
        TcpListener::bind(address).await.map_err(|error| format!("LISTEN={address}: {error}"))?;
    println!("listening on {} as node {}", listener.local_addr()?, ids.node());

    let (start_draining, draining) = oneshot::channel();
    let server = axum::serve(listener, api::router(ids, db)).with_graceful_shutdown(async {
        let _ = draining.await;
    });
    let server = tokio::spawn(server.into_future());
    stop_requested.await;
    let _ = start_draining.send(());
    match tokio::time::timeout(DRAIN_WAIT, server).await {
        Ok(finished) => Ok(finished??),
        Err(_) => Err(format!("requests were still open after {DRAIN_WAIT:?}").into()),
    }
}

/// Returns a future that completes on SIGTERM or SIGINT. The handlers are installed by this call,
/// not at the first poll, so that a signal during start-up is not lost.
#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
