//! Tests of `check --field`, and of the shapes in which JSON arrives.

use super::{A, B, OID, TestDir, check};

#[test]
fn a_column_name_reads_the_field_of_that_name_or_else_the_id() {
    let both = format!("{{\"_id\":1,\"Id\":{A}}}\n{{\"_id\":2,\"Id\":{A}}}");
    check(&both, &["--column", "id"]).finds(&format!("{A}\tf:1\tf:2"));
    check(&both, &["--column", "id", "--field", "_id"]).is_clean();
    check("{\"_id\":1}\n{\"_id\":1}", &["--column", "id"]).finds("1\tf:1\tf:2").says("read _id");
    check(both + "\n{\"_id\":3}", &["--column", "id"]).fails("f:3:").says("--allow missing");
}

#[test]
fn a_path_passes_through_arrays_and_flattened_names() {
    let documents = format!(
        r#"{{"a":[{{"b":[{A},"x"]}},{{"c":1}},[{{"b":{B}}}]]}}
           {{"a":{{"b":"{A}"}},"b":{B}}}
           {{"a.b":{{"$numberLong":"{B}"}}}}
           {{"a":{{"b":null}}}}
           {{"ab":{B}}}"#
    );
    check(documents, &["--field", "a.b", "--allow", "missing"])
        .finds(&format!("{A}\tf:1\tf:2\n{B}\tf:1\tf:3"))
        .says("lacks the field at f:1 and 2 other places")
        .says("among 5 IDs");
}

#[test]
fn an_item_of_an_array_has_its_own_line() {
    let json = "{\n \"a\": [\n  {\n   \"id\": 7\n  },\n\n  {\"id\": 8}, {\n \"id\": 7}\n ]\n}\n";
    for end in ["\n", "\r\n", "\r"] {
        for document in [json.into(), json.replace('"', "")] {
            // The second document is found by another path than the first.
            let file = format!("{document}{}", document.replace('7', "9").replace('8', "6"));
            check(file.replace('\n', end), &["--field", "a.id"])
                .finds("7\tf:3\tf:7\n9\tf:13\tf:17");
        }
    }
    check("{\"a\":[\n{\"id\":7},\n{\"id\":{\"$oid\":1}}]}", &["--field", "a.id"]).fails("f:3:");
}

#[test]
fn a_field_and_a_column_work_in_one_run() {
    TestDir::new()
        .file("a.csv", format!("n,user\n1,{A}"))
        .file("b.json", format!(r#"{{"owner":"{A}"}}"#))
        .check(&["--column", "user", "--field", "owner", "a.csv", "b.json"])
        .finds(&format!("{A}\ta.csv:2\tb.json:1"));
}

#[test]
fn a_twitter_archive_is_read_and_its_field_is_suggested() {
    let tweet = format!("{{\n \"tweet\" : {{\n \"id\" : \"{A}\",\n \"id_str\" : \"{A}\"\n }}\n}}");
    let archive = format!("window.YTD.tweets.part0 = [ {tweet},\n{tweet} ];");
    check(&archive, &[]).fails("f:1:").says("give --field tweet.id_str");
    check(&archive, &["--field", "id"]).fails("f:1: the document has no").says("tweet.id_str");
    check(&archive, &["--field", "tweet.id_str"]).finds(&format!("{A}\tf:1\tf:7"));
    check(&archive, &["--field", "tweet."]).fails("").says("dots between");
}

#[test]
fn a_field_that_hides_many_ids_is_pointed_out() {
    check(r#"{"guild":{"id":1},"messages":[{"ID":2}]}"#, &[]).fails("f:1:").says("messages.ID");
    check(r#"{"id":{"a":7,"b":7}}"#, &["--field", "id"]).fails("f:1:").says("orient");
    check(r#"{"_id":{"0":7,"1":7}}"#, &[]).fails("f:1:").says("orient");
}

#[test]
fn arrays_of_bare_ids_are_read() {
    check(format!("[{A}, \"{B}\",{A}]"), &[]).finds(&format!("{A}\tf:1\tf:1")).says("among 3");
    check(format!("[\n {A}, {B},\n 7, '{B}'\n]"), &[]).finds(&format!("{B}\tf:2\tf:3"));
    let object_ids = format!("[{{\"$oid\":\"{OID}\"}},\nObjectId('{OID}'), 7]");
    check(object_ids, &[]).finds(&format!("{OID}\tf:1\tf:2"));
    check(format!("[{A}.0, 7]"), &[]).fails("f:1:").says("as a float");
    check(format!("[{A}, null]"), &[]).fails("f:1: \"null\" is not an ID");
}

#[test]
fn an_array_that_is_cut_short_is_noticed() {
    check(format!("[{A}, 17416"), &[]).fails("f:1:").says("array never ends");
    check("[{\"_id\":1},\n{\"_id\":2},", &[]).fails("f:1:").says("array never ends");
}

#[test]
fn an_array_may_be_longer_than_a_line() {
    // The filler has characters of three bytes, so the cut falls inside one.
    let filler = "€".repeat(400_000);
    let documents = (0..30).map(|n| format!(r#"{{"a":"{filler}","_id":"é{}"}}"#, n % 29));
    let array = format!("[{}]\n{{\"_id\":\"é28\"}}", Vec::from_iter(documents).join(","));
    check(array, &[]).finds("\"é0\"\tf:1\tf:1\n\"é28\"\tf:1\tf:2").says("among 31 IDs");
}

#[test]
fn what_mongosh_prints_equals_its_export() {
    let pairs = [
        (format!("ObjectId('{OID}')"), format!(r#"{{"$oid":"{OID}"}}"#)),
        (format!("Long('{A}')"), A.into()),
        ("NumberInt(7)".into(), "7".into()),
        ("Decimal128('0.50')".into(), "0.5".into()),
        (
            r#"'it\'s "a"\n' +
            `\x41+`"#
                .into(),
            r#""it's \"a\"\nA+""#.into(),
        ),
        ("ISODate('1970-01-01T00:00:01.000Z')".into(), r#"{"$date":1000}"#.into()),
        ("Timestamp({ t: 1, i: 2 })".into(), r#"{"$timestamp":{"t":1,"i":2}}"#.into()),
        (
            "UUID('00000000-0000-0000-0000-0000000000ff')".into(),
            r#"{"$binary":{"base64":"AAAAAAAAAAAAAAAAAAAA/w==","subType":"04"}}"#.into(),
        ),
        ("Binary.createFromBase64('/w==', 0)".into(), r#"{"$binary":"/w==","$type":"0"}"#.into()),
        ("{ b: [ 1, 2 ], 'a-1': null }".into(), r#"{"b":[1,2],"a-1":null}"#.into()),
    ];
    for (printed, exported) in pairs {
        let others = r#"n: "} it's", pattern: /['{]/i, more: [ [Object] ]"#;
        TestDir::new()
            .file("a", format!("[\n  {{\n    {others},\n    _id: {printed}\n  }}\n]"))
            .file("b", format!("{{\"_id\":{exported}}}"))
            .check(&["a", "b"])
            .says("1 duplicate among 2 IDs");
    }
    check("shop> db.orders.find()\n[ { _id: 1 } ]\nshop> ", &[]).is_clean();
    check(format!(r#"{{ "_id" : ObjectId("{OID}"), "n" : 1 }}"#), &[]).is_clean();
}

#[test]
fn what_mongosh_left_out_is_an_error() {
    check("[ { _id: 1 } ]\nType \"it\" for more", &[]).fails("f:2:").says("mongoexport");
    check("{ a: [ [Object] ] }", &["--field", "a.id"]).fails("f:1:").says("mongoexport");
    check("{ a: [ 1, ... 5 more items ] }", &["--field", "a"]).fails("f:1:").says("mongoexport");
}

#[test]
fn a_string_is_the_id_that_it_spells() {
    for text in [A, "-7", "USER_7", OID, "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"] {
        let json = format!("{{\"_id\":\" {text}\"}}");
        let test_dir = TestDir::new().file("json", json).file("list", text);
        test_dir.check(&["json", "list"]).finds(&format!("{text}\tjson:1\tlist:1"));
    }
    check(format!("{{\"_id\":{{\"$oid\":\"{OID}\"}}}}\n{{\"_id\":\"{OID}\"}}"), &[])
        .finds(&format!("{OID}\tf:1\tf:2"))
        .says("the types differ (ObjectId and string)");
}

#[test]
fn what_python_writes_for_a_missing_number_does_no_harm() {
    let documents = r#"{"n": NaN, "id": {"$numberLong": "7"}}
{"id": 7, "n": [-Infinity]}"#;
    check(documents, &["--field", "id"]).finds("7\tf:1\tf:2").says("1 clash");
    check(r#"{"id": NaN}"#, &["--field", "id"]).fails("f:1:").says("--allow missing");
}
