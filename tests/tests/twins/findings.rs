//! The shares of findings, from figures that the other twins have confirmed.

use att_analysis::{Cause, Overview, TimeClass};

use crate::{Run, assert_near, occupancy};

pub(crate) fn check(run: &Run, overview: &Overview) {
    let time = &overview.waves.waits.time;
    let share = |cycles: i64| cycles as f64 / time.total().max(1) as f64;
    for finding in &overview.findings {
        assert!((0.03..=1.0).contains(&finding.share), "{} {finding:?}", run.name);
        let expected = match finding.cause {
            Cause::Time(class) => share(time[class]),
            Cause::Occupancy => {
                share(time[TimeClass::Memory] + time[TimeClass::Lds] + time[TimeClass::Barrier])
            }
            Cause::MatrixBound => overview.waves.all_simds().matrix_busy().unwrap(),
            Cause::Outlier => {
                let longest = *occupancy::lifetimes(run).last().unwrap();
                let median = overview.waves.lifetimes.quantile(0.5).unwrap() as i64;
                (longest - median) as f64 / overview.residency.span_cycles.max(longest) as f64
            }
            _ => {
                let is_scratch = |pc| run.facts(pc).mnemonic.starts_with("scratch_");
                let records = run.waves().flat_map(|wave| &wave.instructions);
                let own = records
                    .filter(|record| is_scratch(record.pc))
                    .map(|record| i64::from(record.duration));
                let sources = overview.waves.waits.waits.values().flat_map(|wait| &wait.sources);
                let awaited =
                    sources.filter(|source| is_scratch(source.pc)).map(|source| source.cycles);
                share(own.chain(awaited).sum()).min(1.0)
            }
        };
        assert_near(finding.share, expected, &run.name);
    }
    for &class in TimeClass::ALL {
        let least = if class == TimeClass::Issuing { 0.5 } else { 0.03 };
        let is_found = overview.findings.iter().any(|finding| finding.cause == Cause::Time(class));
        assert_eq!(is_found, share(time[class]) >= least, "{} {class:?}", run.name);
    }
}
