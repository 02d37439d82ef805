/* Prints a trace's records as `att dump` does, through a handle: dump TRACE [ID ADDRESS ELF]... */
#include <inttypes.h>
#include <rocprof_trace_decoder/rocprof_trace_decoder.h>

#include "support.h"

#define PC "%" PRIu64 " %" PRIx64
#define TIME "%" PRId64
#define EACH(name, one) for (const TYPE(name)* one = records; one < (const TYPE(name)*)records + count; one++)

static void print_wave(const TYPE(wave)* w) {
    printf("wave %d %d %d " TIME " " TIME " %d %" PRIu64 " %" PRIu64 "\n", w->cu, w->simd, w->wave_id,
           w->begin_time, w->end_time, w->contexts, w->instructions_size, w->timeline_size);
    for (uint64_t n = 0; n < w->instructions_size; n++) {
        const TYPE(inst)* i = &w->instructions_array[n];
        printf("inst " TIME " %d %d %d " PC "\n", i->time, i->category, i->stall, i->duration,
               i->pc.code_object_id, i->pc.address);
    }
    for (uint64_t n = 0; n < w->timeline_size; n++)
        printf("state %d %d\n", w->timeline_array[n].type, w->timeline_array[n].duration);
}

static TYPE(status) print(TYPE(record_type) type, void* records, uint64_t count, void* userdata) {
    (void)userdata;
    if (type == RECORD(GFXIP)) printf("gfxip %" PRIuPTR "\n", (uintptr_t)records);
    if (type == RECORD(RT_FREQUENCY)) printf("rt_frequency %" PRIu64 "\n", *(uint64_t*)records);
    if (type == RECORD(INFO)) EACH(info, i) printf("info %d\n", *i);
    if (type == RECORD(WAVE)) EACH(wave, w) print_wave(w);
    if (type == RECORD(OCCUPANCY)) EACH(occupancy, o)
        printf("occupancy %" PRIu64 " %d %d %d %d " PC " %d %d\n", o->time, o->cu, o->simd, o->wave_id, o->start,
               o->pc.code_object_id, o->pc.address, o->me_id, o->pipe_id);
    if (type == RECORD(PERFEVENT)) EACH(perfevent, p)
        printf("perf " TIME " %d %d %d %d %d %d\n", p->time, p->CU, p->bank, p->events0, p->events1, p->events2,
               p->events3);
    if (type == RECORD(EVENT)) EACH(event, e)
        printf("event " TIME " %d %d %d %d %" PRIx64 "\n", e->time, e->type, e->me_id, e->pipe_id, e->flags,
               e->payload.raw);
    if (type == RECORD(SHADERDATA)) EACH(shaderdata, s)
        printf("shaderdata " TIME " %d %d %d %" PRIx64 " %d\n", s->time, s->cu, s->simd, s->wave_id, s->value,
               s->flags);
    if (type == RECORD(REALTIME)) EACH(realtime, r)
        printf("realtime " TIME " %" PRIu64 "\n", r->shader_clock, r->realtime_clock);
    if (type == RECORD(INST_OTHER_SIMD)) EACH(inst_other_simd, o)
        printf("other_simd " TIME " %d %d %d\n", o->time, o->wgp, o->category, o->cycles);
    if (type == RECORD(DISPATCH)) EACH(dispatch, d)
        printf("dispatch " TIME " %d %d " PC " %u %u %d %u %u %u %u\n", d->time, d->me_id, d->pipe_id,
               d->entry_point.code_object_id, d->entry_point.address, d->vgprs, d->sgprs, d->user_sgprs,
               d->lds_size, d->thread_dim_x, d->thread_dim_y, d->thread_dim_z);
    return STATUS(SUCCESS);
}

int main(int count, char** arguments) {
    CALL(handle_t) handle;
    CHECK(count % 3 == 2 && CALL(create_handle)(&handle) == STATUS(SUCCESS));
    for (char** object = arguments + 2; *object; object += 3) {
        uint64_t id = strtoull(object[0], NULL, 10), address = strtoull(object[1], NULL, 10);
        file_t elf = read_file(object[2]);
        /* A capture can hold broken objects that no wave ran. */
        CALL(codeobj_load)(handle, id, address, address ? elf.size : 0, elf.bytes, elf.size);
        free(elf.bytes);
    }
    file_t trace = read_file(arguments[1]);
    return CALL(parse)(handle, trace.bytes, trace.size, print, NULL);
}
