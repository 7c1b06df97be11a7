//! The packaged crate must hold everything that the program compiles in.

use crate::support::{Project, files_in, repository};

#[test]
#[ignore = "runs `cargo package`"]
fn the_package_holds_every_source_template_and_asset() {
    let project = Project::new();
    let listed = project
        .ok(&format!("cargo package --list --allow-dirty --manifest-path '{}'", repository("Cargo.toml").display()));
    for folder in ["src", "templates", "static"] {
        for name in files_in(&repository(folder)).keys() {
            assert!(listed.lines().any(|line| line == format!("{folder}/{name}")), "{folder}/{name} is not packaged");
        }
    }
}
