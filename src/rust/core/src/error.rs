//! The ways in which a job can end early.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Error {
    /// The [`Monitor`](crate::Monitor) was cancelled.
    Interrupted,
    /// The model's bytes are not those of a forest on these columns.
    Damaged,
    /// The job needs this many bytes, and the system will not give them.
    Memory(f64),
    /// One tree passed the 2 GiB that its links can address.
    TreeTooLarge,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Room for threads and small buffers. It is more than the 64 MiB of a glibc arena, which could
/// grant a smaller request that no other thread can share.
const SPARE_BYTES: f64 = 8e7;
/// Requests below this size come out of the spare room.
const SMALL_BYTES: f64 = 1e6;
/// Room for one thread's small buffers. Allocators grant so little without a system call.
const OWN_BYTES: f64 = 2e6;
/// Asking the system takes some 0.1 ms, which would show in a job that needs less than this.
const LARGE_BYTES: f64 = 1.6e7;

/// Asks before a job starts, because running out of memory would end the process.
pub fn ensure_memory(bytes: f64) -> Result<()> {
    if bytes > LARGE_BYTES && bytes > crate::free_memory() {
        return Err(Error::Memory(bytes));
    }
    if bytes < SMALL_BYTES { Ok(()) } else { probe(bytes + SPARE_BYTES) }
}

/// Makes sure of the spare room: for several threads, or for this one alone.
pub fn ensure_spare_room(shared: bool) -> Result<()> {
    probe(if shared { SPARE_BYTES } else { OWN_BYTES })
}

fn probe(bytes: f64) -> Result<()> {
    let mut probe: Vec<u8> = Vec::new();
    let granted = probe.try_reserve_exact(bytes as usize);
    std::hint::black_box(&probe);
    granted.map_err(|_| Error::Memory(bytes))
}
