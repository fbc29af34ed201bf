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
    check(format!("0\n{A}"), &[]).says("among 1 ID").says("skipped \"0\"");
    check(format!("0,1\n{A},a\n0,1\n{B},b"), &["--column", "1"]).is_clean().says("among 2 IDs");
    // Above other small numbers, it is a row.
    check("0\n1\n0", &[]).finds("0\tf:1\tf:3");
    check("0,1\n0,5", &["--column", "1"]).finds("0\tf:1\tf:2");
}

#[test]
fn the_row_names_of_r_are_no_ids() {
    for separator in [" ", "\t", ","] {
        let quoted = format!("\"id\"@\"name\"\n\"1\"@{A}@\"Jo Doe\"\n\"2\"@{A}@\"Al\"");
        for table in [&quoted, &format!("id@name\n1@{A}@Jo\n2@{A}@Al")] {
            for column in ["id", "2"] {
                check(table.replace('@', separator), &["--column", column])
                    .finds(&format!("{A}\tf:2\tf:3"));
            }
        }
    }
    check(format!("\"x\"\n\"1\" {A}\n\"2\" {A}"), &["--column", "x"])
        .finds(&format!("{A}\tf:2\tf:3"));
}

#[test]
fn duckdb_prints_a_row_of_types_and_may_leave_rows_out() {
    let one = "┌───┐\n│ id │\n│ int64 │\n├───┤\n│ 7 │\n│ 7 │\n├───┤\n│ 2 rows │\n└───┘";
    let two = "┌─┬─┐\n│ id │ n │\n│ int64 │ date │\n├─┼─┤\n│ 7 │ a │\n│ 7 │ b │\n├─┴─┤\n│ 2 rows   2 columns │";
    for (table, options) in [
        (one, &[][..]),
        (one, &["--column", "1"]),
        (two, &["--column", "1"]),
        (two, &["--column", "id"]),
    ] {
        check(table, options).finds("7\tf:5\tf:6");
        check(table.replacen('7', "·", 1), options).fails("f:5:").says("shortened");
    }
}

#[test]
fn the_footers_of_other_shells_are_skipped() {
    for footer in [
        "(2 rows affected)",
        "(1 row(s) affected)",
        "Completion time: 2024-01-31T09:30:00.1234567+01:00",
        "2 rows selected.",
        "Elapsed: 00:00:00.01",
        "SQL> spool off",
    ] {
        check(format!("ID\n--\n7\n\nID\n--\n7\n\n{footer}"), &[]).finds("7\tf:3\tf:7");
        let table = format!(
            "        ID NAME\n---------- ----\n         7 Jo Doe\n         7 Al\n\n{footer}"
        );
        check(table, &["--column", "id"]).finds("7\tf:3\tf:4");
    }
    check("+--+--+\n| id | n |\n+--+--+\n| 7 | a |\n| 7 | b |", &["--column", "1"])
        .finds("7\tf:4\tf:5");
}
