//! Known instructions, without LLVM.

use att_isa::{Class, Counter, Effects, Instruction, Target, Unit, decode};

fn instruction(processor: &str, words: &[u32]) -> Instruction {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    decode(Target::from_name(processor).unwrap(), &bytes).unwrap()
}

#[test]
fn text_and_length() {
    for (processor, words, text) in [
        ("gfx942", &[0xbf8c_0f70][..], "s_waitcnt vmcnt(0)"),
        ("gfx950", &[0x2f02_cc04, 0xffff_fffb], "v_fmamk_f32 v129, s4, 0xfffffffb, v102"),
        (
            "gfx1030",
            &[0x0600_00fa, 0x7440_00dc],
            "v_add_f32_dpp v0, v220, -v0 quad_perm:[0,0,0,0] row_mask:0x7 bank_mask:0x4",
        ),
        (
            "gfx1100",
            &[0xdc7e_1194, 0xfb7c_f079],
            "global_load_d16_i8 v251, v[121:122], off offset:-3692",
        ),
        (
            "gfx1201",
            &[0xbf87_0091],
            "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)",
        ),
    ] {
        let found = instruction(processor, &[words, &[0]].concat());
        assert_eq!((found.to_string().as_str(), found.size()), (text, 4 * words.len()));
    }
}

#[test]
fn a_word_of_no_format_or_a_cut_one_is_one_long() {
    for words in [&[0xffff_ffff, 0][..], &[0x2f02_cc04]] {
        let found = instruction("gfx950", words);
        assert_eq!(
            (found.to_string(), found.size(), found.class()),
            (format!(".long {:#010x}", words[0]), 4, Class::Unknown)
        );
    }
    assert!(decode(Target::from_name("gfx950").unwrap(), &[0; 3]).is_none());
}

#[test]
fn counters() {
    let raises = |processor, words: &[u32]| instruction(processor, words).effects().raises;
    // A store, a flat atomic that returns, and a scalar load.
    assert_eq!(raises("gfx942", &[0xdc70_8000, 0x007f_0000]), [Counter::Load]);
    assert_eq!(raises("gfx1100", &[0xdc6a_0000, 0x007c_0000]), [Counter::Store]);
    assert_eq!(raises("gfx1200", &[0xec0f_007c, 0x0010_003e, 0]), [Counter::Load, Counter::Lds]);
    assert_eq!(raises("gfx1200", &[0xf400_0000, 0xf800_0000]), [Counter::Scalar]);
    assert_eq!(
        instruction("gfx942", &[0xbf8c_4273]).effects().waits,
        [(Counter::Load, 19), (Counter::Lgkm, 2)]
    );
    assert_eq!(instruction("gfx1100", &[0xbc7c_0003]).effects().waits, [(Counter::Store, 3)]);
    assert_eq!(
        instruction("gfx1200", &[0xbfc8_0102]).effects().waits,
        [(Counter::Load, 1), (Counter::Lds, 2)]
    );
}

#[test]
fn matrix_cycles() {
    for (processor, first, mnemonic, cycles) in [
        ("gfx908", 0xd3c0, "v_mfma_f32_32x32x1f32", 64),
        ("gfx90a", 0xd3cd, "v_mfma_f32_16x16x16f16", 32),
        ("gfx942", 0xd3cd, "v_mfma_f32_16x16x16_f16", 16),
        ("gfx942", 0xd3ca, "v_mfma_f32_4x4x4_16b_f16", 8),
        ("gfx942", 0xd3ee, "v_mfma_f64_16x16x4_f64", 32),
        ("gfx942", 0xd3e2, "v_smfmac_f32_16x16x32_f16", 16),
        ("gfx950", 0xd3d4, "v_mfma_f32_16x16x32_f16", 16),
        ("gfx950", 0xd3ad, "v_mfma_f32_16x16x128_f8f6f4", 32),
        ("gfx1100", 0xcc40, "v_wmma_f32_16x16x16_f16", 32),
        ("gfx1200", 0xcc40, "v_wmma_f32_16x16x16_f16", 16),
    ] {
        let op_sel_hi = if first == 0xcc40 { [0x4000, 0x1800_0000] } else { [0, 0] };
        let found =
            instruction(processor, &[first << 16 | op_sel_hi[0], 0x0402_0100 | op_sel_hi[1]]);
        assert_eq!(
            (found.mnemonic(), found.effects().unit, found.effects().matrix_cycles),
            (mnemonic, Some(Unit::Matrix), Some(cycles))
        );
    }
}

#[test]
fn an_unknown_opcode_has_the_length_and_class_of_its_format() {
    for (processor, words, class) in [
        ("gfx942", &[0xd37f_0000, 0xbf8c_0f70][..], Class::Valu),
        // VOP1 with a literal, and with DPP.
        ("gfx942", &[0x7e01_feff, 0xbf81_0000], Class::Valu),
        ("gfx1100", &[0x7e01_fefa, 0xbf81_0000], Class::Valu),
        // VOP3 with a literal.
        ("gfx1201", &[0xd7ff_0000, 0x0000_00ff, 0xbf81_0000], Class::Valu),
        ("gfx1201", &[0xee3f_c000, 0, 0], Class::Vmem),
        ("gfx1201", &[0xbfff_0000], Class::Immediate),
        // SOP1 with a literal of 64 bits.
        ("gfx1250", &[0xbe80_fffe, 1, 2], Class::Salu),
    ] {
        let found = instruction(processor, &[words, &[0; 4]].concat());
        assert!(!found.is_known(), "{found}");
        assert_eq!((found.words(), found.class()), (words, class), "{processor} {found}");
    }
}

#[test]
fn encodings_of_current_compilers() {
    for (processor, words, text) in [
        ("gfx1201", &[0x7f02_3880][..], "v_mov_b16_e32 v1.h, 0"),
        ("gfx1250", &[0x7f02_3880], "v_mov_b16_e32 v1.h, 0"),
        ("gfx1251", &[0x7e10_0280], "v_mov_b32_e32 v8, 0"),
        ("gfx12-5-generic", &[0x7e10_0280], "v_mov_b32_e32 v8, 0"),
        ("gfx942", &[0x7e02_aaf9, 0x0001_0602], "v_cvt_f32_bf8_sdwa v1, v2 src0_sel:BYTE_1"),
        // Other assemblers leave other values in the bits that the hardware ignores.
        ("gfx1250", &[0xd031_0000, 0x0020_0000, 0x7c7c_0c08], "tensor_load_to_lds "),
    ] {
        let found = instruction(processor, &[words, &[0; 4]].concat());
        assert!(found.to_string().starts_with(text) && found.words() == words, "{found}");
    }
}

#[test]
fn an_unknown_chip_is_read_as_the_newest_of_its_family() {
    let nearest = |name| Target::nearest(name).map(|target| target.major());
    assert_eq!(
        ["gfx9f0", "gfx1199", "gfx1299", "sm_90"].map(nearest),
        [Some(9), Some(11), Some(12), None]
    );
}

#[test]
fn counters_of_newer_atomics() {
    let raises = |text| Effects::of_text(text, Target::from_name("gfx1250").unwrap()).raises;
    assert_eq!(
        raises("global_atomic_add_u32 v0, v1, s[0:1] th:TH_ATOMIC_CASCADE_RT"),
        [Counter::Store]
    );
    assert_eq!(
        raises("global_atomic_add_u32 v2, v0, v1, s[0:1] th:TH_ATOMIC_RETURN"),
        [Counter::Load]
    );
    assert!(!raises("ds_atomic_async_barrier_arrive_b64 v0").contains(&Counter::Lds));
}

#[test]
fn an_opcode_without_a_source_takes_no_word_of_lane_controls() {
    let found = instruction("gfx942", &[0x7e00_6afa, 0xbf80_0000]);
    assert_eq!((found.mnemonic(), found.size()), ("v_clrexcp", 4));
}

#[test]
fn the_table_of_chips_has_what_the_hardware_does() {
    let chip = |name: &str| Target::from_name(name).unwrap();
    let excludes =
        |name: &str, text: &str| att_isa::Effects::of_text(text, chip(name)).excludes_vector;
    assert!(
        excludes("gfx1100", "v_wmma_f32_16x16x16_f16")
            && excludes("gfx942", "v_mfma_f32_16x16x4_f32")
    );
    assert!(
        excludes("gfx90a", "v_mfma_f64_16x16x4f64") && !excludes("gfx90a", "v_mfma_f32_16x16x4f32")
    );
    assert!(!excludes("gfx942", "v_mfma_f32_16x16x16_f16"));

    // The trap handler takes 16 of the 800 for each wave.
    let waves = |sgprs: u32| chip("gfx942").capacity().unwrap().waves_by_sgprs(sgprs);
    assert_eq!([80, 81, 96, 97].map(waves), [8, 7, 7, 6].map(Some));

    assert_eq!(att_isa::processor_name(0xeb), Some("gfx1250-strict"));
    assert_eq!(att_isa::processor_name(0x63), Some("gfx13-generic"));
    for target in Target::all() {
        assert!(target.products().all(|product| product.compute_units >= product.shader_engines));
    }
}
