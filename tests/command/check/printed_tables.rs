//! Tests of `check` on the tables that database shells and pandas print.

use super::{A, B, OID, TestDir, check};

#[test]
fn psql_may_draw_boxes_and_print_bytes_and_times() {
    let one_column = format!("╔════╗\n║ id ║\n╠════╣\n║ \\x{OID} ║\n╚════╝\n(1 row)\n\\\\x{OID}");
    check(one_column, &[]).finds(&format!("{OID}\tf:4\tf:7"));
    let boxed = format!(
        "┌──┬──┐\n│ n │ id │\n├──┼──┤\n│ a|b, c │ {A} │\n│   │ {A} │\n└──┴──┘\nTime: 1234.567 ms (00:01.235)"
    );
    for column in ["id", "2"] {
        check(&boxed, &["--column", column]).finds(&format!("{A}\tf:4\tf:5"));
    }
    check(&boxed, &[]).fails("f:4:").says("--column");
    check("id  n\n─── ─\n  7 1\n  7 2", &["--column", "id"]).finds("7\tf:3\tf:4");
    check("7\n2 rows in set (0.00 sec)\nTime: 0,5 ms\n7", &[]).finds("7\tf:1\tf:4");
    check("7\n\\x56e1", &[]).fails("f:2:").says("24 hex digits");
}

#[test]
fn columns_may_be_set_apart_by_spaces() {
    let aligned = format!(
        "full name  id                   note\n\
         ---------  -------------------  ----\n\
         Doe, Zoë   {A}  a  b\n\
         \x20          {B}\n\
         Al         {A}  7\n"
    );
    let unaligned = format!("name id\n\nJo {A}\nBo {B}\nAl {A}");
    for (table, column) in
        [(&aligned, "id"), (&aligned, "2"), (&unaligned, "id"), (&unaligned, "2")]
    {
        check(table, &["--column", column]).finds(&format!("{A}\tf:3\tf:5")).says("among 3 IDs");
    }
    check(format!("{A} Jo\n{A} Jo Doe"), &["--column", "1"]).finds(&format!("{A}\tf:1\tf:2"));
    check("name  id\nJo    7\nAl    7", &["--column", "id"]).finds("7\tf:2\tf:3");
    check(&unaligned, &[]).fails("f:3:").says("--column");
    let test_dir = TestDir::new().file("empty", "name  id\n----  --").file("full", aligned);
    test_dir.check(&["--column", "id", "empty", "full"]).says("among 3 IDs");
}

#[test]
fn a_neighbour_is_never_taken_for_a_missing_cell() {
    check("id    name\n      Jo\n7     Al", &["--column", "id"]).fails("f:2:").says("export CSV");
    let header = format!("n  id                   parent\n1  {A}  7\n");
    check(format!("{header}2                       {B}"), &["--column", "id"]).fails("f:3:");
    check(format!("n id parent\n1 {A} 7\n2 {B}"), &["--column", "id"]).fails("f:3:");
}

#[test]
fn the_index_that_pandas_prints_is_no_id() {
    for header in ["id name", "id   name"] {
        let table = format!("{:20}{header}\n0  {A} Bobby\n1  {A}  Al", "");
        check(table, &["--column", "id"]).finds(&format!("{A}\tf:2\tf:3"));
    }
}

#[test]
fn the_header_of_pandas_is_no_id() {
    let frame = format!(",0,1\n0,{A},{B}\n,0,1\n0,7,8\n");
    for column in ["2", "3"] {
        check(&frame, &["--column", column]).is_clean().says("among 2 IDs").says("\",0,1\" at f:1");
    }
    check(format!(" , 0,\n0, {A},"), &["--column", "2"]).says("among 1 ID");
    // Without an index, the header cannot be told from a row for certain.
    check(format!("0\n{A}"), &[]).says("warning: f: line 1").says("--skip 1");
    check(format!("0,1\na,{A}"), &["--column", "2"]).says("warning: f: line 1");
    assert!(!check("0\n1\n2", &[]).err.contains("warning"));
}
