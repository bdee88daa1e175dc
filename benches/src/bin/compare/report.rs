//! Writes a row's results for people or for scripts.

use std::io::{self, Write};

use dotwork_benches::{Comparison, Role};

/// Times closer than this factor are within the noise of a shared machine.
const TIE: f64 = 1.15;

/// A heading with the verdict, then every contender, best first, with its figure over ours.
pub fn table(comparison: &Comparison<'_>, out: &mut impl Write) -> io::Result<()> {
    let workload = &comparison.workload;
    write!(out, "{} ({}), target {}", workload.name, workload.unit.label(), workload.target)?;
    if let Some(ratio) = comparison.ratio() {
        let verdict = if ratio >= workload.target { "met" } else { "MISSED" };
        let is_tie = workload.unit.is_time() && (1.0 / TIE..TIE).contains(&ratio);
        write!(
            out,
            ": ratio {}, {verdict}{}",
            rounded(ratio),
            if is_tie { ", a tie" } else { "" }
        )?;
    }
    writeln!(out)?;
    let best = comparison.theirs().map(|figure| figure.contender.name);
    for figure in &comparison.figures {
        let contender = figure.contender;
        let ratio =
            comparison.ours().map(|ours| format!("{}x", rounded(figure.value / ours.value)));
        let note = match contender.role {
            Role::Ours => "ours",
            _ if best == Some(contender.name) => "the one to beat",
            _ if workload.opponents.include(contender) => "",
            _ => "not counted",
        };
        let (name, value, ratio) =
            (contender.name, rounded(figure.value), ratio.unwrap_or_default());
        writeln!(out, "{}", format!("  {name:<16} {value:>9} {ratio:>9}  {note}").trim_end())?;
    }
    if comparison.figures.is_empty() {
        writeln!(out, "  no contender in this run does this row")?;
    }
    writeln!(out)
}

/// One object on one line. A side that did not run is `null`, and so is the ratio.
pub fn json(comparison: &Comparison<'_>, out: &mut impl Write) -> io::Result<()> {
    let or_null = |text: Option<String>| text.unwrap_or_else(|| "null".to_owned());
    let number =
        |value: Option<f64>| or_null(value.filter(|n| n.is_finite()).map(|n| format!("{n:.4}")));
    writeln!(
        out,
        r#"{{"row": "{}", "ours": {}, "rival": {}, "theirs": {}, "ratio": {}}}"#,
        comparison.workload.name,
        number(comparison.ours().map(|figure| figure.value)),
        or_null(comparison.theirs().map(|figure| format!("{:?}", figure.contender.name))),
        number(comparison.theirs().map(|figure| figure.value)),
        number(comparison.ratio()),
    )
}

/// Three significant digits, or the whole number if that is longer.
fn rounded(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{value:.decimals$}")
}
