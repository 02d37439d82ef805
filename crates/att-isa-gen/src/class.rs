//! The class that a thread trace reports for each mnemonic.

use crate::encoding::Layout;

/// Mnemonic prefixes and the name of their `att_isa::Class`. The first match applies.
const CLASSES: &[(&str, &str)] = &[
    ("Valu", "v_"),
    ("Skip", "s_delay s_wait_alu s_set_vgpr buffer_nop"),
    ("Salu", "s_setprio_inc"),
    (
        "Immediate",
        "s_wait s_barrier s_clause s_decperflevel s_endpgm s_icache_inv s_incperflevel \
         s_inst_prefetch s_monitor s_nop s_sendmsg s_set_inst s_sethalt s_setkill s_setprio \
         s_setvskip s_sleep s_trap s_ttrace s_version s_wakeup",
    ),
    (
        "Smem",
        "s_atc s_atomic s_buffer s_dcache s_gl1_inv s_load s_memrealtime s_memtime s_prefetch \
         s_scratch s_store",
    ),
    ("Salu", "s_"),
    ("Bvh", "image_bvh"),
    ("Vmem", "buffer_ tbuffer_ global_ scratch_ cluster_ tensor_ dds_ image_"),
    ("Flat", "flat_"),
    ("Lds", "ds_ lds_"),
];

pub(crate) fn class_name(layout: Layout, mnemonic: &str) -> &'static str {
    if mnemonic.contains("branch") {
        return "Branch";
    }
    if layout >= Layout::Gfx12 && mnemonic.starts_with("ds_bvh") {
        return "Bvh";
    }
    let matches = |prefixes: &str| prefixes.split(' ').any(|prefix| mnemonic.starts_with(prefix));
    CLASSES.iter().find(|(_, prefixes)| matches(prefixes)).map_or("Unknown", |&(class, _)| class)
}
