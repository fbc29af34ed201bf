//! The schemas of `schemars` and `utoipa`, and their patterns against the parsers.

use std::str::FromStr;

use coreflake::public_id::Public;
use coreflake::uuid_v7::Ulid;
use coreflake::{Format, Id, ObjectId, Prefix, Snowflake};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use regex_lite::Regex;
use schemars::JsonSchema;
use serde_json::{json, to_value};
use utoipa::{OpenApi, ToSchema};

coreflake::typed_id!(UserId: UserTag = "USER");
coreflake::typed_id!(HexId: HexTag = "h", Hex);
coreflake::typed_id!(Base32Id: Base32Tag = "b_32", Base32);
coreflake::typed_id!(Base62Id: Base62Tag = "b62", Base62; text_only);
coreflake::typed_object_id!(PostId: PostTag = "post");
coreflake::typed_uuid!(AccountId: AccountTag = "account");
coreflake::typed_uuid!(BareId: BareTag = "");

struct LineItem;

impl coreflake::Tag for LineItem {
    const PREFIX: Prefix = Prefix::new("LINE_ITEM").unwrap();
}

/// Checks both schemas. The pattern must match exactly what the parser takes, among texts that are a
/// few edits away from the example or from the greatest ID.
fn check<T: JsonSchema + ToSchema + FromStr>(name: &str, greatest: Option<Format>) {
    assert_eq!([T::schema_name(), T::name()], [name; 2]);
    let schema = T::json_schema(&mut Default::default()).to_value();
    assert_eq!((&schema["type"], &schema), (&json!("string"), &to_value(T::schema()).unwrap()));
    let pattern = Regex::new(schema["pattern"].as_str().unwrap()).unwrap();
    let example = schema["examples"][0].as_str().unwrap();
    assert!(pattern.is_match(example) && example.parse::<T>().is_ok(), "{example}");

    let prefix = example.rfind('_').map_or("", |end| &example[..=end]);
    let greatest = greatest.map(|format| format!("{prefix}{}", Snowflake::MAX.encode(format)));
    let starts = Vec::from_iter(greatest.into_iter().chain([example.into()]));
    let character = prop_oneof![4 => prop::char::range('0', '9'), 4 => prop::char::range('A', 'z'), 1 => any::<char>()];
    let edits = prop::collection::vec((any::<prop::sample::Index>(), 0..8_u8, character), 0..3);
    let config = ProptestConfig { cases: 4000, failure_persistence: None, ..Default::default() };
    let outcome =
        TestRunner::new(config).run(&(prop::sample::select(starts), edits), |(start, edits)| {
            let mut text = Vec::from_iter(start.chars());
            for (place, edit, character) in edits {
                let place = place.index(text.len());
                match edit {
                    0 => text.insert(place, character),
                    1 => text.truncate(place + 1),
                    _ => text[place] = character,
                }
            }
            let text = String::from_iter(text);
            prop_assert_eq!(pattern.is_match(&text), text.parse::<T>().is_ok(), "{}", text);
            Ok(())
        });
    outcome.unwrap();
}

#[test]
fn each_pattern_matches_exactly_what_its_parser_takes() {
    check::<Snowflake>("Snowflake", Some(Format::Decimal));
    check::<UserId>("UserId", Some(Format::Decimal));
    check::<HexId>("HexId", Some(Format::Hex));
    check::<Base32Id>("Base32Id", Some(Format::Base32));
    check::<Base62Id>("Base62Id", Some(Format::Base62));
    check::<Id<LineItem>>("LineItemId", Some(Format::Decimal));
    check::<ObjectId>("ObjectId", None);
    check::<PostId>("PostId", None);
    check::<AccountId>("AccountId", None);
    check::<BareId>("BareId", None);
    check::<Ulid>("Ulid", None);
    check::<Public<UserId>>("PublicUserId", None);
    check::<Public<ObjectId>>("PublicObjectId", None);
}

#[test]
fn derived_schemas_refer_to_each_id_by_its_name() {
    type PublicPostId = Public<PostId>;

    #[derive(JsonSchema, ToSchema)]
    #[allow(dead_code)]
    struct Order {
        user: UserId,
        account: Option<AccountId>,
        posts: Vec<PublicPostId>,
    }

    #[utoipa::path(get, path = "/users", responses((status = 200, body = Vec<UserId>)))]
    #[allow(dead_code)]
    fn users() {}

    #[derive(ToSchema)]
    #[allow(dead_code)]
    struct Page<T> {
        items: Vec<T>,
    }

    #[utoipa::path(get, path = "/page", responses((status = 200, body = Page<UserId>)))]
    #[allow(dead_code)]
    fn page() {}

    #[derive(OpenApi)]
    #[openapi(paths(users, page), components(schemas(Order)))]
    struct Api;

    let names =
        |schemas: &serde_json::Value| Vec::from_iter(schemas.as_object().unwrap().keys().cloned());
    let mut definitions = names(&schemars::schema_for!(Order).to_value()["$defs"]);
    definitions.sort();
    assert_eq!(definitions, ["AccountId", "PublicPostId", "UserId"]);
    let api = to_value(Api::openapi()).unwrap();
    assert_eq!(
        names(&api["components"]["schemas"]),
        ["AccountId", "Order", "Page_UserId", "PublicPostId", "UserId"]
    );
}
