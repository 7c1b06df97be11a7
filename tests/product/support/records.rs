//! Small records in LLVM's layout. A place is `file:line:column`, and a function is `symbol@file:line`.

fn location(indent: &str, place: &str) -> String {
    let mut parts = place.split(':').chain(["0"]);
    let [file, line, column] = [(); 3].map(|()| parts.next().unwrap());
    format!("{indent}DebugLoc:        {{ File: '{file}', Line: {line}, Column: {column} }}\n")
}

/// `title` is `Tag pass Name`. An arg's value may end in `@place`.
pub fn record(title: &str, place: &str, function: &str, args: &[(&str, &str)]) -> String {
    let [tag, pass, name] = title.split(' ').collect::<Vec<_>>()[..] else { panic!("{title}") };
    let symbol = function.split('@').next().unwrap();
    let mut text =
        format!("--- !{tag}\nPass: {pass}\nName: {name}\n{}Function: '{symbol}'\nArgs:\n", location("", place));
    for (key, value) in args {
        let (value, place) = value.split_once('@').map_or((*value, None), |(value, place)| (value, Some(place)));
        text += &format!("  - {key}: '{value}'\n{}", place.map(|place| location("    ", place)).unwrap_or_default());
    }
    text + "...\n"
}

pub fn hot(hotness: u64, record: String) -> String {
    record.replacen("Args:", &format!("Hotness: {hotness}\nArgs:"), 1)
}

pub fn note(place: &str, function: &str, message: &str) -> String {
    record("Missed pass Name", place, function, &[("String", message)])
}

/// `name` is `Inlined`, `TooCostly`, `NoDefinition`, or the reason of a `NeverInline`.
pub fn call(name: &str, place: &str, caller: &str, callee: &str) -> String {
    let args = [("Callee", callee), ("String", " into "), ("Caller", caller)];
    match name {
        "Inlined" => record("Passed inline Inlined", place, caller, &args),
        "NoDefinition" => record("Missed inline NoDefinition", place, caller, &args),
        "TooCostly" => record(
            "Missed inline TooCostly",
            place,
            caller,
            &[&args[..], &[("Cost", "700"), ("Threshold", "225")]].concat(),
        ),
        reason => record("Missed inline NeverInline", place, caller, &[&args[..], &[("Reason", reason)]].concat()),
    }
}

pub fn emitted(function: &str, instructions: u32) -> String {
    let place = function.split_once('@').unwrap().1;
    record("Analysis asm-printer InstructionCount", place, function, &[("NumInstructions", &instructions.to_string())])
}

pub fn vectorizer(is_done: bool, place: &str, function: &str) -> String {
    let title = if is_done { "Passed loop-vectorize Vectorized" } else { "Missed loop-vectorize MissedDetails" };
    record(title, place, function, &[("String", "verdict")])
}
