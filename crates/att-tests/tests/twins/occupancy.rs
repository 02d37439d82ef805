//! Lifetimes, outliers, the use of SIMDs, and occupancy achieved and possible.

use std::collections::{BTreeMap, BTreeSet};

use att_analysis::{Limiter, Overview};
use att_decoder::{Generation, Kernel, Pc, Records};

use crate::{Run, assert_near, assert_spread, covered, waits};

fn kernel(run: &Run) -> Option<&Kernel> {
    let launched = run.engines.iter().flat_map(|engine| &engine.waves).map(|wave| wave.info.entry);
    let mut entries = launched.chain(run.record().map(|record| record.entry));
    entries.find_map(|entry: Pc| {
        run.code.kernel(run.code.function(entry).map_or(entry, |(_, start)| start))
    })
}

fn wave_size(run: &Run) -> u32 {
    let is_wide = run.generation == Generation::Gfx9
        || run.waves().any(|wave| (33..=64).contains(&wave.info.lanes));
    kernel(run).and_then(Kernel::wave_size).unwrap_or(if is_wide { 64 } else { 32 })
}

pub(crate) fn waves_per_workgroup(run: &Run) -> Option<u32> {
    let launched = run.record().map(|record| record.threads.map(|threads| threads & 0xffff));
    let size = launched
        .filter(|size| !size.contains(&0))
        .or(kernel(run).and_then(Kernel::workgroup_size))?;
    Some(size.iter().product::<u32>().div_ceil(wave_size(run)))
}

pub(crate) fn lifetimes(run: &Run) -> Vec<i64> {
    let waves = run.engines.iter().flat_map(|engine| &engine.waves).map(|wave| wave.info);
    let whole = waves.filter(|wave| {
        wave.complete && (!wave.entry.is_null() || wave.dispatch.is_some() || wave.lanes > 0)
    });
    let mut lifetimes: Vec<i64> = whole.map(|wave| wave.end - wave.begin).collect();
    lifetimes.sort_unstable();
    lifetimes
}

fn check_lifetimes(run: &Run, overview: &Overview) {
    let lifetimes = lifetimes(run);
    assert_spread(&overview.waves.lifetimes, &lifetimes, 0.004, &run.name);
    let longest = overview.waves.longest.iter().map(|wave| wave.lifetime());
    assert!(longest.eq(lifetimes.iter().rev().take(10).copied()), "{}", run.name);
    for wave in &overview.waves.longest {
        let [first, median, third] = [0.25, 0.5, 0.75]
            .map(|share| lifetimes[(share * lifetimes.len() as f64).ceil() as usize - 1] as f64);
        let excess = wave.lifetime() as f64 / (1.5 * median).max(third + 3.0 * (third - first));
        // Quartiles are rounded, so a wave at the very edge can fall either way.
        assert!((excess - 1.0).abs() < 0.03 || wave.is_outlier == (excess > 1.0), "{}", run.name);
    }
}

fn check_simds(run: &Run, overview: &Overview) {
    for (&simd, found) in &overview.waves.simds {
        let mut occupied = 0;
        let mut matrix_cycles = 0;
        let mut placed = 0;
        let mut lives = 0;
        for engine in &run.engines {
            let waves = engine
                .waves
                .iter()
                .filter(|wave| wave.info.simd == simd && !wave.instructions.is_empty());
            occupied += covered(waves.clone().map(waits::life).collect());
            placed += waves.clone().map(waits::placed_cycles).sum::<i64>();
            lives += waves.clone().map(waits::life).map(|(begin, end)| end - begin).sum::<i64>();
            for record in
                waves.flat_map(|wave| &wave.instructions).filter(|record| record.is_placed())
            {
                matrix_cycles += run.matrix_cycles(record);
            }
        }
        assert_eq!(found.occupied_cycles, occupied, "{}", run.name);
        match found.matrix_busy() {
            Some(busy) => assert_near(
                busy,
                (matrix_cycles as f64 / (occupied * placed) as f64 * lives as f64).min(1.0),
                &run.name,
            ),
            None => assert!(!run.is_hardware || placed == 0, "{}", run.name),
        }
    }
}

#[derive(Default)]
struct Achieved {
    span: i64,
    peak_per_simd: usize,
    peak_per_cu: usize,
    wave_cycles: i64,
    simd_cycles: i64,
}

impl Achieved {
    fn add(&mut self, engine: &Records) {
        let mut resident: BTreeSet<(u8, u8, u8)> = BTreeSet::new();
        let mut times: Option<(i64, i64)> = None;
        for record in engine.occupancy.iter().filter(|record| !record.is_missed_start) {
            let slot = (record.cu, record.simd, record.slot);
            if resident.contains(&slot) == record.is_start {
                continue;
            }
            let (first, now) = times.get_or_insert((record.time, record.time));
            let passed = (record.time - *now).max(0);
            *now += passed;
            self.span = self.span.max(*now - *first);
            self.wave_cycles += passed * resident.len() as i64;
            let simds: BTreeSet<(u8, u8)> =
                resident.iter().map(|&(cu, simd, _)| (cu, simd)).collect();
            self.simd_cycles += passed * simds.len() as i64;
            if !resident.remove(&slot) {
                resident.insert(slot);
            }
            let on_cu = resident.iter().filter(|(cu, ..)| *cu == record.cu);
            self.peak_per_simd = self
                .peak_per_simd
                .max(on_cu.clone().filter(|(_, simd, _)| *simd == record.simd).count());
            self.peak_per_cu = self.peak_per_cu.max(on_cu.count());
        }
    }
}

/// Puts one workgroup after another on a compute unit, until one does not fit. Gives the waves per
/// SIMD, and what that one lacked.
fn fill(run: &Run, overview: &Overview) -> Option<(f64, BTreeMap<&'static str, bool>)> {
    let kernel = kernel(run)?;
    let (slots, vgprs, vgpr_block, lds, lds_block): (u32, u32, u32, u32, u32) =
        match overview.resources.target?.name() {
            "gfx90a" | "gfx942" => (8, 512, 8, 65_536, 512),
            "gfx950" => (8, 512, 8, 163_840, 1280),
            "gfx1030" => (16, 1024, 16, 131_072, 1024),
            "gfx1100" | "gfx1200" | "gfx1201" => (16, 1536, 24, 131_072, 1024),
            "gfx1250" => (16, 1024, 16, 327_680, 1024),
            _ => return None,
        };
    let (simds, lds) = if kernel.uses_cu_mode() { (2, lds / 2) } else { (4, lds) };
    let group_waves = waves_per_workgroup(run)?;
    let width = if run.generation == Generation::Gfx9 { 1 } else { wave_size(run) / 32 };
    let wave_vgprs = (kernel.allocated_vgprs()? * width).next_multiple_of(vgpr_block);
    let group_lds = overview.resources.lds_bytes?.next_multiple_of(lds_block);
    let lacks = |groups: u32| {
        let on_fullest_simd = (groups * group_waves).div_ceil(simds);
        BTreeMap::from([
            ("slots", on_fullest_simd > slots),
            ("vgprs", on_fullest_simd * wave_vgprs > vgprs),
            (
                "sgprs",
                run.generation == Generation::Gfx9
                    && on_fullest_simd * (kernel.sgprs().unwrap().next_multiple_of(16) + 16) > 800,
            ),
            ("lds", groups * group_lds > lds),
        ])
    };
    let too_many = (1..).find(|&groups| lacks(groups).values().any(|&lacks| lacks))?;
    Some((f64::from((too_many - 1) * group_waves) / f64::from(simds), lacks(too_many)))
}

pub(crate) fn check(run: &Run, overview: &Overview) {
    check_lifetimes(run, overview);
    check_simds(run, overview);

    let mut achieved = Achieved::default();
    run.engines.iter().for_each(|engine| achieved.add(engine));
    let found = &overview.residency;
    let records = run.engines.iter().flat_map(|engine| &engine.occupancy);
    let launches = records.filter(|record| record.is_start && !record.is_missed_start);
    assert_eq!(
        (found.waves, found.span_cycles),
        (launches.count() as u64, achieved.span),
        "{}",
        run.name
    );
    assert_eq!(
        [found.peak_per_simd, found.peak_per_cu].map(|peak| peak as usize),
        [achieved.peak_per_simd, achieved.peak_per_cu],
        "{}",
        run.name
    );
    assert_near(
        found.mean_per_simd.unwrap_or(0.0),
        achieved.wave_cycles as f64 / achieved.simd_cycles.max(1) as f64,
        &run.name,
    );
    assert_near(
        found.over_time.iter().sum::<f64>() * found.step_cycles as f64,
        achieved.wave_cycles as f64,
        &run.name,
    );

    let resources = &overview.resources;
    if let Some((possible, _)) = resources.possible {
        assert!(achieved.peak_per_cu as f64 <= 4.0 * possible, "{}", run.name);
    }
    let Some((possible, lacks)) = fill(run, overview) else { return };
    if possible == 0.0 || achieved.peak_per_cu as f64 > 4.0 * possible {
        // Only a made-up trace can hold more waves than fit.
        return assert!(!run.is_hardware && resources.possible.is_none(), "{}", run.name);
    }
    assert_eq!(resources.possible, Some((possible, resources.limiters[0])), "{}", run.name);
    for limiter in [Limiter::Slots, Limiter::Lds, Limiter::Vgprs, Limiter::Sgprs] {
        let may_be_padding =
            limiter == Limiter::Vgprs && resources.vgprs < resources.allocated_vgprs;
        let is_listed = resources.limiters.contains(&limiter);
        assert!(
            is_listed == lacks[limiter.name()] || may_be_padding && !is_listed,
            "{} {limiter:?}",
            run.name
        );
    }
    if let Some(record) = run.record().filter(|_| run.is_hardware) {
        let entry = run.waves().next().map_or(record.entry, |wave| wave.info.entry);
        assert_eq!(
            att_analysis::measures::Contradiction::find(&run.code, entry, &record),
            [],
            "{}",
            run.name
        );
    }
}
