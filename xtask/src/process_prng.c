// Rust's standard library gets its random numbers from bcryptprimitives.dll, which the Wine of Debian 12 lacks.
// This stands in for its one function.

#include <windows.h>

// Windows exports RtlGenRandom under this name.
BOOLEAN NTAPI SystemFunction036(PVOID buffer, ULONG length);

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T length) {
    return SystemFunction036(buffer, (ULONG)length);
}
