//! What the names of a capture's files say. Prefixes can hold underscores, so they are read from the
//! right.

const COMPRESSIONS: [&str; 4] = [".gz", ".xz", ".zstd", ".zst"];

const SIDE_EXTENSIONS: &[&str] =
    &[".out", ".hsaco", ".co", ".hipfb", ".json", ".csv", ".tsv", ".txt", ".db"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct TraceName {
    /// The name without its extensions.
    pub(crate) stem: String,
    /// What rocprofv3 puts before the names of all files of one process.
    pub(crate) prefix: Option<String>,
    pub(crate) agent: Option<u64>,
    pub(crate) engine: Option<u32>,
    pub(crate) dispatch: Option<u64>,
    /// In any other name than rocprofv3's, what stands before the engine, such as `gemm_v0_`.
    pub(crate) series: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ObjectName {
    pub(crate) prefix: String,
    pub(crate) processor: String,
    pub(crate) id: u64,
}

fn strip_suffix<'a>(name: &'a str, suffix: &str) -> Option<&'a str> {
    let (stem, end) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(stem)
}

/// Splits at the last `separator`, in either case.
fn split<'a>(name: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let at = name.to_ascii_lowercase().rfind(separator)?;
    Some((&name[..at], &name[at + separator.len()..]))
}

/// The name without the ` (1)` that a browser gives a file which it has saved before, or the ` - Copy` and ` copy 2`
/// of file managers.
pub(crate) fn without_copy_number(name: &str) -> &str {
    let numbered = name.strip_suffix(')').and_then(|name| name.rsplit_once('('));
    let name = match numbered {
        Some((before, number)) if !before.is_empty() && number.parse::<u32>().is_ok() => {
            before.trim_end()
        }
        _ => name,
    };
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end();
    [" - copy", " copy", " (copy)"]
        .iter()
        .find_map(|mark| strip_suffix(unnumbered, mark))
        .unwrap_or(name)
}

/// The name without the `Copy of ` that Google Drive and older file managers put before it.
fn without_copy_of(name: &str) -> &str {
    name.trim_start_matches("Copy of ")
}

/// What a browser or a file manager has added to the name of a trace or code object, such as `(1)`.
pub(crate) fn copy_mark(name: &str) -> String {
    let name = without_copy_of(name);
    let lower = name.to_ascii_lowercase();
    let Some(stem) = stem(name, &[".att", ".out", ".hsaco"]) else { return String::new() };
    let endings = [".att", ".out", ".hsaco"].into_iter().chain(COMPRESSIONS);
    endings
        .fold(lower[stem.len()..].to_owned(), |rest, ending| rest.replace(ending, ""))
        .trim()
        .to_owned()
}

/// The name without one of `extensions`, the extension of its compression, and a browser's number.
fn stem<'a>(name: &'a str, extensions: &[&str]) -> Option<&'a str> {
    let name = COMPRESSIONS.iter().find_map(|ending| strip_suffix(name, ending)).unwrap_or(name);
    let name = without_copy_number(without_copy_of(name));
    extensions.iter().find_map(|extension| strip_suffix(name, extension)).map(without_copy_number)
}

/// The name by which a side file is looked up: in lower case, and as the profiler wrote it.
pub(crate) fn side_name(name: &str) -> String {
    let own = SIDE_EXTENSIONS
        .iter()
        .find_map(|ending| Some(format!("{}{ending}", stem(name, &[ending])?)));
    own.as_deref().unwrap_or(name).to_ascii_lowercase()
}

/// Whether it is the name of a trace with a further ending, as of an unfinished download.
pub(crate) fn is_spoilt_trace(name: &str) -> bool {
    const ENDINGS: [&str; 12] = [
        ".bz2",
        ".lz4",
        ".lzma",
        ".br",
        ".7z",
        ".rar",
        ".part",
        ".partial",
        ".crdownload",
        ".download",
        ".tmp",
        ".icloud",
    ];
    ENDINGS.iter().filter_map(|ending| strip_suffix(name, ending)).any(is_trace)
}

pub(crate) fn is_trace(name: &str) -> bool {
    stem(name, &[".att", ".rgp"]).is_some()
}

/// Whether a buffer with this name is meant to lie beside traces, rather than to be one.
pub(crate) fn is_side_file(name: &str) -> bool {
    stem(name, SIDE_EXTENSIONS).is_some()
}

/// Whether it is the name of a file that is meant to hold GPU code.
pub(crate) fn is_code(name: &str) -> bool {
    stem(name, &[".out", ".hsaco", ".co", ".hipfb"]).is_some()
}

pub(crate) fn is_kernel_list(name: &str) -> bool {
    strip_suffix(name, "_kernel.txt").is_some()
}

impl TraceName {
    pub(crate) fn parse(name: &str) -> Self {
        let stem = stem(name, &[".att", ".rgp", ".pkl"]).unwrap_or(name);
        let name =
            Self::of_rocprofv3(stem).or_else(|| Self::ending_in_engine(stem)).unwrap_or_default();
        Self { stem: stem.to_owned(), ..name }
    }

    /// `<prefix>_<agent>_shader_engine_<engine>_<dispatch>`
    fn of_rocprofv3(stem: &str) -> Option<Self> {
        let (before, after) = split(stem, "_shader_engine_")?;
        let (prefix, agent) = before.rsplit_once('_').unwrap_or(("", before));
        let (engine, dispatch) = after.split_once('_')?;
        Some(Self {
            prefix: Some(prefix.to_owned()),
            agent: Some(agent.parse().ok()?),
            engine: Some(engine.parse().ok()?),
            dispatch: Some(dispatch.parse().ok()?),
            ..Self::default()
        })
    }

    /// `<series>se<engine>`, or the engine alone.
    fn ending_in_engine(stem: &str) -> Option<Self> {
        let (series, engine) = split(stem, "se").unwrap_or(("", stem));
        if !series.is_empty() && !series.ends_with(['_', '-', '.']) {
            return None;
        }
        Some(Self {
            engine: Some(engine.parse().ok()?),
            series: series.to_owned(),
            ..Self::default()
        })
    }

    /// The name of the list of code objects that rocprofv2 would have written for it, in lower case.
    pub(crate) fn kernel_list(&self) -> String {
        format!("{}kernel.txt", self.series.to_ascii_lowercase())
    }
}

impl ObjectName {
    pub(crate) fn parse(name: &str) -> Option<Self> {
        let (before, id) = split(stem(name, &[".out", ".hsaco"])?, "code_object_id_")?;
        let before = before.trim_end_matches('_');
        let (prefix, processor) = before.rsplit_once('_').unwrap_or(("", before));
        let processor = processor.to_ascii_lowercase();
        Some(Self { prefix: prefix.to_owned(), processor, id: id.parse().ok()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_from_the_right() {
        let trace = TraceName::parse("my_rün_7_26423_shader_engine_3_12.ATT.gz");
        assert_eq!(trace.prefix.as_deref(), Some("my_rün_7"));
        assert_eq!((trace.agent, trace.engine, trace.dispatch), (Some(26423), Some(3), Some(12)));
        let object = ObjectName::parse("my_rün_7_gfx942_code_object_id_2.OUT").unwrap();
        assert_eq!((&*object.prefix, &*object.processor, object.id), ("my_rün_7", "gfx942", 2));
    }

    #[test]
    fn a_browser_s_numbers_are_passed_over() {
        for name in [
            "7_1_shader_engine_3_12 (1).att",
            "7_1_shader_engine_3_12.att(2).zst",
            "Copy of 7_1_shader_engine_3_12.att",
        ] {
            assert!(is_trace(name));
            assert_eq!(TraceName::parse(name).prefix.as_deref(), Some("7"));
            assert_eq!(TraceName::parse(name).dispatch, Some(12));
        }
        assert_eq!(ObjectName::parse("7_gfx942_code_object_id_2 (1).out").unwrap().id, 2);
        assert_eq!(side_name("7_Results (3).db.gz"), "7_results.db");
    }

    #[test]
    fn other_tools_give_only_an_engine() {
        let engine = |name| TraceName::parse(name).engine;
        assert_eq!(
            [engine("se2.att"), engine("5.att"), engine("case3.att")],
            [Some(2), Some(5), None]
        );
        let old = TraceName::parse("dense_v0_se1.att");
        assert_eq!((old.engine, &*old.kernel_list()), (Some(1), "dense_v0_kernel.txt"));
    }
}
