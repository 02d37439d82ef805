/* Every function of the decoder library, used and misused: decoder TRACE ELF */
#include <pthread.h>
#include <rocprof_trace_decoder/rocprof_trace_decoder.h>
#include <string.h>

#include "support.h"

#define OK(call) CHECK((call) == STATUS(SUCCESS))
#define INVALID(call) CHECK((call) == STATUS(ERROR_INVALID_ARGUMENT))

typedef struct {
    uint64_t waves, placed, dispatches, first_offset, last_offset, lookups, buffers;
    int reenters;
} seen_t;

static file_t trace, elf;
static CALL(handle_t) handle;
static seen_t whole;

static TYPE(status) load(void) {
    return CALL(codeobj_load)(handle, 1, 0x7f0000000000, elf.size, elf.bytes, elf.size);
}

static TYPE(status) count_records(TYPE(record_type) type, void* records, uint64_t count, void* userdata) {
    seen_t* seen = userdata;
    if (type == RECORD(GFXIP)) CHECK((uintptr_t)records == 9 && count == 0);
    if (type == RECORD(EVENT)) seen->last_offset = ((TYPE(event)*)records)->byte_offset;
    if (type == RECORD(DISPATCH)) {
        CHECK(count == 1 && ((TYPE(dispatch)*)records)->size == sizeof(TYPE(dispatch)));
        seen->first_offset = ((TYPE(dispatch)*)records)->byte_offset;
        seen->dispatches++;
    }
    for (uint64_t n = 0; type == RECORD(WAVE) && n < count; n++, seen->waves++) {
        const TYPE(wave)* wave = (TYPE(wave)*)records + n;
        for (uint64_t i = 0; i < wave->instructions_size; i++)
            seen->placed += wave->instructions_array[i].pc.code_object_id == 1;
    }
    if (seen->reenters && type == RECORD(DISPATCH)) {
        OK(CALL(codeobj_unload)(handle, 1));
        OK(CALL(set_isa_callback)(handle, NULL, NULL));
        OK(CALL(destroy_handle)(handle));
    }
    return STATUS(SUCCESS);
}

static TYPE(status) refuse(TYPE(record_type) type, void* records, uint64_t count, void* userdata) {
    (void)type, (void)records, (void)count, (void)userdata;
    return STATUS(ERROR);
}

/* Its text is longer than the first buffer, so that it has to ask for more. */
static TYPE(status) long_nop(char* text, uint64_t* memory_size, uint64_t* size, TYPE(pc) pc, void* userdata) {
    uint64_t room = *size;
    (void)pc, ((seen_t*)userdata)->lookups++;
    *size = 100, *memory_size = 4;
    if (room < *size) return STATUS(ERROR_OUT_OF_RESOURCES);
    memcpy(memset(text, ' ', *size), "v_nop", 5);
    return STATUS(SUCCESS);
}

static uint64_t twice(uint8_t** buffer, uint64_t* size, void* userdata) {
    *buffer = trace.bytes, *size = trace.size;
    return ((seen_t*)userdata)->buffers++ < 2;
}

static seen_t parse(const void* data, uint64_t size) {
    seen_t seen = {0};
    OK(CALL(parse)(handle, data, size, count_records, &seen));
    return seen;
}

static void* parse_while_others_load(void* unused) {
    OK(load());
    CHECK(parse(trace.bytes, trace.size).placed == whole.placed);
    return unused;
}

static void strings_and_version(void) {
    CALL(version_t) version;
    OK(CALL(get_version)(&version));
    CHECK(version.size == sizeof version && version.major == 0 && version.minor == 2);
    INVALID(CALL(get_version)(NULL));
    CHECK(!strcmp(CALL(get_status_string)(STATUS(ERROR)), "ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR"));
    CHECK(!strcmp(CALL(get_status_string)((TYPE(status))99), "STATUS_UNKNOWN"));
    CHECK(!strncmp(CALL(get_info_string)(ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST), "Data Lost", 9));
    CHECK(!strcmp(CALL(get_info_string)((TYPE(info))99), "Unknown info parameter."));
}

static void code_objects_and_threads(void) {
    CHECK(CALL(codeobj_load)(handle, 2, 0, 0, "no ELF", 6) == STATUS(ERROR));
    CHECK(CALL(codeobj_load)(handle, 2, 0, 0, NULL, 64) == STATUS(ERROR));
    CHECK(CALL(codeobj_unload)(handle, 1) == STATUS(ERROR));
    OK(load());
    whole = parse(trace.bytes, trace.size);
    CHECK(whole.waves > 0 && whole.placed > 100 * whole.waves && whole.dispatches == 1);
    pthread_t threads[4];
    for (int n = 0; n < 4; n++) CHECK(pthread_create(&threads[n], NULL, parse_while_others_load, NULL) == 0);
    for (int n = 0; n < 4; n++) CHECK(pthread_join(threads[n], NULL) == 0);
    OK(CALL(codeobj_unload)(handle, 1));
    CHECK(parse(trace.bytes, trace.size).placed < whole.placed / 100);
    OK(load());
}

static void callbacks(void) {
    seen_t old = {0}, isa = {0}, data = {0};
    OK(CALL(parse_data)(twice, count_records, long_nop, &old));
    CHECK(old.waves == 2 * whole.waves && old.lookups > 1);
    INVALID(CALL(parse_data)(NULL, count_records, long_nop, NULL));
    INVALID(CALL(parse_data)(twice, NULL, long_nop, NULL));
    INVALID(CALL(parse_data)(twice, count_records, NULL, NULL));

    OK(CALL(set_isa_callback)(handle, long_nop, &isa));
    CHECK(parse(trace.bytes, trace.size).placed < whole.placed && isa.lookups > 1);
    OK(CALL(set_isa_callback)(handle, NULL, NULL));
    OK(CALL(set_se_data_callback)(handle, twice, &data));
    CHECK(parse(NULL, 0).placed == 2 * whole.placed && data.buffers == 3);
    OK(CALL(set_se_data_callback)(handle, NULL, NULL));

    CHECK(parse(NULL, 0).waves == 0);
    INVALID(CALL(parse)(handle, trace.bytes, trace.size, NULL, NULL));
    CHECK(CALL(parse)(handle, trace.bytes, 7, refuse, NULL) == STATUS(ERROR_INVALID_SHADER_DATA));
    CHECK(CALL(parse)(handle, elf.bytes, elf.size, refuse, NULL) == STATUS(ERROR_INVALID_SHADER_DATA));
}

static void scan_and_cut(void) {
    seen_t scan = {0};
    uint64_t size = 1;
    uint8_t small;
    CHECK(CALL(quick_scan)(handle, 7, trace.bytes, trace.size, count_records, &scan) == STATUS(ERROR_OUT_OF_RESOURCES));
    CHECK(CALL(quick_scan)(handle, 0, trace.bytes, trace.size, refuse, NULL) == STATUS(ERROR));
    INVALID(CALL(quick_scan)(handle, 0, trace.bytes, trace.size, NULL, NULL));
    OK(CALL(quick_scan)(handle, 0, trace.bytes, trace.size, count_records, &scan));
    CHECK(scan.dispatches == 1 && scan.waves == 0 && scan.first_offset < scan.last_offset);

    uint64_t begin = scan.first_offset, end = scan.last_offset;
    INVALID(CALL(build_standalone)(handle, 0, trace.bytes, trace.size, end, begin, &small, &size));
    INVALID(CALL(build_standalone)(handle, 0, trace.bytes, trace.size, begin, end, &small, NULL));
    CHECK(CALL(build_standalone)(handle, 0, trace.bytes, trace.size, begin, end, &small, &size) ==
          STATUS(ERROR_OUT_OF_RESOURCES));
    uint8_t* cut = malloc(size);
    OK(CALL(build_standalone)(handle, 0, trace.bytes, trace.size, begin, end, cut, &size));
    CHECK(parse(cut, size).placed == whole.placed);
    free(cut);
}

static void destruction_from_a_callback(void) {
    seen_t seen = {.reenters = 1};
    uint64_t size = 0;
    OK(CALL(parse)(handle, trace.bytes, trace.size, count_records, &seen));
    CHECK(seen.placed == whole.placed);

    INVALID(CALL(destroy_handle)(handle));
    INVALID(load());
    INVALID(CALL(codeobj_unload)(handle, 1));
    INVALID(CALL(set_isa_callback)(handle, NULL, NULL));
    INVALID(CALL(set_se_data_callback)(handle, NULL, NULL));
    INVALID(CALL(parse)(handle, trace.bytes, trace.size, refuse, NULL));
    INVALID(CALL(quick_scan)(handle, 0, trace.bytes, trace.size, refuse, NULL));
    INVALID(CALL(build_standalone)(handle, 0, trace.bytes, trace.size, 8, 64, &size, &size));
}

int main(int count, char** arguments) {
    CHECK(count == 3);
    trace = read_file(arguments[1]), elf = read_file(arguments[2]);
    INVALID(CALL(create_handle)(NULL));
    OK(CALL(create_handle)(&handle));
    strings_and_version();
    code_objects_and_threads();
    callbacks();
    scan_and_cut();
    destruction_from_a_callback();
    free(trace.bytes), free(elf.bytes);
}
