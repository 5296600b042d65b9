//! A few readers of the store, which requests take turns with.

use std::sync::Arc;

use cutline_store::{Store, StoreError};
use parking_lot::Mutex;
use tokio::{sync::Semaphore, task::spawn_blocking};

use crate::{
    ServerError,
    problem::{Code, Problem, Result},
};

const READERS: usize = 4;
const MAX_WAITING: usize = 256;

pub(crate) struct Readers {
    idle: Arc<Mutex<Vec<Store>>>,
    turns: Arc<Semaphore>,
    queue: Semaphore,
}

/// A store that goes back among the idle, even after a panic.
struct Loan(Option<Store>, Arc<Mutex<Vec<Store>>>);

impl Readers {
    pub(super) fn new(store: Store) -> Result<Self, StoreError> {
        let mut stores = (1..READERS).map(|_| store.try_clone()).collect::<Result<Vec<_>, _>>()?;
        stores.push(store);
        Ok(Self {
            idle: Arc::new(Mutex::new(stores)),
            turns: Arc::new(Semaphore::new(READERS)),
            queue: Semaphore::new(MAX_WAITING),
        })
    }

    pub(crate) async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Store) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T> {
        let _waiting = self.queue.try_acquire().map_err(|_| {
            Problem::new(Code::Busy, format!("{MAX_WAITING} requests are waiting for the store"))
        })?;
        Ok(self.read_in_turn(read).await?)
    }

    /// As [`Self::read`], however many are waiting.
    pub(super) async fn read_in_turn<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Store) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, ServerError> {
        let turn = Arc::clone(&self.turns).acquire_owned().await;
        let idle = Arc::clone(&self.idle);
        let done = spawn_blocking(move || {
            let (_turn, store) = (turn, idle.lock().pop());
            let loan = Loan(store, idle);
            read(loan.0.as_ref().expect("there is a store for each turn"))
        });
        Ok(done.await.map_err(ServerError::records)??)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.1.lock().extend(self.0.take());
    }
}
