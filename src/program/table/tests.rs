use super::*;

/// The rows as `a.c:3=1500`, and the warnings; or the error.
fn read(text: &str) -> Result<(String, Vec<String>), String> {
    let mut warnings = Warnings::default();
    let text = crate::sources::with_plain_line_ends(text);
    let rows = parse(&text, "t", &mut warnings).map_err(|error| error.to_string())?;
    let shown = |row: &ProfileRow| match &row.place {
        Some(place) => format!("{}:{}={}", place.file, place.line, row.count),
        None => format!("?={}", row.count),
    };
    Ok((rows.iter().map(shown).collect::<Vec<_>>().join(" "), warnings.summary(9)))
}

#[test]
fn every_way_of_saving_gives_the_same_rows() {
    for text in [
        "a.c:3,1500\nsub/b.c:4,7\n",
        "Profile of 12:30\r\n\r\nplace;share;Samples\r\n\"a.c:3\";99,5;1.500\r\n;;\r\nsub/b.c:4;0,5;7,00\r\n",
        "# made by a script\n   1500 a.c:3:9\n      7 sub/b.c:4:1\n",
        "# samples of the last run\n1500 a.c:3\n7 sub/b.c:4\n",
        "# place calls count\na.c:3 4 1500\nsub/b.c:4 4 7\n",
        "file\tline\tcount\ra.c\t3\t1 500\rsub/b.c\t4\t7.0\r",
        "a.c:3|1.5E+03\nsub/b.c:4|7",
        "sep=,\na.c:3,\"1,500\"\nsub/b.c:4 , 7 ,\n",
        "1,500 a.c:3\n7 sub/b.c:4\n",
        "1,500;a.c:3\n7;sub/b.c:4\n",
        "a.c,3,1500\nsub/b.c,4,7\n",
        "Datei;Zeile;Anzahl\na.c;3;1500\nsub/b.c;4;7\n",
        "file,calls,line,count\na.c,4,3,1500\nsub/b.c,9,4,7\n",
        "file, function, line, count\na.c, f, 3, 1500\nsub/b.c, g, 4, 7\n",
        "line,file,count\n3,a.c,1500\n4,sub/b.c,7\n",
        "Hit count,Line No.,Function,File name\n1500,3,f.cold,a.c\n7,4,g,sub/b.c\n",
        ",file,line,count\n0,a.c,3.0,1500.0\n1,sub/b.c,4.0,7.0\n",
        "caller,place,count\nm.c:1,a.c:3,1500\nm.c:2,sub/b.c:4,7\n",
        "Source Line  Samples  Calls\n-----------  -------  -----\na.c:3           1500      4\nsub/b.c:4          7      1\n",
        "| place | count |\n|---|---:|\n| a.c:3 | 1500 |\n| sub/b.c:4 | 7 |\n",
        "place,note,count\na.c:3,\"two\n\"\"lines\"\"\",1500\nsub/b.c:4,,7\n",
        "place,count\na.c:3,1500\ncount,place\n7,sub/b.c:4\n",
        "99.5% 1500 a.c:3\n0.5% 7 sub/b.c:4\n",
    ] {
        assert_eq!(read(text), Ok(("a.c:3=1500 sub/b.c:4=7".to_owned(), vec![])), "{text}");
    }
}

#[test]
fn a_doubtful_row_is_named_and_costs_only_itself() {
    for (row, cause) in [
        ("a.c:4,12.5%", "`12.5%` is not a whole number of samples"),
        ("a.c:4,\"1,500.000\"", "`1,500.000` is not a whole number of samples"),
        ("a.c:4,1,500", "it has 3 cells, but the headings name 2; write 1,500 as 1500, or in quotes"),
        ("\"a.c:4,6", "it opens a quotation mark that it does not close"),
        ("a.c:4,", "it has no count"),
        ("a.c,6", "it needs both a line and a count"),
        ("TOKEN=tangerine", "it has no `file:line`"),
    ] {
        let expected = ("a.c:3=5 a.c:5=7 a.c:6=8".to_owned(), vec![format!("t:4: {SKIPPED}: {cause}")]);
        assert_eq!(read(&format!("place,count\na.c:3,5\n\n{row}\na.c:5,7\n\"a.c:6\",8\n")), Ok(expected));
    }
}

#[test]
fn a_row_of_totals_or_a_damaged_first_row_is_told() {
    for (text, line) in [("file,line,count\na.c,3,5\nTotal,3,5\n", 3), ("a.c:2x,9\na.c:3,5\n", 1)] {
        assert_eq!(read(text), Ok(("a.c:3=5".to_owned(), vec![format!("t:{line}: {SKIPPED}: it has no `file:line`")])));
    }
}

#[test]
fn an_ambiguous_table_is_refused() {
    for (text, cause) in [
        ("a.c:3,4,1500\n", "line 1: it has several numbers"),
        ("a.c:3  15 400\n", "line 1: it has several numbers"),
        ("place,hits,samples\na.c:3,4,1500\n", "line 2: it has several numbers"),
        ("file,calls,ln,count\na.c,4,3,1500\n", "line 2: it has several numbers"),
        ("a.c:3,b.c:4,1500\n", "line 1: it has several places"),
        ("place  samples  calls\na.c:3             4\n", "line 2: it has 2 cells, but the headings name 3"),
    ] {
        assert!(read(text).unwrap_err().starts_with(cause), "{text}: {:?}", read(text));
    }
}

#[test]
fn a_row_without_its_last_cells_is_read_with_a_warning() {
    let (rows, warnings) = read("place,count,note\na.c:3,1500\n").unwrap();
    assert_eq!(rows, "a.c:3=1500");
    assert_eq!(warnings, ["t:2: a row of the profile may be misread: it has 2 cells, but the headings name 3"]);
}

#[test]
fn perf_report_with_call_graphs_and_kernel_rows() {
    let report = "# Samples: 2K of event 'cpu-clock'\n#\n# Children      Self       Samples  Source:Line\n\
        # ........  ........  ............  ...........\n#\n    80.00%    75.00%          1500  a.c:3\n\
        \x20           |--68.81%--often a.c:9\n\n    25.00%    25.00%           500  handle_softirqs+130\n";
    assert_eq!(read(report), Ok(("a.c:3=1500 ?=500".to_owned(), vec![])));
    assert!(read("# Overhead  Source:Line\n 75.00%  a.c:3\n").unwrap_err().contains("with -n"));
}

#[test]
fn perf_report_of_an_uneven_event_needs_its_periods() {
    let (_, warnings) = read("# Overhead  Samples  Source:Line\n 95.00%  10  a.c:3\n 5.00%  90  a.c:4\n").unwrap();
    assert!(warnings[0].contains("--show-total-period"));
    let report = "# Overhead  Samples  Period  Source:Line\n 95.00%  10  1710  a.c:3\n 5.00%  90  90  a.c:4\n";
    assert_eq!(read(report), Ok(("a.c:3=1710 a.c:4=90".to_owned(), vec![])));
}
