//! A report as text for a terminal, or as Markdown for a merge request.

use std::ops::Range;

use super::details::{Changes, Details};
use super::dump::Place;
use super::figures::{Figure, movement};
use super::report::{List, Report, Statistic};
use crate::features::{markdown, table};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Text,
    Markdown,
}

impl Style {
    /// What comes from a dump, or names one.
    fn quote(self, text: &str) -> String {
        let line = text.replace(['\n', '\r'], " ");
        if self == Style::Markdown && !line.is_empty() { markdown::code(&line) } else { line }
    }

    fn table<const COLUMNS: usize>(
        self,
        title: &str,
        heading: [&str; COLUMNS],
        rows: impl Iterator<Item = [String; COLUMNS]>,
        numbers: Range<usize>,
    ) -> Option<String> {
        let rows: Vec<_> = [heading.map(String::from)].into_iter().chain(rows).collect();
        (rows.len() > 1).then(|| match self {
            Style::Text => format!("{title}:\n{}", table::text(&rows, numbers)),
            Style::Markdown => format!("**{title}**\n\n{}", table::markdown(&rows, numbers)),
        })
    }

    fn diff(self, unified: &str) -> String {
        if self == Style::Markdown { markdown::block("diff", unified.trim_end()) + "\n" } else { unified.into() }
    }
}

pub(crate) fn report(report: &Report, style: Style) -> String {
    let opening = [&report.headline].into_iter().chain(&report.notes).map(|sentence| format!("{sentence}\n"));
    let mut sections = vec![opening.collect()];
    let lists = [
        ("Hurt", &report.hurt),
        ("Helped", &report.helped),
        ("Otherwise changed", &report.changed),
        ("Undecided", &report.undecided),
    ];
    match &report.pair {
        Some(pair) => {
            sections.extend(report.undecided.shaders.iter().map(|change| format!("Undecided: {}.\n", change.summary)));
            sections.extend(lists.iter().filter_map(|(_, list)| partings(list, style)));
            sections.extend(details(pair, style));
        }
        None => {
            sections.extend(statistics(&report.statistics, style));
            for (title, list) in lists {
                sections.extend(changes(title, list, style).into_iter().chain(partings(list, style)));
            }
            sections.extend(unpaired(report, style));
        }
    }
    sections.join("\n")
}

/// As `--shader` takes them.
fn numbers([first, second]: &[Place; 2]) -> String {
    format!("{},{}", first.shader, second.shader)
}

fn statistics(all: &[Statistic], style: Style) -> Vec<String> {
    let changed = || all.iter().filter(|statistic| statistic.helped + statistic.hurt > 0);
    let sums = changed().map(|Statistic { sums, affected, helped, hurt, .. }| {
        [style.quote(&sums.name), movement(sums.values), movement(*affected), helped.to_string(), hurt.to_string()]
    });
    let worst = changed().filter_map(|statistic| {
        let worst = statistic.worst.as_ref()?;
        Some([style.quote(&statistic.sums.name), movement(worst.values), style.quote(&worst.name)])
    });
    let tables = [
        style.table(
            "Totals that changed",
            ["statistic", "in all pairs", "in those affected", "helped", "hurt"],
            sums,
            3..5,
        ),
        style.table("The worst of each", ["statistic", "change", "shader"], worst, 0..0),
    ];
    tables.into_iter().flatten().collect()
}

fn changes(title: &str, list: &List, style: Style) -> Option<String> {
    let rows = list.shaders.iter().map(|it| [style.quote(&it.summary), numbers(&it.places), style.quote(&it.name)]);
    let title = match list.shaders.len() {
        listed if listed < list.count => format!("{title}, the first {listed} of {}", list.count),
        _ => title.into(),
    };
    style.table(&title, ["change", "numbers", "shader"], rows, 1..2)
}

fn partings(list: &List, style: Style) -> Option<String> {
    let rows = list.shaders.iter().filter_map(|change| {
        let parting = change.parting.as_ref()?;
        Some([style.quote(&change.name), numbers(&parting.places), style.quote(&parting.message)])
    });
    style.table("Their first copies that differ", ["shader", "numbers", "passes"], rows, 1..2)
}

fn unpaired(report: &Report, style: Style) -> Vec<String> {
    if report.unpaired.iter().all(Vec::is_empty) {
        return Vec::new();
    }
    let mut sections = Vec::new();
    for (shaders, title) in report.unpaired.iter().zip(["Only in A", "Only in B"]) {
        let rows = shaders.iter().map(|shader| [shader.place.shader.to_string(), style.quote(&shader.name)]);
        sections.extend(style.table(title, ["number", "shader"], rows, 0..1));
    }
    let spell = |total: Option<u64>| total.map_or("none".into(), |total| total.to_string());
    let changed = report.totals.iter().filter(|(_, [before, after])| before != after);
    let rows = changed.map(|(name, [before, after])| [style.quote(name), spell(*before), spell(*after)]);
    sections.extend(style.table("Totals with the unpaired shaders", ["statistic", "A", "B"], rows, 1..3));
    sections
}

fn details(pair: &Details, style: Style) -> Vec<String> {
    let counts = |title: &str, what: &str, figures: &[Figure]| {
        let row = |Figure { name, values: [before, after] }: &Figure| {
            let change = format!("{:+}", *after as i64 - *before as i64);
            [style.quote(name), before.to_string(), after.to_string(), change]
        };
        style.table(title, [what, "A", "B", "change"], figures.iter().map(row), 1..4)
    };
    let mut sections = Vec::from_iter(counts("Figures", "statistic", &pair.figures));
    for (title, changes) in [("NIR", Some(&pair.nir)), ("The driver's code", pair.code.as_ref())] {
        let Some(Changes { opcodes, diff, note }) = changes else { continue };
        sections.extend(counts(title, "opcode", opcodes));
        sections.extend(note.map(|note| format!("{note}\n")));
        sections.extend((!diff.unified.is_empty()).then(|| style.diff(&diff.unified)));
    }
    // Both parts may have the same note.
    sections.dedup();
    sections
}
