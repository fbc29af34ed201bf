//! An order service. Any number of copies can share one database. Each leases its node from that
//! database, so none has to be configured with one.

use std::env;
use std::process::ExitCode;
use std::time::Duration;

use axum::Router;
use coreflake::lease::{Lease, SqlxStore};
use coreflake::public_id::Keys;
use coreflake::{Generator, Layout};
use metrics_exporter_prometheus::PrometheusBuilder;
use orders::{App, api, operations};
use sqlx::postgres::PgPoolOptions;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

type Failure = Box<dyn std::error::Error>;

const DATABASE_WAIT: Duration = Duration::from_secs(4);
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
    let db = PgPoolOptions::new().acquire_timeout(DATABASE_WAIT).connect_lazy(&url)?;
    // With `existing`, a database that has lost its leases causes an error and not repeated IDs.
    let lease = Lease::new(SqlxStore::new(&db)).existing();
    match env::args().nth(1).as_deref() {
        None => {}
        Some("init") => {
            orders::orders::create_table(&db).await?;
            return Ok(lease.create_namespace(Layout::TWITTER).map(drop)?);
        }
        Some(_) => return Err("the only argument is `init`".into()),
    }

    let keys = Keys::from_env()?;
    let metrics = PrometheusBuilder::new().install_recorder()?;
    let ids = Generator::builder().lease(lease).build_async().await?;
    let app = App { ids: ids.clone(), keys, db };
    let served = serve(api::router(app.clone()).merge(operations::router(app, metrics))).await;
    let released = ids.release_async().await;
    served?;
    Ok(released?)
}

/// Serves until a signal comes, and then finishes the requests that are under way.
async fn serve(routes: Router) -> Result<(), Failure> {
    let stop_requested = stop_signal()?;
    let address = env::var("LISTEN").unwrap_or_else(|_| "127.0.0.1:3000".into());
    let listener =
        TcpListener::bind(&address).await.map_err(|error| format!("LISTEN={address}: {error}"))?;
    println!("listening on {}", listener.local_addr()?);

    let (start_draining, draining) = oneshot::channel();
    let server = axum::serve(listener, routes).with_graceful_shutdown(async {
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
