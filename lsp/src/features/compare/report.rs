//! Adding up the pairs, in the manner of shader-db's report.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::path::Path;

use nir_ir::count;
use serde::Serialize;

use super::details::Details;
use super::dump::Place;
use super::figures::{self, Figure};
use super::finished::{Code, Finished};
use super::pair::{Pair, Parting};

#[derive(Debug, Default, Serialize)]
pub(crate) struct Report {
    pub(crate) verdict: Verdict,
    pub(super) headline: String,
    /// What the figures are, and what could not be compared.
    pub(super) notes: Vec<String>,
    pub(super) shaders: [usize; 2],
    pub(super) pairs: usize,
    /// Over all shaders, paired or not. A run in which no shader has the figure has no total.
    pub(super) totals: BTreeMap<String, [Option<u64>; 2]>,
    pub(super) statistics: Vec<Statistic>,
    pub(super) hurt: List,
    pub(super) helped: List,
    /// They differ, but not in the figure that decides.
    pub(super) changed: List,
    pub(super) undecided: List,
    pub(super) unpaired: [Vec<Unpaired>; 2],
    /// If only one pair was compared.
    pub(super) pair: Option<Details>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Verdict {
    #[default]
    Same,
    Different,
    Undecided,
}

/// One figure, over the pairs in which both shaders have it.
#[derive(Debug, Default, Serialize)]
pub(super) struct Statistic {
    #[serde(flatten)]
    pub(super) sums: Figure,
    /// The sums over the pairs in which it changed.
    pub(super) affected: [u64; 2],
    pub(super) helped: usize,
    pub(super) hurt: usize,
    pub(super) worst: Option<Worst>,
}

#[derive(Debug, Serialize)]
pub(super) struct Worst {
    pub(super) name: String,
    pub(super) values: [u64; 2],
    places: [Place; 2],
    #[serde(skip)]
    harm: f64,
}

/// The largest changes first.
#[derive(Debug, Default, Serialize)]
pub(super) struct List {
    /// With those that are not listed.
    pub(super) count: usize,
    pub(super) shaders: Vec<Change>,
}

#[derive(Debug, Serialize)]
pub(super) struct Change {
    pub(super) name: String,
    pub(super) summary: String,
    pub(super) places: [Place; 2],
    /// Those that changed.
    figures: Vec<Figure>,
    pub(super) parting: Option<Parting>,
    #[serde(skip)]
    weight: f64,
}

#[derive(Debug, Serialize)]
pub(super) struct Unpaired {
    pub(super) name: String,
    #[serde(flatten)]
    pub(super) place: Place,
}

/// A report in the making. It keeps no more of the pairs than the report lists.
#[derive(Default)]
pub(super) struct Tally<'a> {
    report: Report,
    by: Option<&'a str>,
    most_listed: usize,
    /// How many pairs were judged on each [`figures::Basis`].
    bases: [usize; 3],
    by_order: usize,
    merged: usize,
    with_unread_code: usize,
    with_code_in_one: usize,
}

impl<'a> Tally<'a> {
    pub(super) fn new(by: Option<&'a str>, most_listed: usize) -> Self {
        Self { by, most_listed, ..Self::default() }
    }

    pub(super) fn add(&mut self, pair: &Pair) {
        self.report.pairs += 1;
        pair.shaders.iter().enumerate().for_each(|(side, shader)| self.add_to_totals(side, shader));
        if pair.is_cut_off() {
            let sides = pair.shaders.iter().zip(["A", "B"]).filter(|(shader, _)| shader.is_cut_off);
            let summary =
                format!("cut off or garbled in {}", sides.map(|(_, side)| side).collect::<Vec<_>>().join(" and "));
            let change = Change { figures: Vec::new(), parting: None, ..Change::new(pair, summary, 0.0) };
            return self.report.undecided.add(change, self.most_listed);
        }
        let codes = pair.shaders.each_ref().map(|shader| shader.code);
        // The next stage's figures judge the code of both, which must not count twice.
        let is_merged = codes == [Code::Merged; 2];
        let size = figures::size_among(&pair.figures).filter(|_| !is_merged);
        if let Some(size) = size {
            self.bases[size.basis() as usize] += 1;
        }
        self.merged += usize::from(is_merged);
        self.with_unread_code += usize::from(matches!(codes, [Code::Unread(_), Code::Unread(_)]));
        self.with_code_in_one += usize::from(discriminant(&codes[0]) != discriminant(&codes[1]));
        pair.figures.iter().for_each(|figure| self.add_to_statistic(pair, figure));
        if !pair.differs() {
            if let Some(doubt) = pair.doubt() {
                self.report.undecided.add(Change::new(pair, doubt.into(), 0.0), self.most_listed);
            }
            return;
        }
        self.by_order += usize::from(pair.is_by_order);
        let chosen = |name: &str| pair.figures.iter().find(|figure| figure.name.eq_ignore_ascii_case(name));
        let (list, change) = match self.by.map_or(size, chosen).filter(|figure| figure.has_changed()) {
            Some(figure) => {
                let list = if figure.harm() > 0.0 { &mut self.report.hurt } else { &mut self.report.helped };
                (list, Change::new(pair, figure.to_string(), figure.harm().abs()))
            }
            None => {
                let largest = figures::largest_change(&pair.figures);
                let summary = largest.map_or_else(|| without_figures(pair).into(), Figure::to_string);
                (&mut self.report.changed, Change::new(pair, summary, largest.map_or(0.0, |it| it.harm().abs())))
            }
        };
        list.add(change, self.most_listed);
    }

    pub(super) fn add_unpaired(&mut self, strays: &[Vec<Finished>; 2]) {
        for (side, shaders) in strays.iter().enumerate() {
            for shader in shaders {
                self.add_to_totals(side, shader);
                self.report.unpaired[side].push(Unpaired { name: shader.full_name(), place: shader.place() });
            }
        }
    }

    fn add_to_totals(&mut self, side: usize, shader: &Finished) {
        self.report.shaders[side] += 1;
        for (name, value) in shader.figures.iter().filter(|_| !shader.is_cut_off) {
            let total = &mut self.report.totals.entry(name.clone()).or_default()[side];
            *total = Some(total.unwrap_or(0) + u64::from(*value));
        }
    }

    fn add_to_statistic(&mut self, pair: &Pair, figure: &Figure) {
        let statistics = &mut self.report.statistics;
        let place = statistics.iter().position(|it| it.sums.name == figure.name).unwrap_or_else(|| {
            let sums = Figure { name: figure.name.clone(), values: [0, 0] };
            statistics.push(Statistic { sums, ..Statistic::default() });
            statistics.len() - 1
        });
        let (statistic, harm) = (&mut statistics[place], figure.harm());
        for side in 0..2 {
            statistic.sums.values[side] += figure.values[side];
            statistic.affected[side] += if figure.has_changed() { figure.values[side] } else { 0 };
        }
        statistic.helped += usize::from(harm < 0.0);
        statistic.hurt += usize::from(harm > 0.0);
        if harm > statistic.worst.as_ref().map_or(0.0, |worst| worst.harm) {
            let places = pair.shaders.each_ref().map(Finished::place);
            statistic.worst = Some(Worst { name: pair.shaders[1].full_name(), values: figure.values, places, harm });
        }
    }

    pub(super) fn finish(mut self, runs: [&Path; 2]) -> Result<Report, String> {
        if let Some(side) = self.report.shaders.iter().position(|&shaders| shaders == 0) {
            return Err(format!("{} has no NIR shader", runs[side].display()));
        }
        let names = || self.report.statistics.iter().map(|statistic| statistic.sums.name.as_str());
        if let Some(by) = self.by.filter(|by| names().count() > 0 && !names().any(|it| it.eq_ignore_ascii_case(by))) {
            return Err(format!("there is no statistic `{by}`, but {}", names().collect::<Vec<_>>().join(", ")));
        }
        self.report.notes = self.notes();
        let mut report = self.report;
        // The first pair may have had no figures of the driver's.
        report.statistics.sort_by_key(|statistic| statistic.sums.basis());
        for list in [&mut report.hurt, &mut report.helped, &mut report.changed, &mut report.undecided] {
            list.trim(self.most_listed);
        }
        let differing = report.hurt.count + report.helped.count + report.changed.count;
        report.verdict = match () {
            () if differing > 0 || report.unpaired.iter().any(|shaders| !shaders.is_empty()) => Verdict::Different,
            () if report.undecided.count > 0 => Verdict::Undecided,
            () => Verdict::Same,
        };
        report.headline = headline(&report, report.pairs - differing - report.undecided.count);
        Ok(report)
    }

    fn notes(&self) -> Vec<String> {
        let [driver, listing, nir] = self.bases;
        let notes = [
            (driver, "Judged by the driver's own figures"),
            (listing, "Judged by the length of the driver's listing, for lack of its figures"),
            (nir, "Judged by NIR counts, for lack of the driver's figures"),
            (self.merged, "Judged with the next stage, into which the driver merged them"),
            (self.with_code_in_one, "Code not compared, since only one run lists it in full"),
            (self.with_unread_code, "Code compared only as text, since it is not AMD's or Asahi's with its bytes"),
            (self.by_order, "Paired by their order, among shaders with one hash, name and stage"),
        ];
        let applying = notes.into_iter().filter(|&(pairs, _)| pairs > 0);
        applying.map(|(pairs, note)| format!("{note}: {}.", count(pairs, "pair"))).collect()
    }
}

fn without_figures(pair: &Pair) -> &'static str {
    match (pair.nir_differs, pair.code_differs) {
        (true, Some(true)) => "other NIR and code, the same figures",
        (true, _) => "other NIR, the same figures",
        (false, Some(true)) => "other code, the same NIR and figures",
        (false, _) => "other passes, the same result",
    }
}

/// "12 pairs: 1 hurt, 3 helped, 8 the same. 2 shaders only in B."
fn headline(report: &Report, same: usize) -> String {
    let kinds = [
        (report.hurt.count, "hurt"),
        (report.helped.count, "helped"),
        (report.changed.count, "otherwise changed"),
        (report.undecided.count, "undecided"),
        (same, "the same"),
    ];
    let kinds: Vec<_> = kinds.iter().filter(|(pairs, _)| *pairs > 0).map(|(it, kind)| format!("{it} {kind}")).collect();
    let mut headline = match report.pairs {
        0 => "No shader has the hash, name and stage of one in the other run.".into(),
        pairs => format!("{}: {}.", count(pairs, "pair"), kinds.join(", ")),
    };
    for (shaders, run) in report.unpaired.iter().zip(["A", "B"]).filter(|(shaders, _)| !shaders.is_empty()) {
        headline += &format!(" {} only in {run}.", count(shaders.len(), "shader"));
    }
    headline
}

impl Change {
    fn new(pair: &Pair, summary: String, weight: f64) -> Self {
        Self {
            name: pair.shaders[1].full_name(),
            summary,
            places: pair.shaders.each_ref().map(Finished::place),
            figures: pair.figures.iter().filter(|figure| figure.has_changed()).cloned().collect(),
            parting: pair.parting.clone(),
            weight,
        }
    }
}

impl List {
    fn add(&mut self, change: Change, most_listed: usize) {
        self.count += 1;
        self.shaders.push(change);
        if self.shaders.len() / 2 > most_listed {
            self.trim(most_listed);
        }
    }

    fn trim(&mut self, most_listed: usize) {
        self.shaders.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        self.shaders.truncate(most_listed);
    }
}
