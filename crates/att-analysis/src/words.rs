//! Numbers and names in words, alike in every front end.

use std::borrow::Cow;

use crate::TimeClass;
use att_stream::Pc;
use att_stream::isa::Unit;

const ELLIPSIS: &str = "...";

/// `text` without anything that a terminal would act on. Names come from untrusted files.
pub fn plain(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| {
        let changes_direction = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        c.is_control() || changes_direction
    };
    if text.contains(is_active) { text.replace(is_active, "\u{fffd}").into() } else { text.into() }
}

/// `text` in at most `most` characters.
pub fn shorten(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most - ELLIPSIS.len()) {
        Some((end, _)) if text.chars().count() > most => {
            format!("{}{ELLIPSIS}", &text[..end]).into()
        }
        _ => text.into(),
    }
}

/// Each name in about `most` characters. Names that would become alike keep the place where they differ.
pub fn shorten_apart(names: &[&str], most: usize) -> Vec<String> {
    /// How much of what they share is shown before a difference.
    const LEAD: usize = 8;

    let head = most / 2;
    let mut distinct = names.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    let mut by_short = std::collections::HashMap::<_, Vec<&str>>::new();
    for name in distinct {
        by_short.entry(shorten(name, most)).or_default().push(name);
    }
    let shorten_one = |name: &&str| {
        let short = shorten(name, most);
        let shared_with =
            |other: &&str| name.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
        let rivals = by_short[&short].iter().filter(|other| *other != name);
        let mut differences: Vec<usize> = rivals.map(shared_with).collect();
        if differences.is_empty() {
            return short.into_owned();
        }
        differences.sort_unstable();
        let characters: Vec<char> = name.chars().collect();
        let mut text = String::from_iter(&characters[..head.min(characters.len())]);
        let mut shown_until = head;
        for difference in differences {
            if difference < shown_until {
                continue;
            }
            let from = difference.saturating_sub(LEAD).max(shown_until);
            if from > shown_until {
                text += ELLIPSIS;
            }
            shown_until = (from + head - 2 * ELLIPSIS.len()).min(characters.len());
            text.extend(&characters[from..shown_until]);
        }
        if shown_until < characters.len() {
            text += ELLIPSIS;
        }
        text
    };
    names.iter().map(shorten_one).collect()
}

/// A number with commas between thousands.
pub fn grouped(number: impl Into<i128>) -> String {
    let number: i128 = number.into();
    let digits = number.unsigned_abs().to_string();
    let groups: Vec<Cow<'_, str>> =
        digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{}", if number < 0 { "-" } else { "" }, groups.join(","))
}

/// The same for the nearest whole number.
pub fn whole(number: f64) -> String {
    grouped(number.round() as i128)
}

/// The same, or `unknown`.
pub fn known(number: Option<u64>) -> String {
    number.map_or("unknown".to_owned(), grouped)
}

/// `1 wave`, `2 waves`.
pub fn counted(count: u64, noun: &str) -> String {
    let plural = if noun.ends_with("ch") || noun.ends_with('s') { "es" } else { "s" };
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { plural })
}

/// `part` as a fraction of `whole`, or 0 if that is nothing.
pub fn share(part: impl Into<i128>, whole: impl Into<i128>) -> f64 {
    let part: i128 = part.into();
    let whole: i128 = whole.into();
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// A fraction as a percentage with one decimal.
pub fn percent(share: impl Into<Option<f64>>) -> String {
    let Some(share) = share.into() else { return "unknown".to_owned() };
    format!("{:.1}%", 100.0 * share)
}

/// A number with one decimal and commas between thousands, or `unknown`.
pub fn decimal(number: impl Into<Option<f64>>) -> String {
    let Some(number) = number.into() else { return "unknown".to_owned() };
    let tenths = (number * 10.0).round() as i128;
    let sign = if tenths < 0 { "-" } else { "" };
    format!("{sign}{}.{}", grouped(tenths.abs() / 10), tenths.abs() % 10)
}

/// The address in hexadecimal, after the code object's id if that is not `own_object`.
pub fn address(pc: Pc, own_object: u64) -> String {
    match pc.code_object == own_object {
        true => format!("{:x}", pc.address),
        false => format!("{}:{:x}", pc.code_object, pc.address),
    }
}

/// `3 on SE 0 SIMD 1 slot 0`, for the wave with that number.
pub fn wave_in_words(number: u64, engine: Option<u32>, simd: u8, slot: u8) -> String {
    let engine = engine.map(|engine| format!("SE {engine} ")).unwrap_or_default();
    format!("{number} on {engine}SIMD {simd} slot {slot}")
}

/// What a wave does in this class.
pub fn class_label(class: TimeClass) -> &'static str {
    match class {
        TimeClass::Memory => "waiting on memory",
        TimeClass::Lds => "waiting on LDS",
        TimeClass::Barrier => "at barriers",
        TimeClass::OtherWait => "other waits",
        TimeClass::UnknownWait => "unknown waits",
        other => other.name(),
    }
}

/// A unit's name in JSON.
pub fn unit_name(unit: Unit) -> &'static str {
    match unit {
        Unit::Matrix => "matrix",
        Unit::Vector => "vector",
        Unit::Scalar => "scalar",
        Unit::ScalarMemory => "scalar_memory",
        Unit::VectorMemory => "vector_memory",
        Unit::Lds => "lds",
        Unit::Export => "export",
        Unit::Branch => "branch",
        _ => "sequencer",
    }
}

/// Such a name in a sentence.
pub fn unit_label(name: &str) -> String {
    name.replace('_', " ").replace("lds", "LDS")
}

/// The name of the streamed counter with this index.
pub fn counter_name(names: &[String], index: usize) -> Cow<'_, str> {
    names.get(index).map_or_else(|| format!("counter {index}").into(), Cow::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_names() {
        assert_eq!([grouped(0), grouped(-1234), grouped(734_792)], ["0", "-1,234", "734,792"]);
        assert_eq!(shorten("äbcdefg", 6), "äbc...");
        assert_eq!(plain("a\x1b[2J\u{202e}"), "a\u{fffd}[2J\u{fffd}");
    }

    #[test]
    fn long_names_are_not_cut_before_they_differ() {
        let name = |tile: u32, stages: u32| {
            format!("gemm<{0}, tile {tile}, {0}, stages {stages}>", "x".repeat(90))
        };
        let names = [name(64, 2), name(128, 2), name(128, 3), name(64, 2), "copy".to_owned()];
        let short = shorten_apart(&names.each_ref().map(String::as_str), 60);
        assert!(short[0].contains("tile 64") && short[1].contains("tile 128"), "{short:?}");
        assert!(short[1].contains("stages 2") && short[2].contains("stages 3"), "{short:?}");
        assert_eq!((&short[0], &*short[4]), (&short[3], "copy"));
    }
}
