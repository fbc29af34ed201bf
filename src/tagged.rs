//! What the three kinds of typed ID have in common.

/// The body of `typed_id!`, `typed_object_id!` and `typed_uuid!`. After the user's declaration come
/// the kind's name, its three types, the rule for its prefixes, and any further items of its tag.
#[doc(hidden)]
#[macro_export]
macro_rules! __declare_tag {
    (
        $(#[$meta:meta])* $vis:vis $name:ident: $tag:ident = $prefix:expr;
        $kind:literal, $id_type:ty, $tag_trait:path, $prefix_type:ty, $rule:literal;
        $($items:tt)*
    ) => {
        $(#[$meta])*
        #[doc = ::core::concat!("\n\n", $kind, " with the prefix `", ::core::stringify!($prefix), "`.")]
        $vis type $name = $id_type;

        #[doc = ::core::concat!("The tag of [`", ::core::stringify!($name), "`].")]
        #[derive(Debug)]
        $vis enum $tag {}

        impl $tag_trait for $tag {
            const PREFIX: $prefix_type = <$prefix_type>::new($prefix).expect($rule);
            const SCHEMA_NAME: ::core::option::Option<&'static str> =
                ::core::option::Option::Some(::core::stringify!($name));
            $($items)*
        }

        // This makes a bad prefix a compile error even if the type is never used.
        const _: $prefix_type = <$tag as $tag_trait>::PREFIX;
    };
}

/// Implements the standard traits for `struct $typed<T>($plain, PhantomData<…>)`, which has a
/// `to_text`, where a `Tag` is in scope.
///
/// They are written out because deriving them would require the tag to have the same traits.
macro_rules! impl_tagged {
    ($typed:ident of $plain:ty) => {
        impl<T> From<$plain> for $typed<T> {
            #[inline]
            fn from(id: $plain) -> Self {
                Self(id, core::marker::PhantomData)
            }
        }

        impl<T> From<$typed<T>> for $plain {
            #[inline]
            fn from(id: $typed<T>) -> Self {
                id.0
            }
        }

        impl<T: Tag> core::fmt::Display for $typed<T> {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(&self.to_text())
            }
        }

        impl<T: Tag> core::fmt::Debug for $typed<T> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::Display::fmt(self, f)
            }
        }

        impl<T> Clone for $typed<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $typed<T> {}

        impl<T> PartialEq for $typed<T> {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl<T> Eq for $typed<T> {}

        impl<T> PartialOrd for $typed<T> {
            fn partial_cmp(&self, other: &Self) -> Option<core::cmp::Ordering> {
                Some(self.cmp(other))
            }
        }

        impl<T> Ord for $typed<T> {
            fn cmp(&self, other: &Self) -> core::cmp::Ordering {
                self.0.cmp(&other.0)
            }
        }

        impl<T> core::hash::Hash for $typed<T> {
            fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
                self.0.hash(state);
            }
        }
    };
}

pub(crate) use impl_tagged;
