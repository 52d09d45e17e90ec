// C has no fast shortest round-trip formatter; the C++ library does.
#include <charconv>
#include <cmath>
#include <fast_float/fast_float.h>

extern "C" {
#include "core/format.h"
}

template <typename Number> static char *format(char *out, Number value)
{
    if (std::isnan(value)) {
        *out++ = 'N';
        *out++ = 'A';
        return out;
    }
    return std::to_chars(out, out + GRN_NUMBER_WIDTH, value).ptr;
}

char *grn_format_float(char *out, float value)
{
    return format(out, value);
}

char *grn_format_double(char *out, double value)
{
    return format(out, value);
}

bool grn_parse_number(const char *text, size_t length, double *value)
{
    auto parsed = fast_float::from_chars(text, text + length, *value);
    return parsed.ec != std::errc::invalid_argument && parsed.ptr == text + length;
}
