// Tells the sanitizers of the stacks between which SystemC switches. SystemC itself says that the
// main one is empty, and names none to LeakSanitizer, which gives false leaks and overflows.

#include <dlfcn.h>
#include <pthread.h>
#include <sanitizer/lsan_interface.h>

#include <cstddef>
#include <set>

extern "C" void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom,
                                               std::size_t size) {
  struct Stack {
    void* bottom;
    std::size_t size;
  };
  static const Stack kMain = [] {
    Stack stack{};
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &stack.bottom, &stack.size);
    pthread_attr_destroy(&attributes);
    return stack;
  }();
  static const auto kReal = reinterpret_cast<decltype(&__sanitizer_start_switch_fiber)>(
      dlsym(RTLD_NEXT, "__sanitizer_start_switch_fiber"));
  // What a waiting thread holds on its stack at the end is no leak.
  static auto& known = *new std::set<const void*>;
  if (size != 0 && known.insert(bottom).second) __lsan_register_root_region(bottom, size);
  kReal(fake_stack, size != 0 ? bottom : kMain.bottom, size != 0 ? size : kMain.size);
}
