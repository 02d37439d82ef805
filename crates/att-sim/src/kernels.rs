//! Ready-made kernels.

use att_decoder::Generation;

use crate::Program;

/// Assembles gfx9 waits and barriers in the spelling of `generation`.
pub fn portable(entry: u64, source: &str, generation: Generation) -> Program {
    let mut source = source.to_owned();
    if generation >= Generation::Gfx12 {
        source = source
            .replace("s_waitcnt vmcnt(", "s_wait_loadcnt (")
            .replace("s_waitcnt lgkmcnt(", "s_wait_dscnt (")
            .replace(" (", " 0x")
            .replace(')', "")
            .replace("s_barrier", "s_barrier_signal -1\ns_barrier_wait 0xffff");
    }
    if generation > Generation::Gfx9 {
        source = source.replace("v_mfma_f32_16x16x16_f16", "v_wmma_f32_16x16x16_f16");
    }
    Program::assemble(entry, &source, generation)
}

/// A tiled matrix product: loads, LDS traffic, a barrier and matrix instructions in one loop.
pub fn tiled_product(entry: u64, generation: Generation) -> Program {
    let arithmetic =
        "v_add_u32 v1, v1, v2\nv_fma_f32 v3, v4, v5, v3\nv_mul_f32 v6, v6, v7\n".repeat(6);
    let products =
        "ds_read_b64 v[8:9], v1\nv_mfma_f32_16x16x16_f16 v[12:15], v[8:9], v[10:11], v[12:15]\n"
            .repeat(4);
    let source = format!(
        "s_load_dwordx4 s[0:3], s[4:5], 0x0
         v_lshlrev_b32 v1, 3, v0
         s_waitcnt lgkmcnt(0)
         tile:
         global_load_dwordx2 v[8:9], v1, s[0:1]
         global_load_dwordx2 v[10:11], v1, s[2:3]
         {arithmetic}
         s_waitcnt vmcnt(0)
         ds_write_b64 v1, v[8:9]
         s_waitcnt lgkmcnt(0)
         s_barrier
         {products}
         s_add_i32 s6, s6, 1
         s_cmp_lt_i32 s6, s7
         s_cbranch_scc1 tile
         global_store_dwordx4 v1, v[12:15], s[0:1]
         s_endpgm"
    );
    portable(entry, &source, generation)
}
