/* In C11, a pointer whose type contradicts the dtype beside it does not compile.
 *
 * The dtype must be a constant that is written with its name, such as STOW_F64. Pointers to void,
 * to char and to structs suit every dtype, so a cast to `void *` turns the check off. An unsigned
 * int suits STOW_I32, since enums are that. Arrays of three or more dimensions go unchecked, and so
 * may a compound literal with commas in it. */
#ifndef STOWAGE_TYPED_H
#define STOWAGE_TYPED_H

#include <stdint.h>

/* The rest is machinery. */
#if !defined(__cplusplus) && defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
/* clang-format off */

/* The dtypes that a pointer suits, as bits. */
#define STOW_BIT_(name) (1L << STOW_##name)
#define STOW_SIZED_(type, i) (sizeof(type) == 8 ? STOW_BIT_(i##64) : STOW_BIT_(i##32))
#define STOW_CASE_(type, bits)                                                                     \
    type *: (bits), const type *: (bits), type (*)[]: (bits), const type (*)[]: (bits)
#define STOW_SUITED_(pointer, bytes) _Generic((pointer),                                           \
    STOW_CASE_(_Bool, STOW_BIT_(BOOL)),                                                            \
    STOW_CASE_(signed char, STOW_BIT_(I8)),                                                        \
    STOW_CASE_(unsigned char, STOW_BIT_(U8) | STOW_BIT_(BOOL) | STOW_BIT_(TEXT) | (bytes)),        \
    STOW_CASE_(short, STOW_BIT_(I16)),                                                             \
    STOW_CASE_(unsigned short, STOW_BIT_(U16) | STOW_BIT_(F16) | STOW_BIT_(BF16)),                 \
    STOW_CASE_(int, STOW_BIT_(I32)),                                                               \
    STOW_CASE_(unsigned, STOW_BIT_(U32) | STOW_BIT_(I32)),                                         \
    STOW_CASE_(long, STOW_SIZED_(long, I)),                                                        \
    STOW_CASE_(unsigned long, STOW_SIZED_(long, U)),                                               \
    STOW_CASE_(long long, STOW_BIT_(I64)),                                                         \
    STOW_CASE_(unsigned long long, STOW_BIT_(U64)),                                                \
    STOW_CASE_(float, STOW_BIT_(F32) | STOW_BIT_(C64)),                                            \
    STOW_CASE_(double, STOW_BIT_(F64) | STOW_BIT_(C128)),                                          \
    STOW_CASE_(long double, 0L),                                                                   \
    STOW_CASE_(float _Complex, STOW_BIT_(C64)),                                                    \
    STOW_CASE_(double _Complex, STOW_BIT_(C128)),                                                  \
    default: -1L)

/* A dtype that is no constant counts as a record. Only a constant makes a null pointer. */
#define STOW_CONSTANT_(dtype)                                                                      \
    _Generic(1 ? (void *)((dtype) * (intptr_t)0) : (int *)1, /* NOLINT(*-int-to-ptr) */            \
             int *: (dtype), default: STOW_OPAQUE)

/* It goes in front of a call's first argument, which it leaves as it is. A _Static_assert would need
 * a struct around it, where Clang takes only constants in a compound literal. */
#define STOW_SUITS_(dtype, pointer, bytes)                                                         \
    ((STOW_SUITED_(pointer, bytes) | STOW_BIT_(OPAQUE)) >> STOW_CONSTANT_(dtype) & 1)
#define STOW_ASSERT_(...) !sizeof *_Generic((char (*)[1 + STOW_SUITS_(__VA_ARGS__)])0,             \
    char (*)[2]: "", default: (struct stow_pointer_type_contradicts_dtype *)0) ? 0 :

/* The preprocessor splits arguments at the commas of a compound literal, so a piece is used only if
 * it is where a dtype's name and the end of the list say that it should be. Each of those, followed
 * by (), tells what it is. */
#define STOW_RUN_(macro, ...) macro(__VA_ARGS__)
#define STOW_DROP_(...)
#define STOW_FIRST_(a, ...) a
#define STOW_SECOND_(a, b, ...) b
#define STOW_PICK_(...) STOW_SECOND_(__VA_ARGS__, STOW_DROP_, ~)
#define STOW_PEEK_(...) STOW_FIRST_(__VA_ARGS__, ~)()
#define STOW_IF_END_(piece) STOW_PICK_(STOW_PEEK_ piece)
#define STOW_IF_DTYPE_(piece) STOW_PICK_(piece())
#define STOW_END_() ~, STOW_RUN_
#define STOW_BOOL() ~, STOW_ASSERT_
#define STOW_I8() ~, STOW_ASSERT_
#define STOW_I16() ~, STOW_ASSERT_
#define STOW_I32() ~, STOW_ASSERT_
#define STOW_I64() ~, STOW_ASSERT_
#define STOW_U8() ~, STOW_ASSERT_
#define STOW_U16() ~, STOW_ASSERT_
#define STOW_U32() ~, STOW_ASSERT_
#define STOW_U64() ~, STOW_ASSERT_
#define STOW_F16() ~, STOW_ASSERT_
#define STOW_BF16() ~, STOW_ASSERT_
#define STOW_F32() ~, STOW_ASSERT_
#define STOW_F64() ~, STOW_ASSERT_
#define STOW_C64() ~, STOW_ASSERT_
#define STOW_C128() ~, STOW_ASSERT_
#define STOW_TEXT() ~, STOW_ASSERT_

/* So many pointers follow the dtype, and end the list. */
#define STOW_PAIR_(d, ...) STOW_IF_DTYPE_(d)(d, (__VA_ARGS__), 0)
#define STOW_ONE_(d, p, end, ...) STOW_IF_END_(end)(STOW_PAIR_, d, p)
#define STOW_TWO_(d, p, q, end, ...) STOW_ONE_(d, p, end, ~) STOW_ONE_(d, q, end, ~)
#define STOW_THREE_(d, p, q, r, end, ...) STOW_TWO_(d, p, q, end, ~) STOW_ONE_(d, r, end, ~)

/* Where the dtype is. An index may be up to eight pieces. */
#define STOW_IN_FILL_(array, ...) STOW_PAIR_(__VA_ARGS__)
#define STOW_IN_VALUE_(shelf, name, ...) STOW_PAIR_(__VA_ARGS__)
#define STOW_IN_ATTR_(shelf, name, key, d, count, ...) STOW_PAIR_(d, __VA_ARGS__)
#define STOW_IN_WRAP_(p, d, ...) STOW_IF_DTYPE_(d)(d, p, -1L)
#define STOW_IN_VIEW_(view, ...) STOW_ONE_(__VA_ARGS__, (STOW_END_), ~)
#define STOW_SLIDE2_(m, a, b, ...) m(b, __VA_ARGS__) m(__VA_ARGS__)
#define STOW_SLIDE4_(m, a, b, ...) STOW_SLIDE2_(m, a, b, __VA_ARGS__) STOW_SLIDE2_(m, __VA_ARGS__)
#define STOW_SLIDE8_(m, a, b, c, d, ...)                                                           \
    STOW_SLIDE4_(m, a, b, c, d, __VA_ARGS__) STOW_SLIDE4_(m, __VA_ARGS__)
#define STOW_IN_AT_(m, array, ...) STOW_SLIDE8_(m, __VA_ARGS__, (STOW_END_), ~, ~, ~, ~, ~, ~, ~, ~, ~)

#define stow_fill(...) stow_fill(STOW_IN_FILL_(__VA_ARGS__) __VA_ARGS__)
#define stow_fill_enqueue(...) stow_fill_enqueue(STOW_IN_FILL_(__VA_ARGS__) __VA_ARGS__)
#define stow_view_fill(...) stow_view_fill(STOW_IN_VIEW_(__VA_ARGS__) __VA_ARGS__)
#define stow_view_wrap(...) stow_view_wrap(STOW_IN_WRAP_(__VA_ARGS__) __VA_ARGS__)
#define stow_shelf_value(...) stow_shelf_value(STOW_IN_VALUE_(__VA_ARGS__) __VA_ARGS__)
#define stow_shelf_set_attr(...) stow_shelf_set_attr(STOW_IN_ATTR_(__VA_ARGS__) __VA_ARGS__)
#define stow_get_at(...) stow_get_at(STOW_IN_AT_(STOW_ONE_, __VA_ARGS__) __VA_ARGS__)
#define stow_put_at(...) stow_put_at(STOW_IN_AT_(STOW_ONE_, __VA_ARGS__) __VA_ARGS__)
#define stow_named_get_at(...) stow_named_get_at(STOW_IN_AT_(STOW_ONE_, __VA_ARGS__) __VA_ARGS__)
#define stow_named_set_at(...) stow_named_set_at(STOW_IN_AT_(STOW_ONE_, __VA_ARGS__) __VA_ARGS__)
#define stow_fetch_add(...) stow_fetch_add(STOW_IN_AT_(STOW_TWO_, __VA_ARGS__) __VA_ARGS__)
#define stow_compare_swap(...) stow_compare_swap(STOW_IN_AT_(STOW_THREE_, __VA_ARGS__) __VA_ARGS__)

/* clang-format on */
#endif
#endif
