//! Reads the text that Callgrind and Cachegrind write, as "Callgrind Format Specification" in Valgrind's manual
//! describes it. Only the first event is used, which for both is instructions.

mod stacks;

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashMap;

use super::recording::{CountedEvent, Hits, Point, Positions, ProfiledObject, Recording, SourcePlace};
use crate::model::Interner;
use crate::sources::last_part;
use crate::support::warnings::Warnings;
use stacks::{Call, Function};

/// The largest total that is read, far above real runs. Under it, sums and small multiples of counts cannot overflow.
const MOST_EVENTS: u64 = 1 << 53;
/// How many lines are searched for `events:`, which is in the header.
const HEADER_LINES: usize = 100;
/// The format has three kinds of position: `instr`, `bb` and `line`.
const MOST_COLUMNS: usize = 3;

pub fn is_in_format(text: &str) -> bool {
    text.lines().take(HEADER_LINES).any(|line| line.starts_with("events:"))
}

/// `text` may be the files of several processes, one after the other.
pub fn parse(text: &str, name: &str, warnings: &mut Warnings) -> Result<Recording> {
    let mut parser = Parser::new();
    for (number, line) in (1..).zip(text.lines()) {
        // Positions are relative to those before them, so nothing after a damaged line can be placed.
        if let Err(cause) = parser.line(line.trim()) {
            ensure!(parser.recording.total.own > 0, "line {number}: {cause}");
            warnings.add("cannot read the whole file", name, Some(number), cause);
            return Ok(parser.finish());
        }
    }
    let read = parser.recording.total.own;
    match parser.stated_total {
        Some(stated) if stated != read => {
            let detail = format!("its lines add up to {read}, but its totals are {stated}");
            warnings.add("the profile is damaged", name, None, detail);
        }
        None if parser.is_from_callgrind => warnings.add("the profile is damaged", name, None, "it is cut short"),
        _ => {}
    }
    Ok(parser.finish())
}

/// Each kind of name has its own short forms, such as `(12)`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NameKind {
    Object,
    File,
    Function,
}

#[derive(Default, Clone, Copy)]
struct CostPosition {
    process: usize,
    object: usize,
    address: Option<u64>,
    place: SourcePlace,
}

impl CostPosition {
    fn function(self) -> Function {
        Function { process: self.process, object: self.object, name: self.place.function }
    }
}

/// What a line of numbers tells of.
#[derive(Default)]
enum NumbersKind {
    #[default]
    Cost,
    Call,
    /// A conditional branch, with how often it was taken.
    Branch(Option<u64>),
}

#[derive(Default)]
struct Parser<'a> {
    recording: Recording,
    names: Interner<&'a str>,
    short_names: HashMap<(NameKind, &'a str), usize>,
    objects_by_name: HashMap<usize, usize>,
    /// What each of the first numbers of a line is, and its last value.
    columns: Vec<(&'a str, u64)>,
    event: Option<&'a str>,
    current: CostPosition,
    called_object: Option<usize>,
    called_function: usize,
    next_line: NumbersKind,
    /// Each call's place and callee, and its cost with all that the callee called in turn.
    calls: Vec<(CostPosition, Function, u64)>,
    /// A point in each function, and its own cost.
    own_by_function: HashMap<Function, (u32, u64)>,
    stated_total: Option<u64>,
    is_from_callgrind: bool,
}

impl<'a> Parser<'a> {
    fn new() -> Self {
        let mut parser = Self { columns: vec![("line", 0)], ..Self::default() };
        (parser.recording.positions, parser.recording.omits_kernel) = (Positions::Addresses, true);
        // Cachegrind names no objects.
        let unknown = parser.intern("");
        parser.object_named(unknown);
        parser
    }

    fn line(&mut self, line: &'a str) -> Result<()> {
        if line.is_empty() || line.starts_with('#') {
            return Ok(());
        }
        if line.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '*')) {
            return self.costs(line);
        }
        let at = line.find(['=', ':']).context("it is no line of Callgrind's format")?;
        let (key, value) = (&line[..=at], line[at + 1..].trim_start());
        match key {
            "ob=" => self.current.object = self.object(value)?,
            "cob=" => self.called_object = Some(self.object(value)?),
            "fl=" => {
                self.current.place.file = self.name(NameKind::File, value)?;
                self.current.place.function_file = self.current.place.file;
            }
            "fi=" | "fe=" => self.current.place.file = self.name(NameKind::File, value)?,
            "fn=" => self.current.place.function = self.name(NameKind::Function, value)?,
            "cfn=" => self.called_function = self.name(NameKind::Function, value)?,
            // These matter only because they may introduce a short form.
            "cfi=" | "cfl=" | "jfi=" => drop(self.name(NameKind::File, value)?),
            "jfn=" => drop(self.name(NameKind::Function, value)?),
            "calls=" => self.next_line = NumbersKind::Call,
            // Callgrind writes how often it was taken, a slash, and how often it ran.
            "jcnd=" => {
                self.next_line = NumbersKind::Branch(value.split_once('/').and_then(|(taken, _)| taken.parse().ok()))
            }
            // The rest of a command may hold secrets.
            "cmd:" => self.current.process = self.intern(last_part(value.split(' ').next().unwrap_or(value))),
            "positions:" => {
                self.columns = value.split_whitespace().take(MOST_COLUMNS).map(|column| (column, 0)).collect()
            }
            "events:" => {
                let event = value.split_whitespace().next().context("it names no event")?;
                ensure!(*self.event.get_or_insert(event) == event, "this part counts another event than the first");
                self.recording.unit = if event == "Ir" { CountedEvent::Instructions } else { CountedEvent::Events };
            }
            "totals:" => {
                let total = number(value.split_whitespace().next().unwrap_or("0"))?;
                self.stated_total = Some(self.stated_total.unwrap_or(0).saturating_add(total));
            }
            "creator:" => self.is_from_callgrind = value.starts_with("callgrind"),
            _ => {}
        }
        Ok(())
    }

    fn costs(&mut self, line: &str) -> Result<()> {
        let mut words = line.split_ascii_whitespace();
        let mut position = self.current;
        for (column, last) in &mut self.columns {
            let word = words.next().context("it has too few numbers")?;
            *last = match word.split_at_checked(1) {
                Some(("*", "")) => *last,
                Some(("+", step)) => last.wrapping_add(number(step)?),
                Some(("-", step)) => last.wrapping_sub(number(step)?),
                _ => number(word)?,
            };
            match *column {
                "instr" => position.address = Some(*last),
                "line" => position.place.line = u32::try_from(*last).unwrap_or(0),
                _ => {}
            }
        }
        let cost = words.next().map_or(Ok(0), number)?;
        match std::mem::take(&mut self.next_line) {
            NumbersKind::Call => {
                let object = self.called_object.take().unwrap_or(position.object);
                let callee = Function { process: position.process, object, name: self.called_function };
                self.calls.extend((cost > 0).then_some((position, callee, cost)));
            }
            NumbersKind::Branch(Some(jumps)) => {
                self.recording.has_jumps = true;
                self.add(position, Hits { jumps, ..Hits::default() });
            }
            _ if cost > 0 => {
                ensure!(cost <= MOST_EVENTS - self.recording.total.own, "its count is too large");
                self.recording.total.own += cost;
                self.recording.total.events += cost;
                let point = self.add(position, Hits { own: cost, events: cost, ..Hits::default() });
                self.own_by_function.entry(position.function()).or_insert((point, 0)).1 += cost;
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns the position's point. Without addresses, a function has only one.
    fn add(&mut self, position: CostPosition, more: Hits) -> u32 {
        let add = |hits: &mut Hits| {
            hits.own += more.own;
            hits.events += more.events;
            hits.in_callee += more.in_callee;
            hits.jumps = hits.jumps.saturating_add(more.jumps);
        };
        let (recording, function) = (&mut self.recording, Some(position.place.function));
        add(recording.objects[position.object].lines.entry(position.place).or_default());
        if let Some(address) = position.address {
            let (point, hits) = recording.hits_at(position.object, address, function);
            add(hits);
            return point;
        }
        let first = || {
            recording.points.push(Point { object: position.object, function });
            (recording.points.len() as u32 - 1, 0)
        };
        self.own_by_function.entry(position.function()).or_insert_with(first).0
    }

    /// As with perf's call chains, a call gets its part of the callee's own cost, and none of deeper calls'.
    fn finish(mut self) -> Recording {
        let calls = std::mem::take(&mut self.calls);
        let mut inclusive_by_callee: HashMap<Function, u128> = HashMap::default();
        for &(_, callee, inclusive) in &calls {
            *inclusive_by_callee.entry(callee).or_default() += u128::from(inclusive);
        }
        let mut calls_of: HashMap<Function, Vec<Call>> = HashMap::default();
        for (from, callee, inclusive) in calls {
            let own = self.own_by_function.get(&callee).map_or(0, |(_, cost)| *cost);
            let part = u128::from(own) * u128::from(inclusive) / inclusive_by_callee[&callee];
            let point = self.add(from, Hits { in_callee: part as u64, ..Hits::default() });
            calls_of.entry(callee).or_default().push(Call { caller: from.function(), point, inclusive });
        }
        // What is too small to be split goes to the last call, which is then the costliest.
        calls_of.values_mut().for_each(|calls| calls.sort_by_key(|call| call.inclusive));
        self.recording.stacks = stacks::of(&self.own_by_function, &calls_of, self.recording.total.own);
        Recording { names: self.names.into_values().into_iter().map(str::to_owned).collect(), ..self.recording }
    }

    /// `name`, `(12) name`, or `(12)` for a name that was given before.
    fn name(&mut self, kind: NameKind, text: &'a str) -> Result<usize> {
        let short = text.strip_prefix('(').filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let Some((short, name)) = short.and_then(|rest| rest.split_once(')')) else { return Ok(self.intern(text)) };
        if name.is_empty() {
            return self.short_names.get(&(kind, short)).copied().context("it uses a name that was never given");
        }
        let name = self.intern(name.trim_start());
        self.short_names.insert((kind, short), name);
        Ok(name)
    }

    fn intern(&mut self, name: &'a str) -> usize {
        self.names.intern(name) as usize
    }

    fn object(&mut self, text: &'a str) -> Result<usize> {
        let name = self.name(NameKind::Object, text)?;
        Ok(self.object_named(name))
    }

    fn object_named(&mut self, name: usize) -> usize {
        let objects = &mut self.recording.objects;
        *self.objects_by_name.entry(name).or_insert_with(|| {
            objects.push(ProfiledObject { path: self.names.values()[name].into(), ..Default::default() });
            objects.len() - 1
        })
    }
}

fn number(word: &str) -> Result<u64> {
    let parsed = word.strip_prefix("0x").map_or_else(|| word.parse(), |digits| u64::from_str_radix(digits, 16));
    match parsed {
        Ok(number) => Ok(number),
        // Cachegrind's way to write no events.
        Err(_) if word == "." => Ok(0),
        Err(_) => bail!("it has something else where a number belongs"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROFILE: &str = "creator: callgrind-3\npositions: instr line\nevents: Ir Dr\nob=(1) /app\nfl=(1) a.c\n\
        fn=(1) main\n0x10 7 1 9\njfi=(2) b.h\njump=1 +9 +9\n* *\ncfn=(2) work\ncalls=1 0x40 +20\n+2 +1 30\n\
        cfn=(2)\ncalls=3 0x40 +19\n+5 * 90\nfn=(2)\n0x40 27 20\nfi=(2)\n+4 -24 40\ntotals: 61\n";

    #[test]
    fn short_names_relative_positions_and_calls() {
        let mut warnings = Warnings::default();
        let recording = parse(PROFILE, "out", &mut warnings).unwrap();
        let (app, names) = (&recording.objects[1], &recording.names);
        let mut hits: Vec<_> = app.hits.iter().map(|(address, hits)| (*address, hits.own, hits.in_callee)).collect();
        hits.sort_unstable();
        assert_eq!(hits, [(0x10, 1, 0), (0x12, 0, 15), (0x17, 0, 45), (0x40, 20, 0), (0x44, 40, 0)]);
        let (place, _) = app.lines.iter().find(|(_, hits)| hits.own == 40).unwrap();
        let named = [place.file, place.function, place.function_file].map(|name| names[name].as_str());
        assert_eq!((named, place.line, warnings.count()), (["b.h", "work", "a.c"], 3, 0));
    }

    #[test]
    fn a_functions_cost_goes_to_its_calls_by_what_they_cost() {
        let recording = parse(PROFILE, "out", &mut Warnings::default()).unwrap();
        let point = |address: u64| recording.objects[1].hits[&address].point.unwrap();
        let stacks: Vec<_> = recording.stacks.iter().map(|stack| (stack.points.clone(), stack.events)).collect();
        let of_work = |call: u64| vec![point(0x40), point(call)];
        assert_eq!(stacks, [(vec![point(0x10)], 1), (of_work(0x12), 15), (of_work(0x17), 45)]);
    }

    #[test]
    fn a_profile_that_is_cut_anywhere_is_never_taken_for_whole() {
        for length in PROFILE.find("ob=").unwrap()..PROFILE.len() - 1 {
            let mut warnings = Warnings::default();
            assert!(parse(&PROFILE[..length], "out", &mut warnings).is_err() || warnings.count() == 1, "{length}");
        }
    }
}
