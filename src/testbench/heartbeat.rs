//! How a watchdog tells a design that loops for ever from a search that is merely long.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// A count that is odd while the design is being evaluated. It has a cache line to itself.
#[derive(Default)]
#[repr(align(128))]
struct Beats(AtomicU64);

struct Watch {
    beats: Weak<Beats>,
    seen: u64,
    unchanged: u32,
}

static WATCHES: Mutex<Vec<Watch>> = Mutex::new(Vec::new());

pub struct Heartbeat(Arc<Beats>);

impl Heartbeat {
    pub fn new() -> Self {
        let beats = Arc::default();
        let watch = Watch { beats: Arc::downgrade(&beats), seen: 0, unchanged: 0 };
        WATCHES.lock().unwrap_or_else(PoisonError::into_inner).push(watch);
        Self(beats)
    }

    /// Call before and after running the design. Only the owner writes, so no atomic add is needed.
    #[inline]
    pub fn beat(&self) {
        self.0.0.store(self.0.0.load(Relaxed) + 1, Relaxed);
    }
}

/// Whether one evaluation has been going on for the last `looks` calls. Counting looks, not time,
/// means that a suspended process is not taken for a hung design.
pub fn any_is_stuck(looks: u32) -> bool {
    let mut watches = WATCHES.lock().unwrap_or_else(PoisonError::into_inner);
    watches.retain_mut(|watch| {
        let Some(beats) = watch.beats.upgrade() else { return false };
        let now = beats.0.load(Relaxed);
        watch.unchanged = if now == watch.seen && now % 2 == 1 { watch.unchanged + 1 } else { 0 };
        watch.seen = now;
        true
    });
    watches.iter().any(|watch| watch.unchanged >= looks)
}
