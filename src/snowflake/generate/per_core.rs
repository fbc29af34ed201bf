//! Several nodes in one process.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::sync::Arc;
use core::fmt;

use super::generator::Generator;
use super::handle::Handle;
use crate::error::Error;
use crate::sync::{AtomicU64, Ordering};

/// Generators on different nodes, for more IDs a tick than one node can issue.
///
/// Each call of [`handle`](Self::handle) gives a handle on the next node, and starts again after the
/// last. So with more threads than nodes, some threads share a node. Clones of a set share that count.
///
/// ```
/// let set = coreflake::Generator::builder().node(8).build_per_core(2)?;
/// let (first, second) = (set.handle(), set.handle());
/// assert_eq!((first.generator().node(), second.generator().node()), (8, 9));
///
/// let chosen = set.generators()[1].handle();
/// # Ok::<(), coreflake::Error>(())
/// ```
#[derive(Clone)]
pub struct PerCore(Arc<Members>);

struct Members {
    /// Never empty.
    generators: Box<[Generator]>,
    turn: AtomicU64,
}

impl PerCore {
    /// A set of these generators. [`build_per_core`](crate::Builder::build_per_core) is shorter
    /// where the nodes are in a row.
    ///
    /// # Errors
    /// If there are none, their layouts differ, or a node stands twice.
    pub fn new(generators: impl IntoIterator<Item = Generator>) -> Result<Self, Error> {
        let generators: Box<[Generator]> = generators.into_iter().collect();
        let Some(layout) = generators.first().map(Generator::layout) else {
            return Err(Error::setting(
                "a per-core set of 0 nodes is out of range: give 1 or more",
            ));
        };
        let mut nodes = BTreeSet::new();
        for generator in &generators {
            let (node, other) = (generator.node(), generator.layout());
            if other != layout {
                return Err(Error::setting(format_args!(
                    "a per-core set takes one layout, not both {layout} and {other}"
                )));
            } else if !nodes.insert(node) {
                return Err(Error::setting(format_args!(
                    "node {node} stands twice in the per-core set"
                )));
            }
        }
        Ok(Self::of(generators))
    }

    fn of(generators: Box<[Generator]>) -> Self {
        Self(Arc::new(Members { generators, turn: AtomicU64::new(0) }))
    }

    /// A handle on the node whose turn it is.
    pub fn handle(&self) -> Handle {
        self.next_in_turn().handle()
    }

    /// The generators, for a thread that picks its own.
    pub fn generators(&self) -> &[Generator] {
        &self.0.generators
    }

    pub(super) fn next_in_turn(&self) -> &Generator {
        // Relaxed: any choice of generator is safe.
        let turn = self.0.turn.fetch_add(1, Ordering::Relaxed);
        &self.generators()[(turn % self.generators().len() as u64) as usize]
    }
}

/// A set of one.
impl From<Generator> for PerCore {
    fn from(generator: Generator) -> Self {
        Self::of(Box::new([generator]))
    }
}

impl fmt::Debug for PerCore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PerCore").field(&self.generators()).finish()
    }
}
