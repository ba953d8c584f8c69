#pragma once

// FOR_EACH(MACRO, context, a, b) is MACRO(context, a) MACRO(context, b), for up to 80 items.
#define FOR_EACH(macro, context, ...) RESCAN(FOR_FIRST(macro, context, __VA_ARGS__))
#define FOR_FIRST(macro, context, item, ...) \
  macro(context, item) __VA_OPT__(FOR_REST CALL(macro, context, __VA_ARGS__))
#define FOR_REST() FOR_FIRST
#define CALL ()
#define RESCAN(...) RESCAN_16(RESCAN_16(RESCAN_16(RESCAN_16(__VA_ARGS__))))
#define RESCAN_16(...) RESCAN_4(RESCAN_4(RESCAN_4(RESCAN_4(__VA_ARGS__))))
#define RESCAN_4(...) RESCAN_1(RESCAN_1(RESCAN_1(RESCAN_1(__VA_ARGS__))))
#define RESCAN_1(...) __VA_ARGS__
