//! Which chip code is decoded for.

use att_codeobj::CodeObject;
use att_isa::Target;
use att_records::Generation;

/// The name of the chip that `object` is for, if its header or its metadata has one.
fn name(object: &CodeObject) -> Option<&str> {
    att_isa::processor_name(object.elf_flags()?).or_else(|| object.processor())
}

/// The chip that `object` is for or, if the tables do not know that, the newest of its family.
pub fn target(object: &CodeObject) -> Option<Target> {
    Target::nearest(name(object)?)
}

/// Says so if `object` is for a chip that the tables do not know, and is decoded for `used`.
pub fn stand_in_note(object: &CodeObject, used: Target) -> Option<String> {
    let flags = object.elf_flags().filter(|&flags| Target::from_elf_flags(flags).is_none())?;
    let chip = name(object).map_or(format!("number {:#x}", flags as u8), str::to_owned);
    Some(format!("its chip, {chip}, is not known, so it is decoded as {used}"))
}

/// The chip that stands for a generation where nothing names one.
pub fn newest_of(generation: Generation) -> Target {
    let family = match generation {
        Generation::Gfx9 => "gfx9",
        Generation::Gfx10 => "gfx10",
        Generation::Gfx11 => "gfx11",
        Generation::Gfx12 => "gfx12",
        _ => "gfx125",
    };
    Target::nearest(family).expect("each of these families has a newest chip")
}

/// The format of the traces that `target` writes.
pub fn generation_of(target: Target) -> Generation {
    match target.major() {
        9 => Generation::Gfx9,
        10 => Generation::Gfx10,
        11 => Generation::Gfx11,
        _ if target.name().starts_with("gfx125") || target.name().starts_with("gfx12-5") => {
            Generation::Gfx1250
        }
        _ => Generation::Gfx12,
    }
}
