//! Writing the texts of a field's values compactly, as runs.

use att_isa::generator::Style;

/// Values in ascending order, each with its text.
pub(crate) type Entries = Vec<(u64, String)>;

/// An operand of 32 bits can have a longer literal, and then ignores its high half. This stands for any.
const IGNORED_HALF: u64 = 0x2468_ace1;

/// The text around a text's decimal numbers, and those numbers.
fn numbers(text: &str) -> (Vec<&str>, Vec<i64>) {
    let mut around = Vec::new();
    let mut numbers = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let end = rest[start..]
            .find(|c: char| !c.is_ascii_digit())
            .map_or(rest.len(), |length| start + length);
        match rest[start..end].parse::<i64>() {
            Ok(number) if number.to_string() == rest[start..end] => numbers.push(number),
            _ => return (vec![text], Vec::new()),
        }
        around.push(&rest[..start]);
        rest = &rest[end..];
    }
    around.push(rest);
    (around, numbers)
}

/// The longest run at the start of `entries` that ignores `shift` bits: its length and its line.
///
/// In a run the texts differ only in their numbers, each of which rises by a step of its own.
fn run(entries: &[(u64, String)], shift: u32, has_gaps: bool) -> (usize, String) {
    let (first, first_text) = &entries[0];
    let (around, starts) = numbers(first_text);
    // They are known from the first entry on that differs in more than the ignored bits.
    let mut steps: Option<Vec<i64>> = None;
    let mut length = 1;
    for (value, text) in &entries[1..] {
        let (own_around, own) = numbers(text);
        let distance = ((value >> shift) - (first >> shift)) as i64;
        if own_around != around || !has_gaps && *value != first + length as u64 {
            break;
        }
        let found = || {
            starts.iter().zip(&own).map(|(start, own)| (own - start) / distance.max(1)).collect()
        };
        let trial: Vec<i64> = steps.clone().unwrap_or_else(found);
        let predicted = starts.iter().zip(&trial).map(|(start, step)| start + step * distance);
        if predicted.ne(own.iter().copied()) {
            break;
        }
        if distance > 0 {
            steps = Some(trial);
        }
        length += 1;
    }
    let mut line = match (length, shift) {
        (1, _) => format!("{first:x}="),
        (_, 0) => format!("{first:x}-{:x}=", entries[length - 1].0),
        _ => format!("{first:x}-{:x}/{shift}=", entries[length - 1].0),
    };
    for (index, text) in around.iter().enumerate() {
        line += text;
        match (starts.get(index), steps.as_ref().and_then(|steps| steps.get(index))) {
            (Some(start), Some(&step)) if step != 0 => line += &format!("{{{start}+{step}}}"),
            (Some(start), _) => line += &start.to_string(),
            (None, _) => {}
        }
    }
    (length, line)
}

/// With `has_gaps`, a run may pass over values that have no entry.
fn compress(mut entries: &[(u64, String)], has_gaps: bool) -> Vec<String> {
    let mut runs = Vec::new();
    while !entries.is_empty() {
        let longest = (0..3)
            .rev()
            .map(|shift| run(entries, shift, has_gaps))
            .max_by_key(|(length, _)| *length)
            .unwrap_or_default();
        entries = &entries[longest.0..];
        runs.push(longest);
    }
    // The reader searches in order, and the long runs are the registers.
    runs.sort_by_key(|&(length, _)| std::cmp::Reverse(length));
    runs.into_iter().map(|(_, line)| line).collect()
}

/// Runs for a field of which every value is listed. Odd and even values are kept apart where that is
/// shorter, as for registers that must be aligned.
pub(crate) fn list(entries: &Entries) -> Vec<String> {
    let of_parity = |parity: u64| {
        let own: Entries =
            entries.iter().filter(|(value, _)| value % 2 == parity).cloned().collect();
        compress(&own, true).into_iter().map(|run| format!("%{run}"))
    };
    let together = compress(entries, true);
    let apart = Vec::from_iter(of_parity(0).chain(of_parity(1)));
    if apart.len() < together.len() { apart } else { together }
}

/// Runs for a field that is too wide to be listed: the exceptions, and then a rule for the rest.
pub(crate) fn generalise(entries: &Entries, width: u32) -> Vec<String> {
    let written = |style: Style, value: u64| {
        let mut text = String::new();
        style.write(value, &mut text).map_or(String::new(), |()| text)
    };
    let largest = u64::MAX >> (64 - width);
    // Values that need more than 32 bits can follow another rule.
    let halves = if width > 32 {
        vec![(0, u32::MAX.into()), (1 << 32, largest)]
    } else {
        vec![(0, largest)]
    };
    let mut exceptions = Entries::new();
    let mut low_exceptions = Entries::new();
    let mut rules = Vec::new();
    for (first, last) in halves {
        let within: Vec<&(u64, String)> =
            entries.iter().filter(|(value, _)| (first..=last).contains(value)).collect();
        let irregular: Vec<u64> = irregular_values(width).collect();
        let samples: Vec<&(u64, String)> =
            within.iter().copied().filter(|(value, _)| irregular.contains(value)).collect();
        let styles = [width, 32, 16, 8]
            .into_iter()
            .flat_map(|bits| Style::LETTERS.map(|letter| Style { letter, bits }));
        // The rule is the first style that explains the text of every irregular value.
        let fits = |style: Style| {
            let (before, after) = samples.first()?.1.rsplit_once(&written(style, samples[0].0))?;
            let follows = move |(value, text): &(u64, String)| {
                *text == format!("{before}{}{after}", written(style, *value))
            };
            samples
                .iter()
                .all(|sample| follows(sample))
                .then(|| (format!("{before}{{{}{}}}{after}", style.letter, style.bits), follows))
        };
        let rule = styles.filter_map(fits).next();
        for (value, text) in within
            .into_iter()
            .filter(|entry| rule.as_ref().is_none_or(|(_, follows)| !follows(entry)))
        {
            match value >> 32 {
                IGNORED_HALF if text.contains(&format!("{IGNORED_HALF:x}")) => {}
                IGNORED_HALF => low_exceptions.push((value & 0xffff_ffff, text.clone())),
                _ => exceptions.push((*value, text.clone())),
            }
        }
        rules.extend(rule.map(|(template, _)| format!("{first:x}-{last:x}={template}")));
    }
    let by_low_half = compress(&low_exceptions, false).into_iter().map(|run| format!("&{run}"));
    [compress(&exceptions, false), by_low_half.collect(), rules].concat()
}

/// Values that no rule treats specially, with and without each sign bit.
pub(crate) fn irregular_values(width: u32) -> impl Iterator<Item = u64> {
    let values: [u64; 4] = [0x5a3a_1234, 0xa5b5_edcb, 0x1357_9bdf_5a3a_1234, 0xfdb9_7531_a5b5_edcb];
    let top = 1 << (width.min(32) - 1);
    let masked = values
        .into_iter()
        .take(if width > 32 { 4 } else { 2 })
        .map(move |value| value & u64::MAX >> (64 - width));
    masked
        .enumerate()
        .map(move |(index, value)| if index % 2 == 0 { value & !top } else { value | top })
}

/// Values that may be spelled as the inline constants that they equal.
pub(crate) fn special_values(width: u32) -> impl Iterator<Item = u64> {
    // 0.5, 1, 2, 4 and 1/(2 pi). Of a double, only the high half.
    const SINGLES: [u64; 5] = [0x3f00_0000, 0x3f80_0000, 0x4000_0000, 0x4080_0000, 0x3e22_f983];
    const HALVES: [u64; 5] = [0x3800, 0x3c00, 0x4000, 0x4400, 0x3118];
    const DOUBLES: [u64; 4] = [0x3fe0_0000, 0x3ff0_0000, 0x4000_0000, 0x4010_0000];
    let signed = |sign: u64| move |value: u64| [value, value | sign];
    let words = SINGLES.into_iter().chain(DOUBLES).flat_map(signed(1 << 31));
    let halves =
        HALVES.into_iter().chain(SINGLES.map(|single| single >> 16)).flat_map(signed(1 << 15));
    let doubles = DOUBLES.into_iter().map(|high| high << 32).flat_map(signed(1 << 63));
    let integers = (-16..=64i64)
        .map(|number| number as u64)
        .chain(0xfff0..=0xffff)
        .chain(0xffff_fff0..=0xffff_ffff);
    let narrow = integers.chain(words).chain(halves);
    (narrow.clone().map(|value| value & 0xffff_ffff | IGNORED_HALF << 32))
        .chain(narrow)
        .chain(doubles)
        .map(move |value| value & u64::MAX >> (64 - width))
}
