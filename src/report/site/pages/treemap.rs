//! A picture of the run, in which area is time and colour is state. Each row is a tile, made of its lines.

use askama::Template;

use crate::analysis::hot::{HotRow, Spender, State};
use crate::model::Location;
use crate::report::site::Site;
use crate::report::site::page_names::{HOT, Href};
use crate::sources::last_part;
use crate::support::symbols::bare_name;
use crate::support::wording::{clipped, counted};

/// The usual size in pixels. Shapes are given in percent, so that the picture fills any column.
const WHOLE: Area = Area { x: 0.0, y: 0.0, width: 620.0, height: 250.0 };
/// A smaller part of the run has no shape of its own.
const SMALLEST_PERCENT: f64 = 0.3;
const LONGEST_LABEL: usize = 120;
/// The pixels that a line of text needs.
const TEXT_HEIGHT: f64 = 17.0;
const NARROWEST_LABEL: f64 = 40.0;

#[derive(Template)]
#[template(path = "parts/treemap.html")]
pub struct Treemap<'a> {
    tiles: Vec<Tile<'a>>,
    /// The class and the meaning of each colour that is used.
    legend: Vec<(&'static str, &'static str)>,
}

impl askama::filters::HtmlSafe for Treemap<'_> {}

struct Tile<'a> {
    area: Area,
    state: State,
    /// As many lines as fit.
    labels: Vec<String>,
    cells: Vec<Cell<'a>>,
}

struct Cell<'a> {
    area: Area,
    href: Href<'a>,
    title: String,
    line: Option<u32>,
}

#[derive(Debug, Clone, Copy)]
struct Area {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

impl Area {
    /// Parts in proportion to `weights`, which go down. It halves the weights and the longer side, again and again.
    fn split(self, weights: &[u64]) -> Vec<Area> {
        if weights.len() < 2 {
            return vec![self; weights.len()];
        }
        let sum = |weights: &[u64]| weights.iter().map(|weight| *weight as f64).sum::<f64>();
        let evenness = |count: &usize| (2.0 * sum(&weights[..*count]) - sum(weights)).abs() as u64;
        let (first, second) = weights.split_at((1..weights.len()).min_by_key(evenness).unwrap_or(1));
        let part = sum(first) / sum(weights);
        let (one, other) = if self.width >= self.height {
            let width = self.width * part;
            (Self { width, ..self }, Self { x: self.x + width, width: self.width - width, ..self })
        } else {
            let height = self.height * part;
            (Self { height, ..self }, Self { y: self.y + height, height: self.height - height, ..self })
        };
        [one.split(first), other.split(second)].concat()
    }

    fn lines_of_text(self) -> usize {
        if self.width < NARROWEST_LABEL { 0 } else { (self.height / TEXT_HEIGHT) as usize }
    }
}

/// As the attributes of an SVG shape.
impl std::fmt::Display for Area {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [x, width] = [self.x, self.width].map(|length| 100.0 * length / WHOLE.width);
        let [y, height] = [self.y, self.height].map(|length| 100.0 * length / WHOLE.height);
        write!(out, r#"x="{x:.2}%" y="{y:.2}%" width="{width:.2}%" height="{height:.2}%""#)
    }
}

impl askama::filters::HtmlSafe for Area {}

impl<'a> Treemap<'a> {
    pub fn of(site: &'a Site<'a>) -> Self {
        let heat = &site.view.heat;
        let (large, small): (Vec<&HotRow>, Vec<&HotRow>) =
            site.view.hot_rows().iter().partition(|row| heat.percent(row.samples) >= SMALLEST_PERCENT);
        let rest: u64 = small.iter().map(|row| row.samples).sum();
        let weights: Vec<u64> = large.iter().map(|row| row.samples).chain((rest > 0).then_some(rest)).collect();
        let areas = WHOLE.split(&weights);
        let mut tiles: Vec<Tile<'_>> = large.iter().zip(&areas).map(|(row, area)| tile(site, row, *area)).collect();
        if let Some(&area) = areas.get(large.len()) {
            let labels = [heat.label(Some(rest)), counted(small.len(), "small row")];
            let (title, labels) = (labels.join(" in "), labels.into_iter().take(area.lines_of_text()).collect());
            let cells = vec![Cell { area, href: Href::page(HOT, 0), title, line: None }];
            tiles.push(Tile { area, state: State::Other, labels, cells });
        }
        let used = State::ALL.iter().filter(|state| tiles.iter().any(|tile| tile.state == **state));
        Self { legend: used.map(|&state| (state.as_str(), meaning(state))).collect(), tiles }
    }
}

fn meaning(state: State) -> &'static str {
    match state {
        State::Promising => "a change to try",
        State::Stuck => "hard to mend",
        State::Vector => "vector code",
        State::Plain => "nothing known against it",
        State::Library => "library",
        State::Other => "other",
    }
}

fn tile<'a>(site: &'a Site<'a>, row: &HotRow, area: Area) -> Tile<'a> {
    let (view, (state, words)) = (site.view, site.view.state_of(row));
    let (share, name) = (view.heat.label(Some(row.samples)), row.name(site.index));
    let place = |at: Location| if at.has_file() { site.linker().place(at).text().to_owned() } else { String::new() };
    let href = |at: Location| site.layout.href(at).filter(|_| at.has_file()).unwrap_or(Href::page(HOT, 0));
    let about = format!("{share} {} {}: {words}", view.title_of(row).to_text(site.index), place(row.place));
    let about = clipped(&about, 3 * LONGEST_LABEL);
    // Tiles are narrow, so they get only the ends of names.
    let (name, file) = (bare_name(name), place(row.place));
    let (name, file) = (name.rsplit("::").next().unwrap_or(&name), last_part(&file));
    let kind = if row.spender == Spender::Loop { " loop" } else { "" };
    let labels = match area.lines_of_text() {
        1 => vec![format!("{share} {name}")],
        room => [&format!("{share}{kind}"), name, file].map(str::to_owned).into_iter().take(room).collect(),
    };
    let labels: Vec<String> = labels.iter().map(|label| clipped(label, LONGEST_LABEL).into_owned()).collect();

    let lines = row.lines.iter().filter(|(_, samples)| view.heat.percent(*samples) >= SMALLEST_PERCENT);
    let mut parts: Vec<(Option<Location>, u64)> = lines.map(|&(line, samples)| (Some(line), samples)).collect();
    let rest = row.samples.saturating_sub(parts.iter().map(|(_, samples)| samples).sum());
    parts.extend((rest > 0).then_some((None, rest)));
    let areas = area.split(&parts.iter().map(|(_, samples)| *samples).collect::<Vec<_>>());
    let cell = |(&(line, samples), own): (&(Option<Location>, u64), Area)| {
        // The number stands at the cell's foot, which the tile's labels must not reach.
        let has_room =
            own.lines_of_text() > 0 && own.y + own.height - area.y >= (labels.len() + 1) as f64 * TEXT_HEIGHT;
        let text = line.and_then(|line| site.layout.quoted_line(line, LONGEST_LABEL)).unwrap_or_default();
        let on_line = line.map(|line| format!("\n{} at {} {text}", view.heat.label(Some(samples)), place(line)));
        Cell {
            area: own,
            href: href(line.unwrap_or(row.place)),
            title: format!("{about}{}", on_line.unwrap_or_default()),
            line: line.filter(|line| has_room && parts.len() > 1 && line.file == row.place.file).map(|line| line.line),
        }
    };
    let cells = parts.iter().zip(areas).map(cell).collect();
    Tile { area, state, labels, cells }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn areas_are_in_proportion_and_do_not_overlap() {
        let weights = [500, 200, 120, 90, 50, 30, 9, 1];
        let areas = WHOLE.split(&weights);
        for (number, (one, weight)) in areas.iter().zip(weights).enumerate() {
            assert!((1000.0 * one.width * one.height / (WHOLE.width * WHOLE.height) - weight as f64).abs() < 1e-6);
            for other in &areas[..number] {
                assert!(other.x + other.width <= one.x + 1e-6 || other.y + other.height <= one.y + 1e-6);
            }
        }
    }
}
