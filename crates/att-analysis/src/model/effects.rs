//! What the instruction at a PC does, whether it comes from a code object or from a listing.

use att_stream::isa::{self, Effects, Target, Unit};
use att_stream::{Code, Generation, Pc, chip};

/// The first word of the instruction at `pc`, or nothing.
pub fn mnemonic(code: &Code, pc: Pc) -> std::borrow::Cow<'static, str> {
    match code.instruction(pc) {
        Some(found) => found.mnemonic().into(),
        None => code
            .text(pc)
            .unwrap_or_default()
            .0
            .split(' ')
            .next()
            .unwrap_or_default()
            .to_owned()
            .into(),
    }
}

/// What the instruction at `pc` occupies, starts and waits for.
pub fn effects(code: &Code, pc: Pc, generation: Generation) -> Effects {
    if let Some(found) = code.effects(pc) {
        return found;
    }
    let Some((text, _)) = code.text(pc) else { return Effects::default() };
    // Most lines of a listing are spared the parsing.
    if text.starts_with("v_") && !isa::is_matrix(&text) {
        let mut ordinary = Effects::default();
        ordinary.unit = Some(Unit::Vector);
        return ordinary;
    }
    if let Some(target) = code.target(pc).or(code.processor()) {
        return Effects::of_text(&text, target);
    }
    // Nothing names the chip. Those that spell a matrix instruction alike mostly run it alike.
    let older_chips: &[&str] = match generation {
        Generation::Gfx9 if text.contains("_xf32") => &["gfx942"],
        Generation::Gfx9 if text.split(' ').next().is_some_and(has_old_shape) => &["gfx90a"],
        Generation::Gfx9 if text.contains("_f64") => &["gfx942", "gfx950"],
        _ => return Effects::of_text(&text, chip::newest_of(generation)),
    };
    let each = older_chips
        .iter()
        .filter_map(|&chip| Some(Effects::of_text(&text, Target::from_name(chip)?)));
    let agree = |mut one: Effects, other: Effects| {
        one.matrix_cycles.take_if(|cycles| Some(*cycles) != other.matrix_cycles);
        one
    };
    each.reduce(agree).unwrap_or_default()
}

/// Whether it is a matrix instruction whose cycles only its records can tell. On gfx125x they depend on the formats
/// of the inputs and on the chip.
pub(crate) fn is_timed_by_record(found: &Effects, generation: Generation) -> bool {
    generation == Generation::Gfx1250 && found.unit == Some(Unit::Matrix)
}

/// Whether the type follows the shape directly, as in `v_mfma_f32_32x32x8f16`.
fn has_old_shape(mnemonic: &str) -> bool {
    let shape =
        mnemonic.split('_').find(|part| part.contains('x') && part.starts_with(char::is_numeric));
    shape.is_some_and(|shape| shape.contains(['f', 'i']))
}
