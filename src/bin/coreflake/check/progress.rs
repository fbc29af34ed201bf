//! The progress bar. It is drawn on standard error, and only if that is a terminal.

use std::io::Read;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub(super) struct Progress(ProgressBar);

impl Progress {
    pub(super) fn new() -> Self {
        Self(ProgressBar::no_length().with_finish(ProgressFinish::AndClear))
    }

    /// Begins a step that reads `size` bytes, if that is known.
    pub(super) fn start_reading(&self, step: &str, size: Option<u64>) {
        match size {
            Some(size) => self.show(
                &format!("{step} {{wide_bar}} {{bytes}} of {{total_bytes}}, {{eta}} left"),
                size,
            ),
            None => self.show(&format!("{step}: {{bytes}}"), 0),
        }
    }

    /// Begins a step that handles `count` things, if that is known.
    pub(super) fn start(&self, step: &str, count: Option<u64>) {
        match count {
            Some(count) => {
                self.show(&format!("{step} {{wide_bar}} {{percent}}%, {{eta}} left"), count)
            }
            None => self.show(&format!("{step}: {{human_pos}}"), 0),
        }
    }

    fn show(&self, template: &str, length: u64) {
        if let (false, Ok(style)) = (self.0.is_hidden(), ProgressStyle::with_template(template)) {
            self.0.set_style(style);
            self.0.set_length(length);
            self.0.reset();
            self.0.force_draw();
        }
    }

    pub(super) fn add(&self, count: u64) {
        self.0.inc(count);
    }

    pub(super) fn counting<R: Read>(&self, input: R) -> impl Read + use<R> {
        self.0.wrap_read(input)
    }

    /// Counts items in batches, since the bar reads the clock each time.
    pub(super) fn counting_items<T>(
        &self,
        items: impl Iterator<Item = T>,
    ) -> impl Iterator<Item = T> {
        const BATCH: u64 = 4096;
        items.zip(1_u64..).map(|(item, count)| {
            if count % BATCH == 0 {
                self.add(BATCH);
            }
            item
        })
    }

    pub(super) fn clear(&self) {
        self.0.finish_and_clear();
    }
}
