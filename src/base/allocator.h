#pragma once

// jemalloc's settings, for the one file of a program that has main(). Readers and the store's
// buffers are read at random, and huge pages spare most of the walks through page tables. A thread
// gives freed memory back even when the program is idle.
extern "C" {
// NOLINTNEXTLINE(misc-definitions-in-headers)
const char* malloc_conf = "thp:always,background_thread:true";
}
