#pragma once

// For the one file of a program that has main(). Readers and the store's buffers are read at
// random, and huge pages spare most of the walks through page tables. A thread gives freed memory
// back even when the program is idle.
extern "C" {
const char* malloc_conf =
    "thp:always,background_thread:true";  // NOLINT(misc-definitions-in-headers):
                                          // jemalloc looks for it.
}
