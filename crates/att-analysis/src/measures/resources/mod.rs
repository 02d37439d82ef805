//! What a kernel takes of a compute unit, and how many waves that leaves room for.

mod contradiction;
mod identification;
mod listed;
mod room;

use att_stream::isa::Target;
use att_stream::{Code, Declared, Dispatch, Generation, Kernel, Pc};

use att_stream::isa::Capacity;
pub use contradiction::Contradiction;
pub(crate) use identification::ChipSigns;
use listed::ListedRegisters;
use room::Needs;
pub use room::{Limiter, NextOccupancy};

/// The SIMDs of a compute unit or, from gfx10 on, of a workgroup processor.
pub(crate) const SIMDS_PER_CU: u32 = 4;

/// The low half of a `COMPUTE_NUM_THREAD` register is the size of a whole workgroup.
const THREADS_MASK: u32 = 0xffff;

/// A kernel's use of a compute unit. `None` means that neither its code, nor the trace, nor a side file says.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Resources {
    /// The chip, by its code object, a side file or else its instructions.
    pub target: Option<Target>,
    /// Whether only its instructions and the size of the engines tell the chip.
    pub is_target_inferred: bool,
    /// Whether the figures are from its code object. Those of the dispatch record, a listing and side files are rougher.
    pub is_described: bool,
    /// Vector registers per lane, accumulation registers included.
    pub vgprs: Option<u32>,
    /// Accumulation registers per lane.
    pub agprs: Option<u32>,
    /// Scalar registers per wave.
    pub sgprs: Option<u32>,
    /// LDS per workgroup, with any that the launch added.
    pub lds_bytes: Option<u32>,
    /// Scratch memory per lane.
    pub scratch_bytes: Option<u32>,
    /// Spills of vector registers, as the compiler counted them.
    pub vgpr_spills: Option<u32>,
    /// Work-items per workgroup.
    pub workgroup_size: Option<u32>,
    /// The most waves per SIMD that these allow, and the first of the [`limiters`](Self::limiters). It
    /// can be fractional, as whole workgroups spread over four SIMDs.
    pub possible: Option<(f64, Limiter)>,
    /// Every limit that by itself allows no more. All of them have to give way for occupancy to rise.
    pub limiters: Vec<Limiter>,
    /// The most waves per SIMD that its vector registers alone allow.
    pub possible_by_vgprs: Option<u32>,
    /// What it would take to hold more.
    pub next: Option<NextOccupancy>,
    /// Vector registers per lane that each wave is given. Compilers pad the [`vgprs`](Self::vgprs) up
    /// to the occupancy that the kernel's LDS allows.
    pub allocated_vgprs: Option<u32>,
    /// The lanes of a wave.
    pub wave_size: u32,
}

/// The kernel that a wave launched at `entry` runs. One that preloads its arguments is entered some way
/// past its start.
pub(crate) fn kernel_at(code: &Code, entry: Pc) -> Option<&Kernel> {
    code.kernel(entry).or_else(|| code.kernel(code.function(entry)?.1))
}

/// `lanes` is what a launch token counted, which can be fewer than the wave has room for.
pub(crate) fn wave_size(kernel: Option<&Kernel>, generation: Generation, lanes: u8) -> u32 {
    let is_wide = generation == Generation::Gfx9 || (33..=64).contains(&lanes);
    kernel.and_then(Kernel::wave_size).unwrap_or(if is_wide { 64 } else { 32 }).max(1)
}

/// Work-items in x, y and z. `None` if the trace began after the registers were written.
pub fn launched_size(record: &Dispatch) -> Option<[u32; 3]> {
    let size = record.threads.map(|register| register & THREADS_MASK);
    (!size.contains(&0)).then_some(size)
}

fn volume(size: [u32; 3]) -> u32 {
    size.into_iter().fold(1, u32::saturating_mul)
}

pub(crate) fn workgroup_size(kernel: Option<&Kernel>, record: Option<&Dispatch>) -> Option<u32> {
    record.and_then(launched_size).or(kernel.and_then(Kernel::workgroup_size)).map(volume)
}

/// The chip that the code at `entry` is for, by its header or else by a side file.
fn target_at(code: &Code, entry: Pc) -> Option<Target> {
    let stated =
        code.locate(entry).and_then(|(object, _)| Target::from_elf_flags(object.elf_flags()?));
    stated.or(code.processor())
}

/// The capacities of those `candidates` that can have written the `record`.
fn possible_chips(candidates: &[Target], record: Option<&Dispatch>) -> Vec<Capacity> {
    let mut chips = Vec::new();
    for capacity in candidates.iter().filter_map(|target| target.capacity()) {
        if !chips.contains(&capacity) {
            chips.push(capacity);
        }
    }
    let (Some(record), [_, _, ..]) = (record, &chips[..]) else { return chips };
    let granules = u32::from(record.lds_granules);
    // The decoder counts other granules than the usual ones only if the stream's header names the chip.
    let is_named = |chip: &Capacity| {
        chip.recorded_lds_granule != chips[0].recorded_lds_granule
            && record.lds_bytes == granules * chip.recorded_lds_granule
    };
    if let Some(&chip) = chips.iter().find(|chip| granules > 0 && is_named(chip)) {
        return vec![chip];
    }
    chips.retain(|chip| granules * chip.recorded_lds_granule <= chip.lds_bytes);
    chips
}

/// The answer, if it is the same on all `chips`.
fn agreed<T: PartialEq>(chips: &[Capacity], answer: impl Fn(Capacity) -> Option<T>) -> Option<T> {
    let first = answer(*chips.first()?)?;
    chips[1..].iter().all(|&chip| answer(chip).as_ref() == Some(&first)).then_some(first)
}

/// What is known about a dispatch, apart from its chip.
struct Demand<'a> {
    kernel: Option<&'a Kernel>,
    record: Option<&'a Dispatch>,
    /// These two are empty if there is a `kernel`.
    declared: Declared,
    listed: Option<ListedRegisters>,
    generation: Generation,
    wave_size: u32,
}

impl Demand<'_> {
    fn lds_bytes(&self, chip: Capacity) -> Option<u32> {
        let fixed = self.kernel.and_then(Kernel::lds_bytes).or(self.declared.lds_bytes);
        let Some(record) = self.record else { return fixed };
        let launched = u32::from(record.lds_granules) * chip.recorded_lds_granule;
        match fixed {
            // The launch has only rounded it up, so the descriptor has the exact figure.
            Some(fixed) if launched < fixed.saturating_add(chip.lds_granule.max(1024)) => {
                Some(fixed)
            }
            _ => Some(launched),
        }
    }

    /// The dispatch record counts in the registers of a wave of the usual size.
    fn recorded_vgprs(&self, chip: Capacity) -> Option<u32> {
        Some(self.record?.vgprs / chip.recorded_per_vgpr / self.width())
    }

    fn allocated_vgprs(&self, chip: Capacity) -> Option<u32> {
        let stated = self.kernel.and_then(Kernel::allocated_vgprs).or(self.recorded_vgprs(chip));
        // Some versions of rocprofv3 declare half the registers on gfx950, which the instructions give away.
        let asked = stated.or(self.declared.vgprs.max(self.listed.map(|listed| listed.vgprs)))?;
        asked.checked_next_multiple_of(chip.vgpr_granule / self.width())
    }

    fn used_vgprs(&self) -> Option<u32> {
        self.kernel.and_then(Kernel::vgprs).or(self.listed.map(|listed| listed.vgprs))
    }

    fn workgroup_size(&self) -> Option<u32> {
        workgroup_size(self.kernel, self.record).or(self.declared.workgroup.map(volume))
    }

    /// From gfx10 on, a register of a wave with 64 lanes takes the room of two.
    fn width(&self) -> u32 {
        if self.generation > Generation::Gfx9 && self.wave_size == 64 { 2 } else { 1 }
    }

    /// What one wave needs of its SIMD's vector registers, and nothing else.
    fn register_needs(&self, chip: Capacity) -> Option<Needs> {
        let allocated_vgprs = self.allocated_vgprs(chip)?;
        Some(Needs {
            chip,
            simds: 1,
            available_lds_bytes: chip.lds_bytes,
            group_waves: 1,
            width: self.width(),
            allocated_vgprs,
            used_vgprs: self.used_vgprs().unwrap_or(allocated_vgprs),
            sgprs: None,
            lds_bytes: None,
        })
    }

    fn needs(&self, chip: Capacity) -> Option<Needs> {
        // In CU mode a workgroup keeps to one half of a workgroup processor.
        let halves = if self.kernel.is_some_and(Kernel::uses_cu_mode) { 2 } else { 1 };
        Some(Needs {
            simds: SIMDS_PER_CU / halves,
            available_lds_bytes: chip.lds_bytes / halves,
            group_waves: self.workgroup_size()?.div_ceil(self.wave_size).max(1),
            sgprs: self.kernel.and_then(Kernel::sgprs),
            lds_bytes: Some(self.lds_bytes(chip)?),
            ..self.register_needs(chip)?
        })
    }
}

impl Resources {
    /// `lanes` is the most that a wave was seen to have.
    pub(crate) fn of(
        code: &Code,
        entry: Pc,
        record: Option<&Dispatch>,
        generation: Generation,
        lanes: u8,
        signs: ChipSigns<'_>,
    ) -> Self {
        let kernel = kernel_at(code, entry);
        let named = target_at(code, entry);
        let candidates = match named {
            Some(target) if target.capacity().is_some() => vec![target],
            _ => signs.candidates(code, entry, generation),
        };
        let target = named.or_else(|| identification::single(&candidates));
        let record = record.filter(|record| launched_size(record).is_some());
        let chips = possible_chips(&candidates, record);
        let wave_size = wave_size(kernel, generation, lanes);
        let declared = kernel.is_none().then(|| code.declared(entry)).flatten().unwrap_or_default();
        let listed = kernel.is_none().then(|| ListedRegisters::of(code, entry)).flatten();
        let launch = Demand { kernel, record, declared, listed, generation, wave_size };
        let possible = agreed(&chips, |chip| launch.needs(chip)?.possible());
        let by_vgprs = agreed(&chips, |chip| Some(launch.register_needs(chip)?.possible()?.0));
        let next = agreed(&chips, |chip| match possible {
            Some(_) => launch.needs(chip)?.next(),
            None => launch.register_needs(chip)?.next(),
        });
        let recorded_vgprs = agreed(&chips, |chip| launch.recorded_vgprs(chip));
        Self {
            target,
            is_target_inferred: target != named,
            wave_size,
            is_described: kernel.is_some(),
            vgprs: launch.used_vgprs().or(recorded_vgprs),
            allocated_vgprs: agreed(&chips, |chip| launch.allocated_vgprs(chip)),
            agprs: kernel.and_then(Kernel::agprs).or(listed.map(|listed| listed.agprs)),
            sgprs: kernel.and_then(Kernel::sgprs).or(declared.sgprs),
            lds_bytes: agreed(&chips, |chip| launch.lds_bytes(chip)),
            scratch_bytes: kernel.and_then(Kernel::scratch_bytes).or(declared.scratch_bytes),
            vgpr_spills: kernel.and_then(Kernel::vgpr_spills),
            workgroup_size: launch.workgroup_size(),
            possible: possible.as_ref().map(|(waves, limiters)| (*waves, limiters[0])),
            limiters: possible.map(|(_, limiters)| limiters).unwrap_or_default(),
            possible_by_vgprs: by_vgprs.map(|waves| waves as u32),
            next,
        }
    }

    /// Withdraws the bound on occupancy if a compute unit was seen to hold more waves. The chip is
    /// then not what it was taken for.
    pub(crate) fn hold_against(&mut self, peak_per_cu: u32) {
        let peak_per_simd = f64::from(peak_per_cu) / f64::from(SIMDS_PER_CU);
        if self.possible.is_some_and(|(possible, _)| peak_per_simd > possible) {
            self.possible = None;
            self.limiters.clear();
            self.next = None;
        }
        if self.possible_by_vgprs.is_some_and(|possible| peak_per_simd > f64::from(possible)) {
            self.possible_by_vgprs = None;
            self.next = None;
        }
    }
}
