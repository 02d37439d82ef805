//! What each instruction of the code means for the time of a wave. It is worked out once for each site.

use att_stream::isa::{Access, Counter, Direction, Effects, Unit};
use att_stream::{Category, Code, Generation, Pc, Site, WavePiece};

use super::effects::{effects, is_timed_by_record, mnemonic};
use super::step::Step;
use super::time_split::TimeClass;

pub(super) const COUNTERS: usize = 10;

/// What a memory instruction leaves outstanding.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Raise {
    /// A bit for each counter.
    pub(super) counters: u16,
    /// Whether it can complete before earlier ones, as scalar and flat accesses can.
    pub(super) is_unordered: bool,
    pub(super) is_lds: bool,
    /// Whether it is a load from vector memory. On gfx9, stores raise the same counter.
    pub(crate) is_load: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Role {
    #[default]
    Unseen,
    Plain,
    Raise(Raise),
    /// A wait on counters, with the index of its limits, and whether those name the counter of loads.
    Wait {
        limits: u32,
        is_for_loads: bool,
    },
    /// A wait at a barrier. Unless it is a named one, the whole workgroup meets there.
    Barrier {
        is_named: bool,
    },
    /// On gfx9 a barrier leaves two records. This is the first, for the arrival.
    Arrival,
    /// From gfx12 on, the arrival at the workgroup's barrier.
    Signal,
    /// Its stall is time that it asked for.
    Pause,
    /// So is all of it.
    End,
    /// The wave was in a trap, or switched out.
    Away,
    Unplaced,
    /// It has no place, and waits for something.
    UnknownWait,
}

/// The counters that a wait names, each with the count to which it must fall.
#[derive(Clone, Debug)]
pub(super) struct Limits {
    pub(super) counts: Vec<(usize, usize)>,
    /// Its class when nothing is known to be outstanding.
    pub(super) class: TimeClass,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Meaning {
    pub(crate) role: Role,
    pub(crate) unit: Option<Unit>,
    /// For how long it holds the matrix unit, or 0 if it does not or that is not known.
    pub(crate) matrix_cycles: u16,
    /// Whether each record says that better.
    is_timed_by_record: bool,
    /// Whether the fields above hold for each execution, and it has no part in a barrier or in the end of its wave.
    pub(crate) is_usual: bool,
    /// Whether, besides, it has no role at all.
    pub(crate) is_ordinary: bool,
}

impl Meaning {
    const fn new(role: Role, unit: Option<Unit>) -> Self {
        let is_ordinary = matches!(role, Role::Plain);
        Self {
            role,
            unit,
            matrix_cycles: 0,
            is_timed_by_record: false,
            is_usual: is_ordinary,
            is_ordinary,
        }
    }

    #[inline(always)]
    pub(crate) fn knows_matrix_cycles(&self) -> bool {
        self.is_timed_by_record || self.matrix_cycles > 0
    }

    /// For how long this execution of a matrix instruction holds its unit, or 0 if that is not known.
    #[inline(always)]
    pub(crate) fn matrix_cycles_of(&self, step: &Step) -> u32 {
        if self.is_timed_by_record { step.working_cycles() } else { self.matrix_cycles.into() }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Roles {
    code: Code,
    generation: Generation,
    pub(crate) by_site: Vec<Meaning>,
    pub(super) limits: Vec<Limits>,
    /// What the latest unusual record means. Lending every meaning spares the hot loops a copy.
    unusual: Meaning,
}

pub(super) fn index(counter: Counter) -> usize {
    counter as usize % COUNTERS
}

/// All that a record says of its unit.
#[inline(always)]
fn unit_of(category: Category) -> Option<Unit> {
    match category {
        Category::Valu => Some(Unit::Vector),
        Category::Salu => Some(Unit::Scalar),
        Category::Smem => Some(Unit::ScalarMemory),
        Category::Vmem | Category::Flat | Category::Bvh => Some(Unit::VectorMemory),
        Category::Lds => Some(Unit::Lds),
        _ => None,
    }
}

impl Roles {
    pub(crate) fn new(code: Code, generation: Generation) -> Self {
        Self {
            code,
            generation,
            by_site: Vec::new(),
            limits: Vec::new(),
            unusual: Meaning::default(),
        }
    }

    /// Makes room for the sites of `piece`.
    pub(crate) fn prepare_for(&mut self, piece: &WavePiece<'_>) {
        self.by_site.resize(piece.pcs().len().max(1), Meaning::default());
    }

    /// Frees what has been worked out.
    pub(crate) fn forget(&mut self) {
        self.by_site = Vec::new();
        self.limits = Vec::new();
    }

    /// What this record means. That is mostly what its site does.
    #[inline(always)]
    pub(crate) fn of(&mut self, site: Site, category: Category, pcs: &[Pc]) -> &Meaning {
        if self.by_site[site.index()].is_usual && category != Category::Context {
            return &self.by_site[site.index()];
        }
        self.unusual =
            self.of_unusual(site, category, pcs.get(site.index()).copied().unwrap_or_default());
        &self.unusual
    }

    #[inline(never)]
    fn of_unusual(&mut self, site: Site, category: Category, pc: Pc) -> Meaning {
        // Such a record can have the site of the instruction that was interrupted.
        if category == Category::Context {
            return Meaning::new(Role::Away, None);
        }
        let is_placed = site != Site::UNPLACED;
        let site = site.index();
        if matches!(self.by_site[site].role, Role::Unseen) {
            self.by_site[site] = if is_placed {
                self.learn(category, pc)
            } else {
                Meaning::new(Role::Unplaced, None)
            };
        }
        let known = self.by_site[site];
        match known.role {
            Role::Unplaced if category == Category::Immediate => {
                Meaning::new(Role::UnknownWait, None)
            }
            Role::Unplaced => Meaning::new(Role::Plain, unit_of(category)),
            Role::Barrier { .. }
                if category == Category::Message && self.generation == Generation::Gfx9 =>
            {
                Meaning { role: Role::Arrival, ..known }
            }
            _ => known,
        }
    }

    #[cold]
    fn learn(&mut self, category: Category, pc: Pc) -> Meaning {
        let by_category = unit_of(category);
        if matches!(category, Category::Salu | Category::Jump | Category::Next) {
            return Meaning::new(Role::Plain, by_category);
        }
        let found = effects(&self.code, pc, self.generation);
        let unit = match found.unit {
            Some(Unit::Matrix | Unit::VectorMemory | Unit::Sequencer) => found.unit,
            _ if !found.waits.is_empty() => Some(Unit::Sequencer),
            _ => by_category,
        };
        let role = if !found.raises.is_empty() {
            Role::Raise(self.raise_of(pc, &found))
        } else if !found.waits.is_empty() {
            self.wait_of(&found)
        } else if found.unit == Some(Unit::Sequencer) {
            sequencer_role(&self.code, pc)
        } else {
            Role::Plain
        };
        let matrix_cycles = found.matrix_cycles.unwrap_or(0) as u16;
        let is_timed_by_record = is_timed_by_record(&found, self.generation);
        let has_fixed_cycles =
            unit != Some(Unit::Matrix) || matrix_cycles > 0 && !is_timed_by_record;
        let is_usual = has_fixed_cycles
            && matches!(role, Role::Plain | Role::Raise(_) | Role::Wait { .. } | Role::Pause);
        let is_ordinary = is_usual && matches!(role, Role::Plain);
        Meaning { role, unit, matrix_cycles, is_timed_by_record, is_usual, is_ordinary }
    }

    fn raise_of(&self, pc: Pc, found: &Effects) -> Raise {
        let is_counted_with_loads = found.raises.contains(&Counter::Load);
        let direction = || Access::of(&mnemonic(&self.code, pc)).map(|access| access.direction);
        Raise {
            counters: found.raises.iter().fold(0, |bits, &counter| bits | 1 << index(counter)),
            is_unordered: found.unit == Some(Unit::ScalarMemory) || found.raises.len() > 1,
            is_lds: found.unit == Some(Unit::Lds),
            is_load: is_counted_with_loads && direction() == Some(Direction::Load),
        }
    }

    fn wait_of(&mut self, found: &Effects) -> Role {
        let names = |wanted: &[Counter]| found.waits.iter().any(|(own, _)| wanted.contains(own));
        let class = if names(&[Counter::Load, Counter::Store, Counter::Scalar]) {
            TimeClass::Memory
        } else if names(&[Counter::Lds]) {
            TimeClass::Lds
        } else {
            TimeClass::OtherWait
        };
        let counts = found.waits.iter().map(|&(counter, count)| (index(counter), count as usize));
        self.limits.push(Limits { counts: counts.collect(), class });
        Role::Wait { limits: self.limits.len() as u32 - 1, is_for_loads: names(&[Counter::Load]) }
    }
}

fn sequencer_role(code: &Code, pc: Pc) -> Role {
    match &*mnemonic(code, pc) {
        "s_barrier" => Role::Barrier { is_named: false },
        "s_barrier_wait" => Role::Barrier { is_named: !names_workgroup(code, pc) },
        name if name.starts_with("s_barrier_signal") && names_workgroup(code, pc) => Role::Signal,
        name if name.starts_with("s_endpgm") => Role::End,
        _ => Role::Pause,
    }
}

/// Whether the operand of a split barrier is -1, which stands for the workgroup's own.
fn names_workgroup(code: &Code, pc: Pc) -> bool {
    let (text, _) = code.text(pc).unwrap_or_default();
    matches!(text.split_whitespace().nth(1), Some("-1" | "0xffff" | "65535"))
}
