use oclet::{Error, ErrorKind, Maybe, ResultExt, Status};

use crate::common::refused;

#[test]
fn every_registered_code_is_named_and_explained() {
    let rows: Vec<_> = include_str!("../data/errors.tsv").lines().collect();
    assert!(rows.len() > 100);
    for row in rows {
        let (code, name) = row.split_once('\t').unwrap();
        let status: Status = name.parse().unwrap();
        assert_eq!(status.code().to_string(), code);
        assert_eq!(status.name().unwrap().parse::<Status>().unwrap(), status);
        assert!(!status.causes().unwrap().is_empty() && !status.fix().unwrap().is_empty());
    }
}

#[test]
fn a_status_parses_as_people_write_it() {
    for text in ["-54", "54", " invalid_work_group_size", "CL_INVALID_WORK_GROUP_SIZE"] {
        assert_eq!(text.parse::<Status>().unwrap(), Status::INVALID_WORK_GROUP_SIZE);
    }
    assert_eq!("-2147483648".parse::<Status>().unwrap().code(), i32::MIN);
    assert!("CL_NOTHING".parse::<Status>().is_err());
}

#[test]
fn an_unknown_code_keeps_its_number() {
    let error = Error::from_status("clFinish", -9999);
    assert_eq!(error.status().map(Status::code), Some(-9999));
    assert_eq!(error.message(), "clFinish failed with unknown status (-9999)");
}

#[test]
fn an_error_has_its_call_line_and_details() {
    let (line, result) = (line!(), Status::check("clFlush", -36));
    let error = result.unwrap_err().with_details("step 2").with_details("job 1");
    assert_eq!((error.call(), error.location().line()), (Some("clFlush"), line));
    assert_eq!(error.details(), Some("job 1: step 2"));
    assert!(error.to_string().ends_with(&format!("errors.rs:{line})")));
    assert_eq!(format!("{error:?}"), error.to_string());
}

#[test]
fn codes_written_through_a_parameter_are_checked() {
    assert_eq!(Status::check_out("clCreateBuffer", |_| 7).unwrap(), 7);
    let failed = Status::check_out("clCreateBuffer", |code| *code = -61);
    refused(failed, ErrorKind::Driver, &["clCreateBuffer", "CL_INVALID_BUFFER_SIZE"]);
}

#[test]
fn maybe_keeps_opencl_failures_and_passes_others_on() {
    assert_eq!(oclet::Result::Ok(3).maybe().unwrap().ok(), Some(3));
    assert!(matches!(Status::check("clGetDeviceInfo", -30).maybe(), Ok(Maybe::Failed(_))));
    let unrelated: oclet::Result<()> = Err(std::io::Error::other("disk full").into());
    assert_eq!(unrelated.maybe().unwrap_err().kind(), ErrorKind::Io);
}
