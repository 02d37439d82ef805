// The C++ headers and the static library, on the sample's code object.
#include <rocprof_trace_decoder/cxx/code_printing.hpp>

#include <cstring>

#include "support.h"

using namespace rocprof_trace_decoder::codeobj;

constexpr code_object_id_t ID = 7;
constexpr uint64_t BASE = 0x7f0000000000;

template <typename Action>
static bool throws(Action action) {
    try {
        action();
    } catch (const std::exception&) {
        return true;
    }
    return false;
}

// Walking a function by its instructions' sizes ends exactly at its end.
static void check_function(const CodeobjAddressTranslate& code, const SymbolInfo& function) {
    CHECK(function.name == code.getSymbolName(ID, function.vaddr));
    CHECK(function.name == code.getSymbolName(BASE + function.vaddr));
    bool has_end = false;
    bool has_source = false;
    uint64_t offset = 0;
    while (offset < function.mem_size) {
        auto found = code.get(ID, function.vaddr + offset);
        CHECK(found && found->size >= 4 && found->codeobj_id == ID);
        CHECK(found->faddr == function.faddr + offset && found->ld_addr == BASE + found->vaddr);
        CHECK(code.get(0, found->ld_addr)->inst == found->inst);
        has_end |= found->inst == "s_endpgm";
        has_source |= found->comment.find("gemm.cpp:") != std::string::npos;
        offset += found->size;
    }
    CHECK(offset == function.mem_size && has_end && has_source);
}

// Gives the object a function map, by renaming a section and overwriting its contents.
static std::string with_markers(std::string elf) {
    auto overwrite = [&](const std::string& old, const std::string& text) {
        CHECK(elf.find(old) != std::string::npos);
        elf.replace(elf.find(old), text.size(), text);
    };
    overwrite(".comment", std::string(".sqtt_funcmap") + '\0');
    overwrite("Linker:", "\nU:5:tile@a.cpp:3\nK:main\n");
    return elf;
}

int main(int count, char** arguments) {
    CHECK(count == 3);
    CodeobjAddressTranslate code;
    CHECK(throws([&] { code.addDecoder(arguments[1], ID, BASE, 0x10000); }));
    code.addDecoder(arguments[2], ID, BASE, 0x10000);
    auto functions = code.getSymbolMap(ID);
    CHECK(functions.size() == 1);
    const SymbolInfo& function = functions.begin()->second;
    CHECK(code.getSymbolMap().at(BASE + function.vaddr).name == function.name);
    check_function(code, function);

    CHECK(!code.get(ID, 0) && !code.get(ID + 1, function.vaddr) && !code.get(BASE - 4));
    CHECK(code.getFuncmap(ID).entries.empty() && throws([&] { code.getFuncmap(ID + 1); }));
    CHECK(!code.removeDecoder(ID, 0) && code.removeDecoder(ID, BASE) && !code.get(ID, function.vaddr));

    file_t file = read_file(arguments[2]);
    std::string elf = with_markers(std::string(file.bytes, file.bytes + file.size));
    free(file.bytes);
    code.addDecoder(elf.data(), elf.size(), 0, 0, 0);
    auto marker = code.getMarker(0, 5);
    CHECK(marker && marker->kind == FuncmapEntryKind::UserScope);
    CHECK(marker->name == "tile" && marker->source_loc == "a.cpp:3");
    CHECK(code.getFuncmap(0).entries.size() == 2 && !code.getMarker(0, 0));
}
