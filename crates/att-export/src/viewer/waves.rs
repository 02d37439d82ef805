//! One file for each wave of an engine.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::path::Path;

use att_stream::{Code, WaveInfo, WavePiece};
use serde_json::json;

use super::code::CodeRows;
use super::spool::{List, write_object};
use super::states::Changes;
use super::waits::{CounterEffect, ViewerOutstanding};

/// A wave without instructions needs so many spans to be written.
const MIN_SPANS: u64 = 3;

#[derive(Debug, Default)]
struct Unfinished {
    instructions: List,
    timeline: List,
    waits: List,
    outstanding: ViewerOutstanding,
    time: i64,
}

#[derive(Debug, Default)]
pub(super) struct WaveFiles {
    unfinished: HashMap<u64, Unfinished>,
    /// The line number and effect of each site that has been executed.
    sites: Vec<Option<(u32, CounterEffect)>>,
    /// The files of each slot of each SIMD.
    files: BTreeMap<u8, BTreeMap<u8, List>>,
}

/// What the waves of all engines share.
pub(super) struct SharedTables<'a> {
    pub(super) folder: &'a Path,
    pub(super) code: &'a Code,
    pub(super) major: u8,
    pub(super) rows: &'a mut CodeRows,
    pub(super) changes: &'a mut Changes,
}

impl WaveFiles {
    pub(super) fn add(
        &mut self,
        piece: &WavePiece<'_>,
        engine: u32,
        shared: SharedTables<'_>,
    ) -> io::Result<()> {
        let info = piece.info();
        let SharedTables { folder, code, major, rows, changes } = shared;
        let fresh = || Unfinished { time: info.begin, ..Unfinished::default() };
        let mut wave = self.unfinished.remove(&info.id).unwrap_or_else(fresh);
        self.sites.resize(piece.pcs().len().max(1), None);
        self.sites[0] = Some((0, CounterEffect::None));
        for i in piece.instructions() {
            let (line, effect) = self.sites[i.site.index()].get_or_insert_with(|| {
                (
                    rows.line(i.pc, code),
                    CounterEffect::of(&code.text(i.pc).unwrap_or_default().0, major),
                )
            });
            wave.instructions.row([
                i.time,
                i.category.code().into(),
                i.stall.into(),
                i.duration.into(),
                (*line).into(),
            ]);
            wave.outstanding.execute(effect, *line, &mut wave.waits);
        }
        for span in piece.timeline() {
            wave.timeline.row([span.state.code().into(), span.duration.into()]);
        }
        if piece.is_last() && wave.instructions.length == 0 && wave.timeline.length < MIN_SPANS {
            return Ok(());
        }
        changes.add(&mut wave.time, piece.timeline(), folder)?;
        if piece.is_last() {
            return self.write(wave, info, engine, folder);
        }
        [&mut wave.instructions, &mut wave.timeline, &mut wave.waits]
            .into_iter()
            .try_for_each(|list| list.bound(folder))?;
        self.unfinished.insert(info.id, wave);
        Ok(())
    }

    fn write(
        &mut self,
        wave: Unfinished,
        info: &WaveInfo,
        engine: u32,
        folder: &Path,
    ) -> io::Result<()> {
        let &WaveInfo { cu, simd, slot, begin, end, me, pipe, .. } = info;
        let files = self.files.entry(simd).or_default().entry(slot).or_default();
        let id = files.length;
        let count = wave.instructions.length;
        let name = format!("se{engine}_sm{simd}_sl{slot}_wv{id}.json");
        write!(files.next(), r#""{id}":["{name}",{begin},{end}]"#)?;
        files.bound(folder)?;

        let mut members = List::default();
        write!(
            members.next(),
            r#""begin":{begin},"cu":{cu},"end":{end},"id":{id},"simd":{simd},"slot":{slot}"#
        )?;
        write!(members.next(), r#""me_id":{me},"pipe_id":{pipe},"cluster_id":{}"#, info.cluster)?;
        // rocprofv3 has no such key. Without it, a reader cannot tell RDNA's two sizes of wave apart.
        write!(members.next(), r#""lanes":{}"#, info.lanes)?;
        if let Some(workgroup) = info.workgroup {
            write!(members.next(), r#""workgroup_id":{workgroup}"#)?;
        }
        for (key, list) in [
            ("instructions", wave.instructions),
            ("timeline", wave.timeline),
            ("waitcnt", wave.waits),
        ] {
            members.member(key, "[]", list, folder)?;
        }
        let fields = json!({ "duration": end.wrapping_sub(begin), "name": format!("SE{engine}"), "num_insts": count, "num_stitched": count });
        write_object(&folder.join(name), &fields, [("wave", "{}", members)])
    }

    /// The members that name the files, by SIMD and slot.
    pub(super) fn into_index(self, folder: &Path) -> io::Result<List> {
        let mut simds = List::default();
        for (simd, files) in self.files {
            let mut slots = List::default();
            files.into_iter().try_for_each(|(slot, files)| {
                slots.member(&slot.to_string(), "{}", files, folder)
            })?;
            simds.member(&simd.to_string(), "{}", slots, folder)?;
        }
        Ok(simds)
    }
}
