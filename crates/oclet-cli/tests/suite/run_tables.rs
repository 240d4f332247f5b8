//! `oclet run` on text tables, as NumPy and spreadsheets save them.

use crate::run::Folder;
use crate::run_files::{IDLE, show};

#[test]
fn every_dialect_is_the_same_table() {
    let folder = Folder::new(IDLE);
    let utf16 = "\u{feff}a\tb\r\n1,5\t-2\r\n3\t1000\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    let tables: [&[u8]; 11] = [
        b"# x y\n1.500000000000000000e+00 -2.0e+00\n3.0e+00 1.0e+03\n",
        b"\xef\xbb\xbf1.5,-2\r\n\r\n3,1000\r\n,\r\n",
        b"My results;\n;\nGr\xf6\xdfe;\"b;\nc\"\n1,5;-2\n;\n3;1000",
        b"\"1,5\",\"-2\"\r\"3\",\"1000\"\r",
        b"  1,5 \t -2  # first\n  3\t1000\n",
        b"sep=;\n;a;b;\n;1.5;\xe2\x88\x922;\n;3;1E3;\n",
        b"x, y\nm, -\n1.5, -2\n# a remark\n3, +1000\n",
        b"1.5 -2\n# the \"second run\n3 1000\n",
        b"% a,\"b\n1.5,-2 # 5,\"\n3,1000\n",
        b"1,5   -2\n3 1000\n",
        &utf16.collect::<Vec<_>>(),
    ];
    let mut words = "floats x=@0.csv".to_owned();
    for (index, table) in tables.iter().enumerate() {
        folder.write(&format!("{index}.csv"), table);
        words += &format!(" --expect x={index}.csv");
    }
    show(&folder, &words).succeeds(&["[[1.5, -2.0], [3.0, 1000.0]]"]);
}

#[test]
fn cells_take_the_type_of_their_place() {
    let folder = Folder::new(IDLE);
    for (table, words, expected) in [
        ("9007199254740993\n2.0e+00\n", "longs", "[9007199254740993, 2]"),
        ("id,Mass\n7,0.5\n8,nan\n", "bodies", "[{mass: 0.5, id: 7}, {mass: nan, id: 8}]"),
        ("1 2 3\n4 5 6\n", "points", "[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]"),
        ("1,5\n2,25\n", "ints", "[[1, 5], [2, 25]]"),
        ("1,5\n2,25\n", "floats --decimal comma", "[1.5, 2.25]"),
        ("1,5\n2,05\n", "floats", "[1.5, 2.05]"),
        ("mass\n1,5\n2\n", "floats", "[1.5, 2.0]"),
        ("1.234;5\n", "floats --decimal point", "[1.234, 5.0]"),
    ] {
        folder.write("x.txt", table);
        show(&folder, &format!("{words} x=@x.txt")).succeeds(&[expected]);
    }
    folder.write("x.csv", "1,5\n2,25\n");
    show(&folder, "floats x=@x.csv").succeeds(&["[[1.0, 5.0], "]).fails(0, &["--decimal comma"]);
    for (table, warning) in [
        ("1\t2.000\n", "not as thousands"),
        ("a,b,c\n1.5,2,\n", "3 headings on line 1"),
        ("mass\nabout 2\n3\n", "number on line 2"),
    ] {
        folder.write("x.csv", table);
        show(&folder, "floats x=@x.csv").fails(0, &[warning]);
    }
}

#[test]
fn doubtful_tables_are_refused_at_their_line() {
    let folder = Folder::new(IDLE);
    for (table, kernel, cause) in [
        ("a,b\n1.5,2\n\n3.5\n", "floats", "line 4 has 1 numbers, but line 2 has 2"),
        ("1,,3\n4,5,6\n", "floats", "line 1: a cell is empty"),
        ("NA\n1\n", "floats", "line 1: `NA` is not a number"),
        ("a\n1\n\"\"\n2\n", "floats", "line 3: a cell is empty"),
        ("１\n2\n", "floats", "line 1: `１` is not a number"),
        ("1\r#DIV/0!\r", "floats", "line 2: `#DIV/0!` is not a number"),
        ("1.234;5\n", "floats", "`1.234` may be a fraction or thousands"),
        ("1,5;2\n2.5;3\n", "floats", "line 2 has `2.5`, but line 1 `1,5`"),
        (",a\n0,1.5\n", "floats", "first column has no name"),
        ("1\n2.5\n", "ints", "line 2: 2.5 does not fit `int`"),
        ("1 2\n3 4\n5 6\n", "points", "it has 2 columns"),
        ("id,weight\n7,1\n", "bodies", "but the fields are `mass` and `id`"),
        ("a,b\n", "floats", "no row of numbers"),
    ] {
        folder.write("x.csv", table);
        show(&folder, &format!("{kernel} x=@x.csv")).fails(1, &[cause]);
    }
}
