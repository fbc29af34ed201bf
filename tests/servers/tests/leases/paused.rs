//! The async calls on real stores, under Tokio's `start_paused`.

use std::time::{Duration, Instant};

use coreflake::Generator;
use coreflake::lease::Lease;
use coreflake_server_tests::store_at;
use tokio::time::timeout;

use crate::server::Server;

on_each_server!(a_time_out_does_not_elapse_while_the_store_works);

fn a_time_out_does_not_elapse_while_the_store_works(server: impl Server) {
    let builder = Generator::builder().lease(Lease::new(store_at(&server.url()).unwrap()));
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().start_paused(true).build().unwrap();
    let started = Instant::now();
    let used = runtime.block_on(async {
        let started = tokio::time::Instant::now();
        let limit = Duration::from_secs(30);
        let ids = timeout(limit, builder.build_async()).await.unwrap().unwrap();
        timeout(limit, ids.append_ids_async(&mut Vec::<u64>::new(), 20_000))
            .await
            .unwrap()
            .unwrap();
        timeout(limit, ids.release_async()).await.unwrap().unwrap();
        started.elapsed()
    });
    assert!(used <= started.elapsed(), "{used:?} in {:?}", started.elapsed());
    assert!(!server.records()[0].live);
}
