// The results of disassembly. The classes that give them are in code_printing.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace rocprof_trace_decoder::codeobj {

using code_object_id_t = uint64_t;

struct Instruction {
    std::string inst;      // its text
    std::string comment;   // `file:line`, and ` -> file:line` for each inlined call; can be empty
    uint64_t faddr = 0;    // its offset in the file
    uint64_t vaddr = 0;    // its ELF virtual address
    size_t size = 0;       // in bytes
    uint64_t ld_addr = 0;  // its GPU address
    code_object_id_t codeobj_id = 0;
};

// A function.
struct SymbolInfo {
    std::string name;       // as the symbol table has it
    uint64_t faddr = 0;     // its offset in the file
    uint64_t vaddr = 0;     // its ELF virtual address
    uint64_t mem_size = 0;  // in bytes
};

}  // namespace rocprof_trace_decoder::codeobj
