//! Runs the shell steps of the CI recipes in `docs/ci.md` on a small repository. What the services do around those
//! steps, such as keeping a cache, is imitated.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use itertools::Itertools;
use regex::Regex;
use serde_yaml::Value;

use crate::support::{OPTLENS, Project, assert_has, repository};

const FAST: &str = "void scale(int *a, int n) {\n  for (int i = 1; i < n; i++) a[i] += 3;\n}\n";
const SLOW: &str = "void scale(int *a, int n) {\n  for (int i = 1; i < n; i++) a[i] += a[i - 1] / 3;\n}\n";

fn recipe(heading: &str) -> String {
    let page = fs::read_to_string(repository("docs/ci.md")).unwrap();
    let block = page.split_once(&format!("### {heading}\n")).unwrap().1.split("```").nth(1).unwrap();
    block.split_once('\n').unwrap().1.to_owned()
}

/// One run of a recipe, in a checkout of its own.
struct Job<'a> {
    project: &'a Project,
    is_request: bool,
    /// Of optlens.
    revision: &'a str,
    variables: Vec<(&'static str, String)>,
    log: String,
}

impl Job<'_> {
    fn sh(&mut self, script: &str) -> bool {
        let tools = [self.project.path("bin"), self.project.path("home/.cargo/bin")];
        let path = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths(tools.into_iter().chain(std::env::split_paths(&path))).unwrap();
        let mut command = self.project.command("sh -ec");
        command
            .arg(script)
            .current_dir(self.project.path("job"))
            .env("PATH", path)
            .env("HOME", self.project.path("home"))
            .env("OPTLENS_REV", self.revision)
            .env("TMPDIR", self.project.path("."));
        let output = command.envs(self.variables.clone()).output().unwrap();
        self.log += &String::from_utf8_lossy(&[output.stdout, output.stderr].concat());
        output.status.success()
    }

    /// Returns whether `from` was there.
    fn copy(&self, from: &str, to: &str) -> bool {
        fs::create_dir_all(self.project.path(to).parent().unwrap()).unwrap();
        fs::copy(self.project.path(from), self.project.path(to)).is_ok()
    }

    fn commit(&self, revision: &str) -> String {
        self.project.ok(&format!("git -C origin rev-parse {revision}")).trim().to_owned()
    }
}

fn github(job: &mut Job<'_>) -> bool {
    let workflow: Value = serde_yaml::from_str(&recipe("GitHub Actions")).unwrap();
    job.variables.extend(["GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT"].map(|name| (name, format!("../{name}"))));
    job.project.ok("rm -rf home");
    let (event, mut has_program) = (if job.is_request { "'pull_request'" } else { "'push'" }, false);
    let program_key = workflow["jobs"]["report"]["steps"][1]["with"]["key"].as_str().unwrap();
    let kept_program = format!("programs/{}", program_key.replace("${{ env.OPTLENS_REV }}", job.revision));
    workflow["jobs"]["report"]["steps"].as_sequence().unwrap().iter().all(|step| {
        let is_due = match step["if"].as_str() {
            Some("steps.program.outputs.cache-hit != 'true'") => !has_program,
            condition => condition.is_none_or(|condition| condition.ends_with(event)),
        };
        let path = step["with"]["path"].as_str().unwrap_or_default();
        let file = path.strip_prefix('~').map_or(format!("job/{path}"), |rest| format!("home{rest}"));
        match (step["uses"].as_str().unwrap_or_default(), path.starts_with('~')) {
            _ if !is_due => {}
            ("", _) => return job.sh(step["run"].as_str().unwrap()),
            ("actions/cache/restore@v4", true) => has_program = job.copy(&kept_program, &file),
            ("actions/cache/save@v4", true) => assert!(job.copy(&file, &kept_program)),
            ("actions/cache/save@v4", false) => assert!(job.copy(&file, &format!("kept/{}", job.commit("HEAD")))),
            ("actions/cache/restore@v4", false) => {
                let output = job.project.read("GITHUB_OUTPUT");
                job.copy(&format!("kept/{}", output.lines().last().unwrap().trim_start_matches("commit=")), &file);
            }
            _ => {}
        }
        true
    })
}

fn gitlab(job: &mut Job<'_>) -> bool {
    let pipeline: Value = serde_yaml::from_str(&recipe("GitLab")).unwrap();
    if job.is_request {
        job.variables.push(("CI_MERGE_REQUEST_DIFF_BASE_SHA", job.commit("HEAD^1")));
    }
    let own = &pipeline[if job.is_request { "optlens-gate" } else { "optlens-report" }];
    let steps = [&pipeline[".optlens"]["before_script"], &own["script"]].map(|steps| steps.as_sequence().unwrap());
    let cache = &own.get("cache").unwrap_or(&pipeline[".optlens"]["cache"])[0];
    let kept = format!("programs/{}", cache["key"].as_str().unwrap().replace("$OPTLENS_REV", job.revision));
    let program = format!("job/{}/bin/optlens", cache["paths"][0].as_str().unwrap());
    job.project.ok("rm -rf home");
    job.copy(&kept, &program);
    let has_passed = job.sh(&steps.into_iter().flatten().map(|step| step.as_str().unwrap()).join("\n"));
    assert!(job.copy(&program, &kept));
    has_passed
}

fn jenkins(job: &mut Job<'_>) -> bool {
    let step =
        Regex::new(r"(?m)^ *(?:sh '(.*)'|archiveArtifacts '(\S+\.optlens)'|copyArtifacts .*filter: '(.*)')$").unwrap();
    let (pipeline, other) = (recipe("Jenkins"), if job.is_request { "when { branch" } else { "when { changeRequest" });
    let variable = Regex::new(r#"(?m)^ *([A-Z]+) = (".*")$"#).unwrap();
    let exports = variable.captures_iter(&pipeline).map(|it| format!("export {}={}\n", &it[1], &it[2])).join("");
    let stages = pipeline.split("stage(").filter(|stage| !stage.contains(other));
    stages.flat_map(|stage| step.captures_iter(stage)).all(|step| match [1, 2, 3].map(|group| step.get(group)) {
        [Some(script), ..] => job.sh(&[&exports, script.as_str()].concat()),
        [_, Some(file), _] => job.copy(&format!("job/{}", file.as_str()), "kept/last"),
        [.., file] => job.copy("kept/last", &format!("job/{}", file.unwrap().as_str())),
    })
}

/// Takes a repository through a regression that is refused, then accepted, and a later harmless change.
fn follow(run: fn(&mut Job<'_>) -> bool) {
    let project = Project::new();
    let install = format!(
        r#"#!/bin/sh
        echo "ran cargo $*"
        root=$HOME/.cargo
        while [ $# -gt 0 ]; do [ "$1" != --root ] || root=$2; shift; done
        mkdir -p "$root/bin"
        printf '#!/bin/sh\nexec "%s" "$@"\n' '{OPTLENS}' > "$root/bin/optlens"
        chmod +x "$root/bin/optlens""#
    );
    for (installer, script) in [("bin/cargo", install.as_str()), ("bin/apt-get", "#!/bin/sh\n")] {
        project.write(installer, script);
        fs::set_permissions(project.path(installer), fs::Permissions::from_mode(0o755)).unwrap();
    }
    project
        .write("origin/CMakeLists.txt", "cmake_minimum_required(VERSION 3.13)\nproject(p C)\nadd_library(p src/a.c)\n");
    project.ok("git init -q origin");
    let commit = |source: &str| {
        project.write("origin/src/a.c", source).ok("git -C origin add .");
        project.ok("git -C origin -c user.name=test -c user.email=test@example.com commit -qm change");
    };
    let job_at = |is_request: bool, revision: &str| {
        project.ok("sh -c 'rm -rf job && git clone -q origin job'");
        let mut job = Job { project: &project, is_request, revision, variables: Vec::new(), log: String::new() };
        (run(&mut job), job.log)
    };
    let job = |is_request: bool| job_at(is_request, "1a2b3c");

    commit(FAST);
    let (has_passed, log) = job(false);
    assert!(has_passed, "{log}");
    assert_has(&log, "cargo install --locked");
    commit(SLOW);
    let (has_passed, log) = job(true);
    assert!(!has_passed && log.contains("src/a.c") && log.contains("regressed"), "{log}");
    assert!(!log.contains("cargo install"), "optlens was compiled again: {log}");
    project.ok("rm -rf kept");
    assert!(!job(true).0, "the gate passed without its stored baseline");

    let (has_passed, log) = job(false);
    assert!(has_passed, "an accepted regression fails the main branch: {log}");
    commit(&format!("// A comment.\n{SLOW}"));
    let (has_passed, log) = job_at(true, "4d5e6f");
    assert!(has_passed, "an accepted regression blocks a later change: {log}");
    assert_has(&log, "--rev 4d5e6f");
}

#[test]
#[ignore = "needs git, CMake and a C compiler"]
fn the_github_recipe_gates_each_change_once() {
    follow(github);
}

#[test]
#[ignore = "needs git, CMake and a C compiler"]
fn the_gitlab_recipe_gates_each_change_once() {
    follow(gitlab);
}

#[test]
#[ignore = "needs git, CMake and a C compiler"]
fn the_jenkins_recipe_gates_each_change_once() {
    follow(jenkins);
}
