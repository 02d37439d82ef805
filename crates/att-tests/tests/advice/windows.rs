//! Parts of a dispatch, and schedules.

use att_query::{Inspector, LineFormat, NumberRange, Schedule, Stats, Summary, Window};

use crate::{DRAIN, GENERATIONS, LOAD, TRIPS, VECTOR, doubled, looped, open, simulation};

/// The hits of each executed instruction.
fn hits(inspector: &Inspector, window: Window) -> Vec<u64> {
    let stats = inspector.within(window).ask(&Stats::new()).unwrap().dispatches.remove(0);
    stats.instructions.iter().map(|row| row.costs.hits).collect()
}

#[test]
fn waves_and_iterations() {
    for generation in GENERATIONS {
        let simulation = simulation(
            generation,
            &format!("{VECTOR}{}{VECTOR}", looped(&format!("{LOAD}{DRAIN}"))),
        );
        let inspector = open(&simulation);
        let waves = u64::from(simulation.launches[0].waves);
        let trips = u64::from(TRIPS);
        assert_eq!(hits(&inspector, Window::new().wave(1)), [1, trips, trips, trips, 1, 1]);
        assert_eq!(
            hits(&inspector, Window::new().iterations(NumberRange::new(2, 4))),
            [3 * waves; 3]
        );
        assert_eq!(
            hits(&inspector, Window::new().wave(0).iterations(NumberRange::new(trips - 1, 999))),
            [1; 3]
        );
        let nothing = inspector.within(Window::new().wave(99)).ask(&Stats::new()).unwrap();
        assert_eq!(nothing.health.messages[0].text, "the selection has no wave 99");
        assert!(nothing.health.messages[1].text.contains("no instruction is in the chosen waves"));
    }
}

/// The waves are long enough to come in many pieces.
#[test]
fn windows_of_time_add_up_to_the_whole() {
    for generation in GENERATIONS {
        let inspector =
            open(&simulation(generation, &looped(&format!("{LOAD}{DRAIN}{}", VECTOR.repeat(300)))));
        let figures = |window: Window| {
            let summary =
                inspector.within(window).ask(&Summary::new()).unwrap().dispatches.remove(0);
            let executions: u64 = summary.executions_by_unit.iter().map(|(_, count)| count).sum();
            [executions as i64, summary.time_cycles.total()]
        };
        let parts = ["..9999", "10000..20001", "20002.."].map(|range| {
            figures(Window::new().time(range.parse::<att_query::NumberRange>().unwrap()))
        });
        assert!(parts.iter().all(|&[executions, _]| executions > 0));
        let [executions, cycles] =
            [0, 1].map(|figure| parts.iter().map(|part| part[figure]).sum::<i64>());
        let [all_executions, all_cycles] = figures(Window::new());
        assert_eq!(cycles, all_cycles);
        // Each of the 4 waves can have an instruction on both sides of each of the 2 borders.
        assert!((all_executions..=all_executions + 8).contains(&executions));
    }
}

#[test]
fn a_wait_knows_of_the_loads_from_before_the_window() {
    for generation in GENERATIONS {
        let body = format!("{DRAIN}{LOAD}{}", crate::matrix_work(128));
        let inspector =
            open(&simulation(generation, &looped(&body))).within(Window::new().iterations(5));
        let summary = inspector.ask(&Summary::new()).unwrap().dispatches.remove(0);
        assert_eq!(summary.info.window.as_deref(), Some("iteration 5"));
        assert_eq!(
            Vec::from_iter(summary.advice.iter().map(|item| item.rule)),
            ["shallow_pipeline"]
        );
    }
}

#[test]
fn an_export_refuses_a_window() {
    let inspector = open(&simulation(GENERATIONS[0], VECTOR)).within(Window::new().wave(0));
    assert!(inspector.write_records(LineFormat::Text, Vec::new()).is_err());
}

#[test]
fn a_schedule_has_one_iteration_with_its_waits_and_neighbours() {
    for generation in GENERATIONS {
        let inspector =
            open(&doubled(simulation(generation, &looped(&format!("{LOAD}{VECTOR}{DRAIN}")))));
        let schedule = inspector.ask(&Schedule::new()).unwrap().dispatches.remove(0);
        let units = Vec::from_iter(schedule.instructions.iter().map(|one| one.unit));
        assert_eq!(units, ["vector_memory", "vector", "sequencer", "branch"]);
        let [load, _, wait, _] = &schedule.instructions[..] else { unreachable!() };
        assert_eq!(
            Vec::from_iter(wait.waited_for.iter().map(|access| access.position)),
            [load.position]
        );
        let stretch = schedule.stretch.unwrap();
        assert_eq!(load.position, 4 * stretch.iteration.unwrap());
        assert_eq!(stretch.other_waves.len(), 1);
        assert!(wait.beside[0].is_some());

        let whole = inspector
            .within(Window::new().wave(1))
            .ask(&Schedule::new())
            .unwrap()
            .dispatches
            .remove(0);
        assert_eq!(whole.stretch.unwrap().wave, 1);
        assert_eq!(whole.instructions.len() as u32, 4 * TRIPS + 1);
    }
}
