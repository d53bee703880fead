//! The CPU affinity, which R uses to invalidate its cached core count.
//!
//! Threads are not pinned to cores, since that is slower when two R processes fit at once.

use extendr_api::prelude::*;

/// The cores that this thread may use. It is empty where the system does not report them.
#[derive(Clone, PartialEq)]
pub struct Affinity(Vec<usize>);

impl Affinity {
    #[allow(unsafe_code)]
    pub fn current() -> Self {
        cfg_select! {
            target_os = "linux" => {
                // SAFETY: zeros are a valid set, the call gets its size, and each core is within it.
                unsafe {
                    let mut set: libc::cpu_set_t = std::mem::zeroed();
                    libc::sched_getaffinity(0, size_of_val(&set), &mut set);
                    let cores = 0..8 * size_of_val(&set);
                    let cores = cores.filter(|&core| libc::CPU_ISSET(core, &set));
                    Self(cores.take(libc::CPU_COUNT(&set) as usize).collect())
                }
            }
            _ => Self(Vec::new()),
        }
    }
}

#[extendr]
fn engine_get_affinity_size() -> i32 {
    Affinity::current().0.len() as i32
}

extendr_module! {
    mod cores;
    fn engine_get_affinity_size;
}
