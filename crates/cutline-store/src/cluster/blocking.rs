//! Lets blocking callers use async clients, whether or not they are inside a runtime.

use std::{panic, sync::LazyLock, thread};

use tokio::runtime::{Builder, Runtime};

/// Drives the readers' connections, so that they never wait on a thread that waits on them.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(1).thread_name("cutline-store").enable_all().build().expect("a thread")
});

/// Waits on a thread of its own, since tokio refuses to block one that runs tasks.
pub(super) fn wait<T: Send>(future: impl Future<Output = T> + Send) -> T {
    let done = thread::scope(|scope| scope.spawn(|| RUNTIME.block_on(future)).join());
    done.unwrap_or_else(|panic| panic::resume_unwind(panic))
}
