//! Runs jobs on threads while R's own thread watches for Ctrl-C, and reports their failures.

use crate::allocate;
use crate::cores::Affinity;
use crate::inputs::{Fields, read_scalar};
use extendr_api::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use rforest_core::{Error, Monitor, VectorWidth, ensure_memory, ensure_spare_room, free_memory};
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

const POLL_EVERY: Duration = Duration::from_millis(100);

pub enum Failure {
    Engine(Error),
    NoThreads(usize),
    /// A fault in rforest, with its message.
    Panic(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

/// Failures become values, because extendr would hand their text to R as a printf format. The job's
/// results are gone by now, so R has room for this list.
impl From<Failure> for Robj {
    fn from(failure: Failure) -> Self {
        let (kind, detail): (_, Self) = match failure {
            Failure::Engine(Error::Interrupted) => ("interrupted", ().into()),
            Failure::Engine(Error::Damaged) => ("damaged", ().into()),
            Failure::Engine(Error::Memory(bytes)) => ("memory", bytes.into()),
            Failure::Engine(Error::TreeTooLarge) => ("tree", ().into()),
            Failure::NoThreads(threads) => ("threads", (threads as f64).into()),
            Failure::Panic(message) => ("internal", message.into()),
        };
        let mut failure: Self = list!(kind = kind, detail = detail).into();
        failure.set_class(["engine_failure"]).expect("a list can have a class");
        failure
    }
}

pub type Outcome<T> = std::result::Result<T, Failure>;

/// What a pool is good for. A forked child has the parent's pool but none of its threads, and
/// threads keep the affinity that they started with.
#[derive(Clone, PartialEq)]
struct PoolKey {
    process: u32,
    threads: usize,
    affinity: Affinity,
    width: VectorWidth,
}

type KeptPool = (PoolKey, Rc<ThreadPool>);

thread_local! {
    /// Starting threads would take as long as a small call does, so the last pool is kept. It
    /// has no destructor, which could run in a forked child or after the library is unloaded.
    static POOL: ManuallyDrop<RefCell<Option<KeptPool>>> =
        const { ManuallyDrop::new(RefCell::new(None)) };
}

fn pool_for(key: PoolKey) -> Outcome<Rc<ThreadPool>> {
    POOL.with(|kept| {
        let mut kept = kept.borrow_mut();
        match kept.take() {
            Some(old) if old.0 == key => return Ok(kept.insert(old).1.clone()),
            // Dropping it would signal threads that do not exist in this process.
            Some(old) if old.0.process != key.process => std::mem::forget(old),
            _ => {}
        }
        let builder = ThreadPoolBuilder::new().num_threads(key.threads);
        let start = move |_| key.width.limit_this_thread();
        let pool = builder.start_handler(start).build().or(Err(Failure::NoThreads(key.threads)))?;
        Ok(kept.insert((key, Rc::new(pool))).1.clone())
    })
}

/// No thread is started, and no core counted, until a job needs the pool.
pub struct Session {
    threads: Option<usize>,
    /// An R function that returns the thread count to use if `threads` is `None`.
    get_default_threads: Robj,
    width: VectorWidth,
    /// An R function that takes the progress, and returns whether to go on.
    poll: Robj,
    /// An R function that keeps an error of the other two, for R to raise once the job has stopped.
    on_error: Robj,
}

impl Session {
    fn get_thread_count(&self) -> rforest_core::Result<usize> {
        if let Some(threads) = self.threads {
            return Ok(threads);
        }
        let count = allocate::call(&self.get_default_threads, 0.0, &self.on_error)?;
        Ok(read_scalar::<i32>(&count)?.expect("`get_default_threads` returns an integer") as usize)
    }

    /// Runs a job on R's own thread if it is `brief`, because waking another would take as long.
    pub fn run_sized<T: Send>(
        &self,
        brief: bool,
        job: impl FnOnce(&Monitor) -> rforest_core::Result<T> + Send,
    ) -> Outcome<T> {
        if !brief {
            return self.run(job);
        }
        // As the only member of a pool, this thread runs parallel loops itself. Outside any pool,
        // they would start rayon's global one, which hangs in a forked child.
        if rayon::current_thread_index().is_none() {
            let own = ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
            std::mem::forget(own.or(Err(Failure::NoThreads(1)))?);
        }
        Ok(job(&Monitor::default())?)
    }

    pub fn run<T: Send>(
        &self,
        job: impl FnOnce(&Monitor) -> rforest_core::Result<T> + Send,
    ) -> Outcome<T> {
        ensure_spare_room(true)?;
        let (monitor, (sender, receiver)) = (&Monitor::default(), channel());
        let (threads, affinity) = (self.get_thread_count()?, Affinity::current());
        let key = PoolKey { process: std::process::id(), threads, affinity, width: self.width };
        pool_for(key)?.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(job(monitor))));
            let mut polled = Ok(true);
            loop {
                match receiver.recv_timeout(POLL_EVERY) {
                    Ok(result) => return Ok(polled.and(monitor.check()).and(result)?),
                    // The scope raises the job's own panic in place of this.
                    Err(RecvTimeoutError::Disconnected) => return Err(Error::Interrupted.into()),
                    Err(RecvTimeoutError::Timeout) if polled != Ok(true) => {}
                    Err(RecvTimeoutError::Timeout) => {
                        let answer = allocate::call(&self.poll, monitor.progress(), &self.on_error);
                        polled = answer.and_then(|answer| Ok(read_scalar(&answer)? == Some(TRUE)));
                        if polled != Ok(true) {
                            monitor.cancel();
                        }
                    }
                }
            }
        })
    }
}

/// Opens a session for `body`, and turns any failure into a value for R.
pub fn answer(session: &Fields, body: impl FnOnce(&Session) -> Outcome<Robj>) -> Robj {
    let attempt = || {
        ensure_spare_room(false)?;
        let width = match session.count("vector_bits")? {
            ..256 => VectorWidth::Baseline,
            256..512 => VectorWidth::Bits256,
            _ => VectorWidth::Widest,
        };
        // Brief jobs run on this thread.
        width.limit_this_thread();
        let threads = session.optional("threads", Fields::count)?;
        let [get_default_threads, poll, on_error] =
            ["get_default_threads", "poll", "on_error"].map(|name| session.get(name).clone());
        body(&Session { threads, get_default_threads, width, poll, on_error })
    };
    let outcome = catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Failure::Panic(message.unwrap_or("no message").into()))
    });
    outcome.unwrap_or_else(Robj::from)
}

#[extendr]
fn engine_can_allocate(bytes: f64) -> bool {
    ensure_memory(bytes).is_ok()
}

#[extendr]
fn engine_free_memory() -> f64 {
    free_memory()
}

extendr_module! {
    mod session;
    fn engine_can_allocate;
    fn engine_free_memory;
}
