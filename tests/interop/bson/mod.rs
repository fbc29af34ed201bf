//! The serde code recognises `bson` by its error type. These tests check that this works
//! in `bson` 2 and 3, both through `Document` and through raw bytes.

#[path = "."]
mod version_2 {
    use bson2 as bson;
    use bson2::{from_document, from_slice, to_bson, to_document, to_vec};

    mod paths;
}

#[path = "."]
mod version_3 {
    use bson3 as bson;
    use bson3::{
        deserialize_from_document as from_document, deserialize_from_slice as from_slice,
        serialize_to_bson as to_bson, serialize_to_document as to_document,
        serialize_to_vec as to_vec,
    };

    #[allow(clippy::duplicate_mod)]
    mod paths;
}
