//! The code that a trace ran.

mod declared;
mod disassembled;
mod lazy_object;
mod listing;
mod listing_builder;
mod placement;
mod spare;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use att_isa::Target;
use att_stitch::Snapshot;

use crate::{
    CodeObject, Error, Generation, InstructionSource, Kernel, Line, Pc, SourceFrame, Symbol,
};
pub use declared::{Declarations, Declared};
use disassembled::Disassembled;
pub use lazy_object::{CodeFile, LazyObject};
pub use listing::Listing;
pub use listing_builder::{ListedInstruction, ListingBuilder};
pub use placement::Placement;
pub use spare::SpareListing;

/// Code objects by id and by load address: the usual [`InstructionSource`], and the way from a
/// [`Pc`] to text, symbols and source lines.
///
/// A clone is cheap, can go to another thread, and shares the objects and all that has been read of
/// them. Loading and unloading change only the clone that they are called on.
#[derive(Clone, Debug, Default)]
pub struct Code {
    by_id: Arc<BTreeMap<u64, Arc<LazyObject>>>,
    by_address: Arc<BTreeMap<u64, Arc<LazyObject>>>,
    listing: Option<Arc<Listing>>,
    spare_listings: Arc<Vec<Arc<SpareListing>>>,
    generation: Option<Generation>,
    /// The chip that a side file names.
    processor: Option<Target>,
    declarations: Option<Arc<dyn Declarations>>,
}

impl Code {
    /// No code at all.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes `object` the one that the trace's load markers call `id`.
    pub fn load(&mut self, id: u64, object: impl Into<Arc<CodeObject>>) {
        self.put(id, LazyObject::loaded(object.into(), None));
    }

    /// Puts `object` at a GPU address, for traces without load markers. PCs stay absolute.
    pub fn load_at(&mut self, address: u64, object: impl Into<Arc<CodeObject>>) {
        self.put_at(address, LazyObject::loaded(object.into(), None));
    }

    /// Removes the object with this id, and returns whether there was one.
    pub fn unload(&mut self, id: u64) -> bool {
        Arc::make_mut(&mut self.by_id).remove(&id).is_some()
    }

    /// Removes the object that was put at this address, and returns whether there was one.
    pub fn unload_at(&mut self, address: u64) -> bool {
        Arc::make_mut(&mut self.by_address).remove(&(address & ADDRESS_MASK)).is_some()
    }

    /// Takes instructions from `listing` rather than from the code objects.
    pub fn set_listing(&mut self, listing: impl Into<Arc<Listing>>) {
        self.listing = Some(listing.into());
    }

    /// Says which GPUs the code is for. Only the text of an object with a blank header needs it.
    pub fn set_generation(&mut self, generation: Generation) {
        self.generation = Some(generation);
    }

    /// Adds a listing for the code that no code object has. Earlier ones go first.
    pub fn add_spare_listing(&mut self, listing: Arc<SpareListing>) {
        Arc::make_mut(&mut self.spare_listings).push(listing);
    }

    /// Adds the spare listings of `other`, which is code of the same process, unless `pc` is known without them.
    pub fn cover(&mut self, other: &Self, pc: Pc) {
        if self.size(pc).is_none() {
            Arc::make_mut(&mut self.spare_listings).extend(other.spare_listings.iter().cloned());
        }
    }

    /// Names the chip, for code that does not say.
    pub fn set_processor(&mut self, processor: Target) {
        self.processor = Some(processor);
    }

    /// The chip that a side file names.
    pub fn processor(&self) -> Option<Target> {
        self.processor
    }

    /// Says where to learn the resources of the kernels that have no descriptor.
    pub fn set_declarations(&mut self, declarations: Arc<dyn Declarations>) {
        self.declarations = Some(declarations);
    }

    /// What those say of the kernel that `pc` is in.
    pub fn declared(&self, pc: Pc) -> Option<Declared> {
        self.declarations.as_ref()?.of_kernel(self.function_extent(pc)?.name)
    }

    /// The place and text of each instruction of the function that `pc` is in.
    pub fn function_text(&self, pc: Pc) -> impl Iterator<Item = (Pc, String)> {
        let (mut next, size) =
            self.function_extent(pc).map_or((pc, 0), |function| (function.start, function.size));
        let end = next.address.saturating_add(size);
        std::iter::from_fn(move || {
            let (text, size) = self.text(next).filter(|_| next.address < end)?;
            let pc = next;
            next.address = next.address.saturating_add(size);
            Some((pc, text))
        })
    }

    /// Whether any code object is loaded.
    pub fn has_objects(&self) -> bool {
        !self.by_id.is_empty() || !self.by_address.is_empty()
    }

    /// Whether a listing has been [set](Self::set_listing).
    pub fn has_listing(&self) -> bool {
        self.listing.is_some()
    }

    /// The listing that instructions at `pc` come from, if they do not come from a code object.
    fn listing_at(&self, pc: Pc) -> Option<&Listing> {
        self.listing.as_deref().or_else(|| self.spare_listing_at(pc))
    }

    fn spare_listing_at(&self, pc: Pc) -> Option<&Listing> {
        if self.spare_listings.is_empty() || pc.is_null() || self.locate(pc).is_some() {
            return None;
        }
        let mut listings = self.spare_listings.iter().filter_map(|spare| spare.listing());
        listings.find(|listing| listing.get(pc).is_some() || listing.function(pc).is_some())
    }

    /// Loads an object that other tables can share, and that need not have been read yet.
    pub fn load_lazy(&mut self, placement: Placement, lazy: Arc<LazyObject>) {
        match placement {
            Placement::Id(id) => self.put(id, lazy),
            Placement::Address(address) => self.put_at(address, lazy),
        }
    }

    fn put(&mut self, id: u64, lazy: Arc<LazyObject>) {
        Arc::make_mut(&mut self.by_id).insert(id, lazy);
    }

    fn put_at(&mut self, address: u64, lazy: Arc<LazyObject>) {
        Arc::make_mut(&mut self.by_address).insert(address & ADDRESS_MASK, lazy);
    }

    /// The lazy for `pc`, and the ELF virtual address there.
    fn lazy(&self, pc: Pc) -> Option<(&LazyObject, u64)> {
        if pc.code_object != 0 {
            return Some((self.by_id.get(&pc.code_object)?, pc.address));
        }
        let (base, lazy) = self.by_address.range(..=pc.address).next_back().or_else(|| {
            // An id of 0 in a marker leaves offsets that look like addresses.
            self.by_id.get_key_value(&0)
        })?;
        Some((lazy, pc.address - base))
    }

    /// The code object that `pc` is in, and the ELF virtual address within it.
    pub fn locate(&self, pc: Pc) -> Option<(&CodeObject, u64)> {
        let (lazy, address) = self.lazy(pc)?;
        let object = lazy.object(self.generation)?;
        (address < object.load_size()).then_some((object, address))
    }

    /// The file of the code object that `pc` is in, if it came from one.
    pub fn path(&self, pc: Pc) -> Option<&Path> {
        self.lazy(pc)?.0.path()
    }

    /// The files of its code objects, whether or not they have been read.
    pub fn files(&self) -> impl Iterator<Item = &dyn CodeFile> {
        self.by_id.values().chain(self.by_address.values()).filter_map(|lazy| lazy.file.as_deref())
    }

    /// Replaces the objects that were found beside the trace. Those that the caller gave stay.
    pub fn set_found(&mut self, found: &Self) {
        for (own, found) in
            [(&mut self.by_id, &found.by_id), (&mut self.by_address, &found.by_address)]
        {
            let before = std::mem::replace(own, found.clone());
            for (&key, lazy) in before.iter().filter(|(_, lazy)| !lazy.is_found) {
                Arc::make_mut(own).insert(key, lazy.clone());
            }
        }
    }

    /// Whether both are clones of one set of code objects.
    pub fn shares_objects_with(&self, other: &Self) -> bool {
        let is_same = |own: &Arc<BTreeMap<u64, Arc<LazyObject>>>,
                       other: &Arc<BTreeMap<u64, Arc<LazyObject>>>| {
            Arc::ptr_eq(own, other) || own.is_empty() && other.is_empty()
        };
        is_same(&self.by_id, &other.by_id)
            && is_same(&self.by_address, &other.by_address)
            && self
                .spare_listings
                .iter()
                .map(Arc::as_ptr)
                .eq(other.spare_listings.iter().map(Arc::as_ptr))
    }

    /// The chip that the code at `pc` is for, with the wave size of its kernel.
    pub fn target(&self, pc: Pc) -> Option<Target> {
        let target = self.lazy(pc)?.0.target(self.generation)?;
        let (object, address) = self.locate(pc)?;
        let kernels = if target.major() == 9 { &[] } else { object.kernels() };
        // A device function has the wave size of the kernels beside it.
        let before = kernels.partition_point(|kernel| kernel.entry() <= address);
        let size = kernels.get(before.saturating_sub(1)).and_then(Kernel::wave_size);
        Some(target.with_wave64(size == Some(64)))
    }

    /// The machine instruction at `pc`. A [`Listing`] gives none.
    pub fn instruction(&self, pc: Pc) -> Option<att_isa::Instruction> {
        Some(self.disassembled(pc)?.instruction)
    }

    /// The [effects](att_isa::Instruction::effects) of that instruction.
    pub fn effects(&self, pc: Pc) -> Option<att_isa::Effects> {
        Some(self.disassembled(pc)?.effects().clone())
    }

    fn disassembled(&self, pc: Pc) -> Option<Arc<Disassembled>> {
        let (lazy, address) = self.lazy(pc)?;
        lazy.disassembly.get_or_decode((address, self.generation), || {
            let (object, _) = self.locate(pc)?;
            let target = self.target(pc)?;
            let banks = lazy.vgpr_banks(object, target, address);
            Some(att_isa::decode(target, object.code_at(address)?)?.with_vgpr_banks(banks))
        })
    }

    /// The text and size in bytes of the instruction at `pc`.
    pub fn text(&self, pc: Pc) -> Option<(String, u64)> {
        match self.listing_at(pc) {
            Some(listing) => listing.get(pc).map(|(text, size)| (text.to_owned(), size.max(4))),
            None => {
                let found = self.disassembled(pc)?;
                Some((found.text().to_owned(), found.instruction.size() as u64))
            }
        }
    }

    /// The size in bytes of the instruction at `pc`.
    pub fn size(&self, pc: Pc) -> Option<u64> {
        match self.listing_at(pc) {
            Some(listing) => listing.get(pc).map(|(_, size)| size.max(4)),
            None => self.instruction(pc).map(|found| found.size() as u64),
        }
    }

    /// The function that `pc` is in, and the PC of its first instruction.
    pub fn function(&self, pc: Pc) -> Option<(&Symbol, Pc)> {
        let (object, address) = self.locate(pc)?;
        let symbol = object.function_at(address)?;
        Some((symbol, Pc::new(pc.code_object, pc.address - (address - symbol.address()))))
    }

    /// The name and extent of the function that `pc` is in.
    pub fn function_extent(&self, pc: Pc) -> Option<FunctionExtent<'_>> {
        let Some((symbol, start)) = self.function(pc) else {
            return self.listing_at(pc)?.function(pc);
        };
        Some(FunctionExtent {
            name: symbol.name(),
            demangled: symbol.demangled(),
            start,
            size: symbol.size(),
        })
    }

    /// The source line of `pc`, and then that of each call through which it was inlined.
    pub fn source(&self, pc: Pc) -> Vec<SourceFrame> {
        match self.locate(pc) {
            Some((object, address)) => object.source(address),
            None => self.listing_at(pc).map(|listing| listing.source(pc)).unwrap_or_default(),
        }
    }

    /// The kernel that begins at `entry`.
    pub fn kernel(&self, entry: Pc) -> Option<&Kernel> {
        let (object, address) = self.locate(entry)?;
        object.kernel_at(address)
    }

    /// What has gone wrong in the code objects that were needed so far: one line for each file that
    /// could not be read, for each flaw that was read around, and for each chip that is not known.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for lazy in self.by_id.values().chain(self.by_address.values()) {
            warnings.extend(lazy.error().map(Error::to_string));
            let name = lazy.path().unwrap_or(Path::new("code object")).display();
            let flaws = lazy.object_if_read().into_iter().flat_map(CodeObject::warnings);
            warnings.extend(flaws.map(|flaw| format!("{name}: {flaw}")));
            warnings.extend(lazy.chip_note(self.generation).map(|note| format!("{name}: {note}")));
        }
        warnings.extend(
            self.spare_listings.iter().filter_map(|spare| spare.error()).map(Error::to_string),
        );
        warnings.sort();
        warnings.dedup();
        warnings
    }
}

/// A function, as a symbol or a listing's label gives it.
#[derive(Clone, Copy, Debug)]
pub struct FunctionExtent<'a> {
    /// As the compiler wrote it.
    pub name: &'a str,
    /// For people.
    pub demangled: &'a str,
    /// Its first instruction.
    pub start: Pc,
    /// In bytes.
    pub size: u64,
}

/// Traced addresses have 48 bits, and drivers report some with their sign extended.
const ADDRESS_MASK: u64 = (1 << 48) - 1;

impl InstructionSource for Code {
    fn line(&mut self, pc: Pc, generation: Generation) -> Option<Line> {
        self.generation = Some(generation);
        if let Some(listing) = self.listing_at(pc) {
            return listing.classify(pc, generation);
        }
        // The wave size changes only the text, so no symbol or descriptor has to be read.
        let (lazy, address) = self.lazy(pc)?;
        let bytes = lazy.object(self.generation)?.code_at(address)?;
        Line::of_instruction(att_isa::decode(lazy.target(self.generation)?, bytes)?, generation)
    }

    fn identity(&self, pc: Pc) -> u64 {
        if let Some(listing) = self.listing_at(pc) {
            return listing.serial.0;
        }
        self.lazy(pc).map_or(0, |(lazy, _)| lazy.serial.0)
    }

    fn snapshot(&self) -> Option<Snapshot> {
        Some(Box::new(self.clone()))
    }
}

/// A number that nothing else in the process has, and that is not 0.
#[derive(Clone, Copy, Debug)]
struct Serial(u64);

/// It is no part of the contents of what has it.
impl PartialEq for Serial {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Serial {}

impl Default for Serial {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}
