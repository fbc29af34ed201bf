//! [`Store`] for the types that only lead to another store.

use alloc::boxed::Box;
use alloc::sync::Arc;

use super::store::Store;

/// Implements every method of [`Store`] by calling `$inner`, in which `$this` stands for `self`.
/// Claims can be sent to another store than the rest.
macro_rules! pass_every_call_on {
    ($this:ident => $inner:expr) => {
        pass_every_call_on!($this => $inner, claim => $inner);
    };
    ($this:ident => $inner:expr, claim => $for_claims:expr) => {
        pass_every_call_on! { $this => $for_claims;
            claim(claim: &$crate::lease::Claim) -> $crate::lease::Claimed;
        }
        pass_every_call_on! { $this => $inner;
            open(name: &$crate::lease::Name, proposed: &$crate::lease::Namespace) -> $crate::lease::Namespace;
            extend(hold: &$crate::lease::Hold, mark: $crate::Timestamp) -> bool;
            release(hold: &$crate::lease::Hold, mark: $crate::Timestamp) -> ();
            list(name: &$crate::lease::Name) -> alloc::vec::Vec<$crate::lease::Record>;
            survey(name: &$crate::lease::Name) -> Option<$crate::lease::Survey>;
            fence(name: &$crate::lease::Name, until: $crate::Timestamp) -> ();
            has_lost(lapse: &$crate::lease::Lapse) -> bool;
        }
    };
    ($this:ident => $inner:expr; $($method:ident($($argument:ident: $type:ty),*) -> $answer:ty;)*) => {$(
        fn $method(&self, $($argument: $type),*) -> Result<$answer, $crate::Error> {
            let $this = self;
            $inner.$method($($argument),*)
        }
    )*};
}

#[allow(unused_imports, reason = "only some stores use it")]
pub(crate) use pass_every_call_on;

impl<S: Store + ?Sized> Store for Arc<S> {
    pass_every_call_on!(this => **this);
}

impl Store for Box<dyn Store> {
    pass_every_call_on!(this => **this);
}
