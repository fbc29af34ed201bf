//! Tests of `check --column` on CSV files.

use super::{A, OID, TestDir, check};

const BY_NAME: &[&str] = &["--column", "id"];
const BY_NUMBER: &[&str] = &["--column", "2"];

#[test]
fn any_separator_and_quoted_line_breaks() {
    for separator in [",", ";", "\t", "|"] {
        let rows = format!(
            "Orders, March\r\n\r\nnote@ ID @price\r\n\"a@ \"\"b\"\"\r\n\r\n9@9@9\"@{A}@1\r\n@@\r\n\
             12\" pipe@9@2\r\nc@\"{A}\"@3"
        );
        for options in [BY_NAME, BY_NUMBER] {
            let outcome = check(rows.replace('@', separator), options);
            outcome.finds(&format!("{A}\tf:4\tf:9")).says("among 3 IDs").says("March\" at f:1");
        }
    }
}

#[test]
fn a_table_needs_no_header_for_a_number() {
    check("a,7\nb,7", BY_NUMBER).finds("7\tf:1\tf:2");
    check("1,5;7\n2,5;7", BY_NUMBER).finds("7\tf:1\tf:2");
}

#[test]
fn a_guard_against_rounding_is_no_part_of_an_id() {
    for guard in ["x", "'"] {
        let table = format!("id,n\n{A},a\n\"{guard}{A}\",b\n12,c\n{guard}12,d");
        check(table, BY_NAME).finds(&format!("12\tf:4\tf:5\n{A}\tf:2\tf:3"));
    }
    check("x1,x2\n2,2", BY_NUMBER).fails("f:1:");
}

#[test]
fn the_end_of_a_postgresql_dump_is_no_row() {
    check("a\t7\nb\t7\n\\.\n\n", BY_NUMBER).finds("7\tf:1\tf:2");
    check("a\t7\tb\nc\t7\t\"d\n\\.\n", BY_NUMBER).finds("7\tf:1\tf:2");
    check("7\n7\n\\.\n", &[]).finds("7\tf:1\tf:2");
    TestDir::new().file("a", "7").file("empty", "\\.\n").check(&["a", "empty"]).is_clean();
}

#[test]
fn a_cell_that_holds_json_is_only_a_cell() {
    for options in [BY_NAME, BY_NUMBER] {
        check("body\tid\n{\"_id\":1}\t7\n{\t7", options).finds("7\tf:2\tf:3");
    }
}

#[test]
fn the_separator_can_be_stated() {
    let rows = "a;b,7\nc;d,7";
    check(rows, BY_NUMBER).fails("f:1:");
    check(rows, &["--column", "2", "--separator", "comma"]).finds("7\tf:1\tf:2");
    check(format!("sep=,\n{rows}"), BY_NUMBER).finds("7\tf:2\tf:3");
    check("n|id\n\"sep=;\nx\"|7\ny|7\n", &["--column", "id"]).finds("7\tf:2\tf:4");
}

#[test]
fn each_file_has_its_own_header() {
    TestDir::new()
        .file("a.csv", format!("_id,n\nObjectId({OID}),1\n_id,n\n"))
        .file("b.csv", format!("n;_id\n1;\"ObjectId(\"\"{OID}\"\")\"\n"))
        .file("c.json", format!("{{\"_id\":{{\"$oid\":\"{OID}\"}}}}\n"))
        .file("d.csv", "Empty table\n_id,n\n")
        .check(&["--column", "_id", "a.csv", "b.csv", "c.json", "d.csv"])
        .finds(&format!("{OID}\ta.csv:2\tb.csv:2\tc.json:1"));
}

#[test]
fn a_column_must_be_there_once() {
    check("key,n\n7,1", BY_NAME).fails("f:1: no column is named \"id\"").says("key,n");
    check("key,n\n", BY_NAME).fails("f:1: no column is named");
    check("7,1\nid,n\n7,1", BY_NAME).fails("f:1:");
    check("id,id\n7,8", BY_NAME).fails("f:1: several columns");
    check("ID,id\n7,8\n9,8", BY_NAME).finds("8\tf:2\tf:3");
    check("7\n8", BY_NUMBER).fails("f:1:").says("no column 2");
    check("7", &["--column", "0"]).fails("").says("counted from 1");
}

#[test]
fn a_damaged_cell_is_never_a_header() {
    for row in ["a,174161018368504627x", "a,1.74161E+18", "a,NULL", "1,", &format!("{A},b")] {
        check(format!("{row}\nb,7"), BY_NUMBER).fails("f:1:");
        check(format!("n,id\n{row}\nb,7"), BY_NUMBER).fails("f:2:");
        check(format!("n,id\n{row}\nb,7"), BY_NAME).fails("f:2:");
    }
    check("n,id\na,\nb,7", BY_NAME).fails("f:2:");
    check("n,id\na,\nb,7", BY_NUMBER).fails("f:2:");
    check("n,id\na,oops\nb,7", BY_NUMBER).fails("f:2:");
}

#[test]
fn a_row_of_another_width_is_refused() {
    check("id,n\n1,741,610,a", BY_NAME).fails("f:2:").says("line 1 has 2 columns, but");
    check("id,n\n7,a\n17416", BY_NAME).fails("f:3:");
    check(format!("id\n7{}", ",".repeat(40_000)), BY_NAME).fails("f:2:").says("32768 columns");
}

#[test]
fn a_stray_quote_swallows_no_rows() {
    check("id,n\n7,\"a\n7,b\n", BY_NAME).fails("f:2: a quote is never closed");
    check("id,n\n7,\"a\n7,b\n8,\"c\"\n", BY_NAME).fails("f:2:").says("stray quote");
    check("id,n\n\"12\"3,a\n", BY_NAME).fails("f:2:").says("stray quote");
}

#[test]
fn tools_that_never_quote_lose_no_rows() {
    for separator in ["\t", "|"] {
        for (header, options) in [("n@id@note\n", BY_NAME), ("\n", BY_NUMBER)] {
            for notes in
                [["\"Big", "lamp", "27\""], ["\"Best\" chair", "\"", "\"a"], ["\"", "\"", "\""]]
            {
                let [a, b, c] = notes;
                let rows = format!("{header}x@7@{a}\nx@8@{b}\nx@8@{c}\n").replace('@', separator);
                for footer in ["", "(3 rows)"] {
                    check(rows.clone() + footer, options).finds("8\tf:3\tf:4").says("among 3 IDs");
                }
            }
            let rows = format!("{header}\"x@8@y\n\"x@8@y\"").replace('@', separator);
            check(rows, options).finds("8\tf:2\tf:3");
        }
    }
}

#[test]
fn a_quoted_cell_that_holds_a_row_is_in_doubt() {
    let rows = format!("id,n\n{A},\"a\n{A},b\"");
    check(&rows, BY_NAME).fails("f:2:").says("--quotes none").says("--quotes csv");
    check(&rows, &["--column", "id", "--quotes", "none"]).finds(&format!("{A}\tf:2\tf:3"));
    check(&rows, &["--column", "id", "--quotes", "csv"]).is_clean().says("among 1 ID");
    // sqlite3 does not mark a bar inside a cell either.
    check(format!("{A}|\"a|b\n{A}|c\""), &["--column", "1"]).fails("f:1:").says("--quotes none");
    check("id,n\n7,\"Jo Doe\n7,Main Street\"", BY_NAME).is_clean().says("among 1 ID");
}
