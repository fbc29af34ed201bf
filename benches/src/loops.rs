//! The same call inside different loops. A call of a few cycles depends on the code around it.

use std::hint::black_box;

use crate::subject::Subject;

/// The IDs that one call of each subject makes.
pub const SIZE: usize = 1000;
pub const NAMES: [&str; 3] = ["Each ID is passed on", "The IDs are summed", "A buffer is filled"];

/// One subject for each of the loops in [`NAMES`].
pub fn around<Next: FnMut() -> u64>(
    name: &'static str,
    start: impl Fn() -> Next + Clone + Sync + 'static,
) -> [Subject; 3] {
    let (for_sums, for_buffers) = (start.clone(), start.clone());
    [
        Subject::new(name, move || {
            let mut next = start();
            move || (0..black_box(SIZE)).for_each(|_| _ = black_box(next()))
        }),
        Subject::new(name, move || {
            let mut next = for_sums();
            move || (0..black_box(SIZE)).fold(0_u64, |sum, _| sum.wrapping_add(next()))
        }),
        Subject::new(name, move || {
            let (mut next, mut buffer) = (for_buffers(), vec![0; SIZE]);
            move || black_box(&mut buffer).fill_with(&mut next)
        }),
    ]
}
