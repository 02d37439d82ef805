//! The code as a dense table of edges, which fills as waves first take them.

use foldhash::HashMap;

use att_records::raw::Timing;
use att_records::{Category, Generation, Pc};

use crate::line::Special;
use crate::{InstructionSource, Line, LineClass};

/// How many distinct places one stream can look up. Instructions beyond that stay unplaced.
pub const MAX_SITES: usize = 1 << 21;

/// The site that stands for no place.
pub(crate) const NOWHERE: u32 = 0;

/// Marks an entry that has not been worked out yet.
const UNKNOWN: u32 = u32::MAX;

/// A way out of a site: twice the site, plus one for a taken branch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Edge(u32);

impl Edge {
    /// Leads nowhere.
    pub(crate) const NONE: Self = Self(0);

    #[inline(always)]
    pub(crate) fn from(site: u32, taken: bool) -> Self {
        Self(site * 2 + u32::from(taken))
    }

    fn origin(self) -> u32 {
        self.0 / 2
    }

    fn is_taken(self) -> bool {
        self.0 % 2 == 1
    }
}

/// The longest stretch of straight-line code that is looked up ahead of a wave.
const MAX_RUN: usize = 256;

/// What is known of an edge.
#[derive(Clone, Copy, Debug)]
struct Link {
    /// Where it leads, past any lines that leave no record.
    site: u32,
    /// The steps that begin there.
    run_start: u32,
    run_end: u32,
    /// How many scaled MFMAs lie before those.
    scaled_before: u32,
}

impl Link {
    const fn to(site: u32) -> Self {
        Self { site, run_start: UNKNOWN, run_end: UNKNOWN, scaled_before: 0 }
    }
}

/// Runs of lines, end to end. A *step* is a place in them.
#[derive(Clone, Debug, Default)]
struct Steps {
    sites: Vec<u32>,
    /// The categories, one bit each, that match there with no decision to make.
    accepts: Vec<u32>,
    /// The steps that are scaled MFMAs, in order.
    scaled: Vec<u32>,
}

/// Lines that are sure to follow each other. Only the last can be a branch.
pub(crate) struct Run<'a> {
    pub(crate) sites: &'a [u32],
    accepts: &'a [u32],
    first_step: u32,
    /// From its first scaled MFMA on, with those of later runs.
    scaled: &'a [u32],
}

impl Run<'_> {
    /// Gives `timings` its first lines as their `sites`, for as long as those accept them. Returns how many.
    ///
    /// It indexes rather than zips, which is as fast without link-time optimisation as with it.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    pub(crate) fn place(&self, timings: &[Timing], sites: &mut [u32]) -> usize {
        /// So many are compared with one branch.
        const GROUP: usize = 8;

        let most = self.sites.len().min(timings.len());
        let timings = &timings[..most];
        let accepts = &self.accepts[..most];
        let own_sites = &self.sites[..most];
        let sites = &mut sites[..most];
        let mut count = 0;
        while let Some(accepts) = accepts[count..].first_chunk::<GROUP>()
            && let Some(timings) = timings[count..].first_chunk::<GROUP>()
        {
            let mut all = 1;
            for index in 0..GROUP {
                all &= accepts[index] >> timings[index].category_code();
            }
            if all == 0 {
                break;
            }
            sites[count..][..GROUP].copy_from_slice(&own_sites[count..][..GROUP]);
            count += GROUP;
        }
        while count < most && accepts[count] >> timings[count].category_code() & 1 == 1 {
            sites[count] = own_sites[count];
            count += 1;
        }
        count
    }

    /// The places of the scaled MFMAs among its first `count` lines.
    #[inline(always)]
    pub(crate) fn scaled_mfmas(&self, count: usize) -> impl Iterator<Item = usize> {
        let places = self.scaled.iter().map(|step| (step - self.first_step) as usize);
        places.take_while(move |&place| place < count)
    }
}

#[derive(Clone, Copy, Debug)]
struct Node {
    line: Option<Line>,
    /// The [identity](InstructionSource::identity) of its code object.
    identity: u64,
    successor: u32,
    /// The first site from here on that is not of class [`LineClass::Skip`].
    past_skips: u32,
    /// How many lines of class [`LineClass::Immediate`] come in a row from here, or 0.
    immediate_run: u8,
    /// Whether a wave has passed it. It is kept only for unknown instructions.
    was_passed: bool,
}

impl Node {
    fn new(line: Option<Line>, identity: u64, successor: u32) -> Self {
        Self {
            line,
            identity,
            successor,
            past_skips: successor,
            immediate_run: 0,
            was_passed: false,
        }
    }
}

/// The identity and the id of a code object, and the high half of an address in it.
type Region = (u64, u64, u32);

fn region_of(identity: u64, pc: Pc) -> Region {
    (identity, pc.code_object, (pc.address >> u32::BITS) as u32)
}

#[derive(Clone, Debug)]
pub(crate) struct Graph {
    generation: Generation,
    /// By their region, and then by the low half of their address, which halves the size of the table.
    sites: HashMap<Region, HashMap<u32, u32>>,
    /// The sites of the places that waves were launched at or jumped to, by the version of the code.
    anchors: HashMap<(u32, Pc), u32>,
    pub(crate) pcs: Vec<Pc>,
    nodes: Vec<Node>,
    links: Vec<Link>,
    steps: Steps,
    pub(crate) is_full: bool,
}

impl Graph {
    pub(crate) fn new(generation: Generation) -> Self {
        Self {
            generation,
            sites: HashMap::default(),
            anchors: HashMap::default(),
            pcs: vec![Pc::NULL],
            nodes: vec![Node::new(None, 0, NOWHERE)],
            links: vec![Link::to(NOWHERE); 2],
            steps: Steps::default(),
            is_full: false,
        }
    }

    /// The site of `pc` in this `version` of the code, which `source` has, whether or not there is any code.
    pub(crate) fn anchor(
        &mut self,
        version: u32,
        pc: Pc,
        source: &mut dyn InstructionSource,
    ) -> u32 {
        if let Some(&site) = self.anchors.get(&(version, pc)) {
            return site;
        }
        let identity = source.identity(pc);
        // A source without identities may have been given the code that it lacked.
        let was_missing =
            self.known_site(identity, pc).is_some_and(|site| self.line(site).is_none());
        if version > 0 && was_missing && source.line(pc, self.generation).is_some() {
            self.sites.entry(region_of(identity, pc)).or_default().remove(&(pc.address as u32));
        }
        let site = self.site(identity, pc, source);
        if site != NOWHERE {
            self.anchors.insert((version, pc), site);
        }
        site
    }

    /// Whether [`anchor`](Self::anchor) needs no source.
    pub(crate) fn has_anchor(&self, version: u32, pc: Pc) -> bool {
        self.anchors.contains_key(&(version, pc))
    }

    /// Forgets the anchors of all versions but these.
    pub(crate) fn keep_versions(&mut self, is_kept: impl Fn(u32) -> bool) {
        self.anchors.retain(|&(version, _), _| is_kept(version));
    }

    fn known_site(&self, identity: u64, pc: Pc) -> Option<u32> {
        self.sites.get(&region_of(identity, pc))?.get(&(pc.address as u32)).copied()
    }

    /// The site of `pc` in the code object with this `identity`.
    pub(crate) fn site(
        &mut self,
        identity: u64,
        pc: Pc,
        source: &mut dyn InstructionSource,
    ) -> u32 {
        if self.pcs.len() >= MAX_SITES {
            let known = self.known_site(identity, pc);
            self.is_full |= known.is_none();
            return known.unwrap_or(NOWHERE);
        }
        let of_region = self.sites.entry(region_of(identity, pc)).or_default();
        *of_region.entry(pc.address as u32).or_insert_with(|| {
            let line = source.line(pc, self.generation);
            self.nodes.push(Node::new(line, identity, UNKNOWN));
            self.links.extend([Link::to(UNKNOWN); 2]);
            self.pcs.push(pc);
            self.pcs.len() as u32 - 1
        })
    }

    #[inline]
    pub(crate) fn line(&self, site: u32) -> Option<Line> {
        self.nodes[site as usize].line
    }

    /// Notes that a wave passed `site`, and returns whether it is the first to.
    pub(crate) fn note_passage(&mut self, site: u32) -> bool {
        !std::mem::replace(&mut self.nodes[site as usize].was_passed, true)
    }

    pub(crate) fn pc(&self, site: u32) -> Pc {
        self.pcs[site as usize]
    }

    pub(crate) fn successor(&mut self, site: u32, source: &mut dyn InstructionSource) -> u32 {
        let Node { line, identity, mut successor, .. } = self.nodes[site as usize];
        if successor == UNKNOWN {
            let next = line.map(|line| self.pc(site).offset(line.size as i64));
            successor = next.map_or(NOWHERE, |pc| self.site(identity, pc, source));
            self.nodes[site as usize].successor = successor;
        }
        successor
    }

    fn link(&self, edge: Edge) -> Link {
        self.links[edge.0 as usize]
    }

    /// The run that `edge` leads to.
    #[inline(always)]
    pub(crate) fn run(&mut self, edge: Edge, source: &mut dyn InstructionSource) -> Run<'_> {
        if self.link(edge).run_start == UNKNOWN {
            self.lay_out_run(edge, source);
        }
        let Link { run_start, run_end, scaled_before, .. } = self.link(edge);
        let steps = run_start as usize..run_end as usize;
        Run {
            sites: &self.steps.sites[steps.clone()],
            accepts: &self.steps.accepts[steps],
            first_step: run_start,
            scaled: &self.steps.scaled[scaled_before as usize..],
        }
    }

    #[cold]
    fn lay_out_run(&mut self, mut edge: Edge, source: &mut dyn InstructionSource) {
        let mut edges = Vec::new();
        while self.link(edge).run_start == UNKNOWN && edges.len() < MAX_RUN {
            let site = self.follow(edge, source);
            let step = self.steps.sites.len() as u32;
            let link = &mut self.links[edge.0 as usize];
            link.run_start = step;
            link.scaled_before = self.steps.scaled.len() as u32;
            edges.push(edge);
            let Some(line) = self.line(site) else { break };
            self.steps.sites.push(site);
            self.steps.accepts.push(plain_matches(line));
            self.steps.scaled.extend((line.special == Special::ScaledMfma).then_some(step));
            if line.ends_run() {
                break;
            }
            edge = Edge::from(site, false);
        }
        let end = self.steps.sites.len() as u32;
        edges.iter().for_each(|edge| self.links[edge.0 as usize].run_end = end);
    }

    /// The first site along `edge` that can leave a record or has no code.
    #[inline]
    pub(crate) fn follow(&mut self, edge: Edge, source: &mut dyn InstructionSource) -> u32 {
        match self.link(edge).site {
            UNKNOWN => self.work_out(edge, source),
            site => site,
        }
    }

    fn work_out(&mut self, first: Edge, source: &mut dyn InstructionSource) -> u32 {
        let mut edge = first;
        let mut passed = Vec::new();
        let site = loop {
            let from = edge.origin();
            let site = match self.line(from) {
                Some(line) if edge.is_taken() => {
                    let identity = self.nodes[from as usize].identity;
                    self.site(identity, self.pc(from).offset(line.branch_offset), source)
                }
                _ => self.successor(from, source),
            };
            if !self.line(site).is_some_and(|line| line.is_silent()) {
                break site;
            }
            edge = Edge::from(site, false);
            if self.link(edge).site != UNKNOWN {
                break self.link(edge).site;
            }
            // Sizes that wrap around can close a circle, which then leads nowhere.
            self.links[edge.0 as usize].site = NOWHERE;
            passed.push(edge);
        };
        passed.iter().chain([&first]).for_each(|edge| self.links[edge.0 as usize].site = site);
        site
    }

    /// The first site from `site` on that is not of class [`LineClass::Skip`].
    pub(crate) fn past_skips(&mut self, mut site: u32, source: &mut dyn InstructionSource) -> u32 {
        let mut passed = Vec::new();
        while self.line(site).is_some_and(|line| line.class == LineClass::Skip) {
            let known = &mut self.nodes[site as usize].past_skips;
            if *known != UNKNOWN {
                site = *known;
                break;
            }
            *known = NOWHERE;
            passed.push(site);
            site = self.successor(site, source);
        }
        passed.iter().for_each(|&skip| self.nodes[skip as usize].past_skips = site);
        site
    }

    /// How many lines that need no execution unit come in a row from `first`, up to `most`.
    pub(crate) fn immediate_run(
        &mut self,
        first: u32,
        most: u8,
        source: &mut dyn InstructionSource,
    ) -> usize {
        let mut site = first;
        let mut run = self.nodes[first as usize].immediate_run;
        if run == 0 {
            while let Some(line) = self.line(site)
                && line.class == LineClass::Immediate
            {
                run += 1;
                if run == most || line.special == Special::EndProgram {
                    break;
                }
                site = self.follow(Edge::from(site, false), source);
            }
            self.nodes[first as usize].immediate_run = run;
        }
        run.into()
    }
}

/// The categories that `line` matches with no decision to make, one bit each.
fn plain_matches(line: Line) -> u32 {
    match line.special {
        Special::None
        | Special::WaitCount
        | Special::WaitWithRegister
        | Special::EndProgram
        | Special::ScalarEither
        | Special::FlatPrefetch => {
            let categories = Category::ALL.iter().filter(|&&category| line.matches(category));
            categories.fold(0, |set, category| set | 1 << category.code())
        }
        Special::ScaledMfma => 1 << Category::Valu.code(),
        _ => 0,
    }
}
