// fast_float is a C++ header, and a call per number would cost as much as the parsing.
#include <cmath>
#include <cstring>
#include <endian.h>
#include <fast_float/fast_float.h>

extern "C" {
#include "text/scanner.h"
}

static const uint64_t EACH_BYTE = 0x0101010101010101;

static inline uint64_t eight_bytes(const char *at)
{
    uint64_t word;
    std::memcpy(&word, at, sizeof word);
    return le64toh(word);
}

// Reads up to seven digits without a branch on their number, which no predictor could learn.
static inline int take_digits(const char *at, int64_t &number)
{
    uint64_t word = eight_bytes(at) ^ '0' * EACH_BYTE;
    uint64_t others = ((word + (0x80 - 10) * EACH_BYTE) | word) & 0x80 * EACH_BYTE;
    int count = __builtin_ctzll(others | uint64_t{1} << 63) / 8;
    word = word << 8 << (56 - 8 * count);
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    number = static_cast<int64_t>((word * 10000 + (word >> 32)) & 0xffffffff);
    return count;
}

// Returns where a finite number ends, or null. A few digits, the usual case, take a short way:
// they and their power of ten are exact, so one division rounds correctly.
static inline const char *parse(const char *at, const char *end, char separator,
                                const fast_float::parse_options &options, double &value)
{
    static const int64_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    int64_t sign = *at == '-' ? -1 : 1, whole, fraction = 0;
    const char *first = at + (sign < 0), *stop = first + take_digits(first, whole);
    if (stop > first && stop < end && *stop == options.decimal_point) {
        int decimals = take_digits(stop + 1, fraction);
        stop += 1 + decimals;
        value = static_cast<double>(whole * powers[decimals] + fraction) /
                static_cast<double>(sign * powers[decimals]);
    } else {
        value = static_cast<double>(sign * whole);
    }
    if (stop > first && (stop == end || (stop < end && (*stop == separator || *stop == '"'))))
        return stop;
    auto parsed = fast_float::from_chars_advanced(at, end, value, options);
    return parsed.ec == std::errc() && std::isfinite(value) ? parsed.ptr : nullptr;
}

size_t grn_parse_run(const char **cursor, const char *end, char separator, char decimal,
                     double *values, size_t count)
{
    const fast_float::parse_options options(fast_float::chars_format::general, decimal);
    const uint64_t four_zeros = ('0' | static_cast<uint64_t>(separator) << 8) * 0x0001000100010001;
    const char *at = *cursor;
    size_t taken = 0;
    while (taken < count && at) {
        if (eight_bytes(at) == four_zeros && end - at >= 8 && count - taken >= 4) {
            std::memset(values + taken, 0, 4 * sizeof *values);
            taken += 4;
            at += 8;
            continue;
        }
        const char *start = at;
        while (start < end && *start == ' ')
            start++;
        bool is_quoted = start < end && *start == '"';
        const char *stop = parse(start + is_quoted, end, separator, options, values[taken]);
        if (!stop || (is_quoted && (stop == end || *stop++ != '"')) ||
            (stop < end && *stop != separator))
            break;
        taken++;
        at = stop < end ? stop + 1 : nullptr;
    }
    *cursor = at;
    return taken;
}
