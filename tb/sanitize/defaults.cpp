// SystemC frees the fake stack of a thread that still has frames on it.
extern "C" const char* __asan_default_options() { return "detect_stack_use_after_return=0"; }

// Verilator never frees the buffer in which each thread joins the names of scopes.
extern "C" const char* __lsan_default_suppressions() { return "leak:Verilated::catName"; }

// Or each run would say so on standard error, which tests read.
extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }
