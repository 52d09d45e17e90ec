#include "results/report_json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t page_cost(const char *text)
{
    size_t bytes = 3;
    for (; *text; text++)
        bytes += *text == '<' || (unsigned char)*text < ' ' ? 6 : strchr("\"\\", *text) ? 2 : 1;
    return bytes;
}

bool page_spend(size_t *room, size_t bytes)
{
    if (bytes > *room)
        return false;
    *room -= bytes;
    return true;
}

void page_add_if_room(cJSON *parent, const char *key, cJSON *item, size_t *room)
{
    char *text = cJSON_PrintUnformatted(item);
    if (!text || !page_spend(room, page_cost(text)) ||
        !(key ? cJSON_AddItemToObject(parent, key, item) : cJSON_AddItemToArray(parent, item)))
        cJSON_Delete(item);
    free(text);
}

void page_add_lines(cJSON *parent, const char *key, const grn_names *lines, size_t *room)
{
    cJSON *array = cJSON_AddArrayToObject(parent, key);
    size_t count = 0;
    for (; count < lines->count && page_spend(room, page_cost(grn_names_at(lines, count))); count++)
        cJSON_AddItemToArray(array, cJSON_CreateString(grn_names_at(lines, count)));
    char more[64];
    snprintf(more, sizeof more, "%zu more %s did not fit on this page", lines->count - count, key);
    if (count < lines->count)
        cJSON_AddItemToArray(array, cJSON_CreateString(more));
}

static void write_base64(const char *words, size_t count, size_t width, char *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t waiting = 0, n_bits = 0;
    for (size_t i = 0; i < count * width; i++) {
        uint32_t word;
        memcpy(&word, words + i / width * sizeof word, sizeof word);
        waiting = waiting << 8 | (word >> 8 * (i % width) & 0xFF);
        for (n_bits += 8; n_bits >= 6; n_bits -= 6)
            *out++ = digits[waiting >> (n_bits - 6) & 63];
    }
    if (n_bits > 0)
        *out++ = digits[waiting << (6 - n_bits) & 63];
    *out = '\0';
}

grn_status page_add_packed(cJSON *parent, const char *key, const void *words, size_t count,
                           size_t width, grn_error *err)
{
    char *text = malloc(count * width * 4 / 3 + 2);
    if (text)
        write_base64(words, count, width, text);
    bool added = text && cJSON_AddStringToObject(parent, key, text);
    free(text);
    return added ? GRN_OK : GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory for the report");
}
