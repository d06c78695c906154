//! A progress bar on stderr, for work that turns out to be long.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::console;

const PATIENCE: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);
const WIDTH: usize = 30;

static SHOWING: AtomicBool = AtomicBool::new(false);

pub struct Progress {
    total: usize,
    started: Instant,
    /// None if stderr is not a terminal.
    next_draw: Option<Instant>,
}

impl Progress {
    pub fn new(total: usize) -> Progress {
        let started = Instant::now();
        Progress { total, started, next_draw: console::is_interactive().then(|| started + PATIENCE) }
    }

    pub fn reach(&mut self, done: usize) {
        let now = Instant::now();
        if done < self.total && self.next_draw.is_some_and(|due| now >= due) {
            console::to_stderr(&format!("\r{}\x1b[K", bar(done as f64 / self.total as f64, now - self.started)));
            SHOWING.store(true, Relaxed);
            self.next_draw = Some(now + REDRAW);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        erase();
    }
}

/// Clears the line for a message.
pub fn erase() {
    if SHOWING.swap(false, Relaxed) {
        console::to_stderr("\r\x1b[K");
    }
}

fn bar(fraction: f64, elapsed: Duration) -> String {
    let filled = "#".repeat((fraction * WIDTH as f64) as usize);
    let left = (elapsed.as_secs_f64() * (1.0 - fraction) / fraction).ceil() as u64;
    format!("[{filled:-<WIDTH$}] {:2}%  {}:{:02} left", (100.0 * fraction) as u32, left / 60, left % 60)
}

#[test]
fn the_bar_shows_what_is_done_and_left() {
    assert_eq!(bar(0.25, Duration::from_secs(25)), "[#######-----------------------] 25%  1:15 left");
}
