//! Times several contestants fairly.

use std::time::{Duration, Instant};

use crate::console::Result;

/// Far longer than reading the clock takes.
const SHORTEST_SAMPLE: Duration = Duration::from_micros(500);
/// A longer sample moves too much data for the cache to matter.
const CACHED_SAMPLE: Duration = Duration::from_millis(20);
const TIME_FOR_EACH: Duration = Duration::from_millis(100);
const FEWEST_ROUNDS: u32 = 3;

/// The seconds that one call of each takes at best. `sample(contestant, times)` times that many calls.
///
/// Contestants take turns, so that a busy spell of the machine falls on all of them.
pub fn best_of_each(count: usize, mut sample: impl FnMut(usize, u32) -> Result<Duration>) -> Result<Vec<f64>> {
    let (mut best, mut times) = (vec![f64::INFINITY; count], vec![1u32; count]);
    let (start, mut rounds) = (Instant::now(), 0);
    while rounds < FEWEST_ROUNDS || start.elapsed() < TIME_FOR_EACH * count as u32 {
        for contestant in 0..count {
            let mut taken = sample(contestant, times[contestant])?;
            while taken < SHORTEST_SAMPLE {
                times[contestant] *= 2;
                taken = sample(contestant, times[contestant])?;
            }
            // The others have had the cache, and a sample may be only one call.
            if taken < CACHED_SAMPLE {
                taken = taken.min(sample(contestant, times[contestant])?);
            }
            best[contestant] = best[contestant].min(taken.as_secs_f64() / f64::from(times[contestant]));
        }
        rounds += 1;
    }
    Ok(best)
}
