//! What the names of a capture's files say. Prefixes can hold underscores, so they are read from the
//! right.

use std::path::Path;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct TraceName {
    /// The name without its extensions.
    pub(super) stem: String,
    /// What rocprofv3 puts before the names of all files of one process.
    pub(super) prefix: Option<String>,
    pub(super) agent: Option<u64>,
    pub(super) engine: Option<u32>,
    pub(super) dispatch: Option<u64>,
    /// The name of the list of code objects that rocprofv2 would have written for it.
    pub(super) kernel_list: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ObjectName {
    pub(super) prefix: String,
    pub(super) processor: String,
    pub(super) id: u64,
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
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

/// The name without `.gz` and one of `extensions`.
fn stem<'a>(name: &'a str, extensions: &[&str]) -> Option<&'a str> {
    let name = strip_suffix(name, ".gz").unwrap_or(name);
    extensions.iter().find_map(|extension| strip_suffix(name, extension))
}

pub(super) fn is_trace(name: &str) -> bool {
    stem(name, &[".att", ".rgp"]).is_some()
}

impl TraceName {
    pub(super) fn parse(name: &str) -> Self {
        let stem = stem(name, &[".att"]).unwrap_or(name);
        Self::of_rocprofv3(stem).unwrap_or_else(|| {
            let (before, engine) = split(stem, "se").unwrap_or(("", stem));
            let engine = engine.parse().ok().filter(|_| before.is_empty() || before.ends_with('_'));
            let is_rocprofv2 = engine.is_some() && !before.is_empty();
            let kernel_list = is_rocprofv2.then(|| format!("{before}kernel.txt"));
            Self { stem: stem.to_owned(), engine, kernel_list, ..Self::default() }
        })
    }

    fn of_rocprofv3(stem: &str) -> Option<Self> {
        let (before, after) = split(stem, "_shader_engine_")?;
        let ((prefix, agent), (engine, dispatch)) =
            (before.rsplit_once('_').unwrap_or(("", before)), after.split_once('_')?);
        Some(Self {
            stem: stem.to_owned(),
            prefix: Some(prefix.to_owned()),
            agent: Some(agent.parse().ok()?),
            engine: Some(engine.parse().ok()?),
            dispatch: Some(dispatch.parse().ok()?),
            kernel_list: None,
        })
    }
}

impl ObjectName {
    pub(super) fn parse(name: &str) -> Option<Self> {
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
    fn other_tools_give_only_an_engine() {
        let engine = |name| TraceName::parse(name).engine;
        assert_eq!(
            [engine("se2.att"), engine("5.att"), engine("case3.att")],
            [Some(2), Some(5), None]
        );
        let old = TraceName::parse("dense_v0_se1.att");
        assert_eq!(
            (old.engine, old.kernel_list.as_deref()),
            (Some(1), Some("dense_v0_kernel.txt"))
        );
    }
}
