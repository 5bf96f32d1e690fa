/* Damages a summary in many ways, mends its checksum so that the damage is read, and runs the
   passes on whatever is accepted. Usage: fuzz SEED ROUNDS SUMMARY */
#include "../../program/store/format.h"
#include "program.h"

#include <libiberty/libiberty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST = 1 << 20, MOST_CHANGES = 4, LONGEST_RUN = 24 };

static site_id site_at(const char *file, uint32_t line, uint32_t column)
{
    return file ? (uint64_t)line << 32 | column : 0;
}

static struct place locate(site_id site)
{
    return (struct place){site ? "file.c" : NULL, site >> 32, (uint32_t)site};
}

static size_t damage(unsigned char *records, size_t size)
{
    size_t at = random() % size, from = random() % size;
    size_t run = random() % LONGEST_RUN % (size - (at > from ? at : from));
    switch (random() % 8) {
    case 0:
        memmove(records + at, records + from, run);
        return size;
    case 1:
        memmove(records + at, records + at + run, size - at - run);
        return size - run;
    case 2:
        records[at] = random();
        return size;
    case 3:
        records[at] = random() % 16;
        return size;
    case 4:
        records[at] ^= 1 << random() % 8;
        return size;
    default:
        records[at] += random() % 2 ? 1 : -1;
        return size;
    }
}

static bool is_accepted(const unsigned char *original, size_t size)
{
    unsigned char *copy = xmemdup(original, size, size);
    size_t length = size - STORE_HEADER_SIZE;
    for (long changes = 1 + random() % MOST_CHANGES; changes--;)
        length = damage(copy + STORE_HEADER_SIZE, length);
    seal_summary(copy, length);
    struct linker *linker = linker_new(site_at, locate);
    bool accepted = !linker_add(linker, (struct bytes){copy, STORE_HEADER_SIZE + length});
    free(copy);
    if (accepted) {
        finding_list findings = {0};
        linker_check_contracts(linker, &findings);
        map_order(linker_unit(linker), &findings);
    }
    return accepted;
}

int main(int argc, char **argv)
{
    static unsigned char summary[LARGEST];
    FILE *file = argc == 4 ? fopen(argv[3], "rb") : NULL;
    size_t size = file ? fread(summary, 1, sizeof summary, file) : 0;
    if (size <= STORE_HEADER_SIZE)
        return 2;
    srandom(strtoul(argv[1], NULL, 10));
    long rounds = strtol(argv[2], NULL, 10), accepted = 0;
    for (long i = 0; i < rounds; i++)
        accepted += is_accepted(summary, size);
    printf("%ld accepted, %ld refused\n", accepted, rounds - accepted);
    return 0;
}
