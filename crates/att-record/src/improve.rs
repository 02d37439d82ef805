//! Telling that a capture is poor, and which recipe would give a better one.

use std::path::Path;

use att_analysis::advice::is_of_runtime;
use att_analysis::words::{counted, shorten};
use att_capture::{LaunchedKernel, launched_kernels};
use att_decoder::Severity;
use att_query::reports::{DispatchSummary, Recapture};
use att_query::{Inspector, Summary};

use crate::{Error, Recipe};

/// So much of a kernel's name is enough to select it by, and short enough for a command line.
const KERNEL_CHARACTERS: usize = 160;

/// The buffer, and the number of engines, grow by this factor from one try to the next.
const GROWTH: u8 = 4;

/// As a mask of the SIMDs of a gfx9 unit.
const FIRST_SIMD_ONLY: u8 = 1;

/// What was wrong with a capture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Improvement {
    /// That in words.
    pub reason: String,
    /// What to try next, unless no setting can help.
    pub recipe: Option<Recipe>,
}

/// The user's own kernels that ran in the capture in `folder`, the heaviest first.
fn own_kernels(folder: &Path) -> Vec<LaunchedKernel> {
    // A table that cannot be read is reported with the summary.
    let mut kernels = launched_kernels(folder).unwrap_or_default();
    kernels.retain(|kernel| !is_of_runtime(&kernel.name));
    kernels
}

/// The same recipe for only the `count` kernels that took the most time in the run in `folder`.
///
/// # Errors
///
/// Fails if that run launched none of the recipe's kernels.
pub fn heaviest_kernels(recipe: &Recipe, folder: &Path, count: usize) -> Result<Recipe, Error> {
    let mut heaviest = own_kernels(folder);
    heaviest.retain(|kernel| recipe.has_kernel(&kernel.name));
    heaviest.truncate(count);
    let Some(fewest) = heaviest.iter().map(|kernel| kernel.launches).min() else {
        let message =
            format!("{}: the first run recorded no launch of a kernel to trace", folder.display());
        return Err(Error::Refused(message));
    };
    let has_warm_launch = fewest >= Recipe::WARM_LAUNCH.into();
    Ok(Recipe {
        kernels: heaviest.iter().map(selector).collect(),
        launch: recipe.launch.or((!has_warm_launch).then_some(1)),
        ..recipe.clone()
    })
}

/// Judges the capture that `recipe` has left in `folder`. It has an `inspector` unless it has no trace.
///
/// # Errors
///
/// As [`Inspector::check`].
pub fn improve(
    recipe: &Recipe,
    folder: &Path,
    inspector: Option<&Inspector>,
) -> Result<Option<Improvement>, att_query::Error> {
    let kernels = own_kernels(folder);
    if let Some(missed) = missed_launch(recipe, &kernels) {
        return Ok(Some(missed));
    }
    let Some(inspector) = inspector else { return Ok(Some(without_trace(recipe, &kernels))) };
    let summaries = inspector.ask(&Summary::new())?.dispatches;
    // A helper kernel that is too small to reach the traced unit is no reason to capture again.
    let importance = |one: &&DispatchSummary| (!is_of_runtime(&one.info.kernel), one.span_cycles);
    let Some(main) = summaries.iter().max_by_key(importance) else { return Ok(None) };
    let check = inspector.check()?;
    let verdicts = check.dispatches.iter().filter(|one| one.info.is_of_same_dispatch(&main.info));
    let findings = verdicts.flat_map(|one| &one.judgement.findings);
    let flaws = findings.filter(|one| one.recapture.is_some() || one.severity > Severity::Note);
    let worst = flaws.max_by_key(|finding| (finding.recapture.is_some(), finding.severity));
    let (mut message, recapture) = match (worst, &main.poor_sample) {
        (Some(finding), _) => (finding.message.clone(), finding.recapture),
        (None, Some(sample)) => {
            let recapture = Recapture::for_work_on(sample.busier_unit);
            ("its traced waves are not typical of it".to_owned(), Some(recapture))
        }
        (None, None) => return Ok(None),
    };
    if recapture == Some(Recapture::LargerBuffer) {
        message += ", as when the buffer is full";
    }
    Ok(Some(Improvement {
        reason: format!("{}: {message}", main.info.title()),
        recipe: recapture.and_then(|change| changed(recipe, change, main.generation == "gfx9")),
    }))
}

/// For a run that has left no trace, although none of its `kernels` is known to lack the launch that was asked for.
fn without_trace(recipe: &Recipe, kernels: &[LaunchedKernel]) -> Improvement {
    let launch = recipe.traced_launch();
    let mut better = None;
    let cause = if !kernels.is_empty() {
        "although kernels ran; see rocprofv3's messages above".to_owned()
    } else if launch == 1 {
        "as when the program launches no kernel".to_owned()
    } else {
        better = Some(Recipe { launch: Some(1), ..recipe.clone() });
        format!("as when no kernel is launched {launch} times")
    };
    Improvement { reason: format!("no trace was written, {cause}"), recipe: better }
}

/// As much of the kernel's name as selects it.
fn selector(kernel: &LaunchedKernel) -> String {
    kernel.name.chars().take(KERNEL_CHARACTERS).collect()
}

/// Finds that no kernel fits the recipe, or that the heaviest one was not launched often enough.
fn missed_launch(recipe: &Recipe, kernels: &[LaunchedKernel]) -> Option<Improvement> {
    let Some(heaviest) = kernels.iter().find(|kernel| recipe.has_kernel(&kernel.name)) else {
        let other = kernels.first()?;
        let name = shorten(&other.name, KERNEL_CHARACTERS);
        return Some(Improvement {
            reason: format!("no kernel of that name ran, and the heaviest that did is {name}"),
            recipe: Some(Recipe { kernels: vec![selector(other)], ..recipe.clone() }),
        });
    };
    let wanted = recipe.traced_launch();
    let launches = u32::try_from(heaviest.launches).ok().filter(|&launches| launches < wanted)?;
    let name = shorten(&heaviest.name, KERNEL_CHARACTERS);
    let times = counted(heaviest.launches, "time");
    Some(Improvement {
        reason: format!(
            "the heaviest kernel, {name}, ran only {times}, so it has no launch {wanted}"
        ),
        recipe: Some(Recipe { launch: Some(launches), ..recipe.clone() }),
    })
}

/// `recipe` with the change that `recapture` asks for, unless it has gone as far as it can.
fn changed(recipe: &Recipe, recapture: Recapture, is_gfx9: bool) -> Option<Recipe> {
    let mut better = recipe.clone();
    match recapture {
        Recapture::LargerBuffer => {
            let bytes = recipe.buffer_bytes.unwrap_or(Recipe::BUFFER_BYTES);
            better.buffer_bytes = Some((bytes * u64::from(GROWTH)).min(*Recipe::BUFFERS.end()));
        }
        Recapture::LessData
            if recipe.counters.is_some() && recipe.period() < *recipe.periods().end() =>
        {
            better.counter_period = Some(*recipe.periods().end());
        }
        Recapture::LessData if recipe.engines.len() > 1 => {
            better.engines = recipe.engines.first().copied().into_iter().collect();
        }
        Recapture::LessData if is_gfx9 => better.simd = Some(FIRST_SIMD_ONLY),
        Recapture::OtherUnit { cu, simd, .. } => {
            better.unit = Some(cu);
            better.simd = simd.or(recipe.simd);
        }
        Recapture::MoreEngines => {
            let count = usize::from(GROWTH) * recipe.engines.len().max(1);
            better.engines.extend(Recipe::ENGINES.take(count));
        }
        Recapture::Instructions => better.simd = None,
        _ => {}
    }
    (better != *recipe && better.check().is_ok()).then_some(better)
}
