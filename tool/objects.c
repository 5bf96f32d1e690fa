/* Finding the summaries in ELF files and archives, and noticing the code that has none. */
#include "objects.h"
#include "messages.h"
#include "progress.h"
#include "sites.h"
#include "sources.h"

#include <ar.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <gnu/lib-names.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define THIN_MAGIC "!<thin>\n"
#define BSD_NAME "#1/"
#define HOW_TO_COVER "compile it with the plugin, and do not strip it"

enum { NAMES_SHOWN = 3 };

/* One file of the command line. */
struct input {
    struct linker *linker; /* Null when only asking whether there are summaries. */
    const char *path;
    uint32_t covered;             /* Objects with summaries. */
    LIST(const char *) bare;      /* Members without any. */
    LIST(const char *) functions; /* Public ones that no summary defines. */
    bool is_slim;                 /* Some object has no code yet, only GCC's bytecode. */
};

static _Noreturn void give_up_on_elf(const char *name)
{
    give_up("%s: truncated or corrupt: %s", name, elf_errmsg(-1));
}

static void read_summaries(struct input *input, const char *name, Elf_Scn *section,
                           const GElf_Shdr *header, bool is_gnu_compressed)
{
    if ((header->sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0) ||
        (is_gnu_compressed && elf_compress_gnu(section, 0, 0) < 0))
        give_up("%s: cannot decompress its summary: %s", name, elf_errmsg(-1));
    const Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !data->d_buf)
        give_up_on_elf(name);
    const char *fault = linker_add(input->linker, (struct bytes){data->d_buf, data->d_size});
    if (fault)
        give_up("%s: %s", name, fault);
}

/* This machine's C library stands for the one that a static program has inside it. The search of
   the maths library goes on into the main one. */
static bool is_in_c_library(const char *name)
{
    static void *library;
    if (!library)
        library = dlopen(LIBM_SO, RTLD_LAZY);
    return library && dlsym(library, name);
}

/* Names that begin with an underscore belong to the start-up code, or to C++; those with a dot,
   or a version, are the toolchain's. */
static bool is_public_function(const GElf_Sym *symbol, const char *name)
{
    return GELF_ST_TYPE(symbol->st_info) == STT_FUNC &&
           GELF_ST_BIND(symbol->st_info) == STB_GLOBAL && symbol->st_size && *name != '_' &&
           !strpbrk(name, ".@");
}

static void note_functions(struct input *input, Elf *elf, Elf_Scn *table, bool is_covered)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    LIST(const char *) unknown = {0};
    bool has_c_library = false;
    Elf_Data *data = gelf_getshdr(table, &header) ? elf_getdata(table, NULL) : NULL;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (!name || symbol.st_shndx == SHN_UNDEF)
            continue;
        input->is_slim |= strcmp(name, "__gnu_lto_slim") == 0;
        has_c_library |= strcmp(name, "__libc_start_main") == 0;
        if (is_covered && is_public_function(&symbol, name) && !linker_defines(input->linker, name))
            list_push(lasting(), &unknown, name);
    }
    list_each (name, unknown)
        if (!has_c_library || !is_in_c_library(*name))
            list_push(lasting(), &input->functions, text_format("%s", *name));
}

static void read_elf(struct input *input, const char *name, Elf *elf)
{
    size_t names, count;
    GElf_Ehdr file;
    Elf_Scn *symbols = NULL;
    bool is_covered = false;
    if (!gelf_getehdr(elf, &file) || elf_getshdrnum(elf, &count))
        give_up_on_elf(name);
    if (file.e_shoff && !count)
        give_up("%s: truncated: its section table is missing", name);
    if (elf_getshdrstrndx(elf, &names))
        give_up_on_elf(name);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *title =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!title)
            give_up_on_elf(name);
        bool is_gnu_compressed =
            strncmp(title, ".z", 2) == 0 && strcmp(title + 2, &STORE_SECTION[1]) == 0;
        if (header.sh_size && (is_gnu_compressed || strcmp(title, STORE_SECTION) == 0)) {
            if (input->linker)
                read_summaries(input, name, section, &header, is_gnu_compressed);
            is_covered = true;
        } else if (header.sh_type == SHT_SYMTAB) {
            symbols = section;
        }
    }
    if (symbols && input->linker)
        note_functions(input, elf, symbols, is_covered);
    input->covered += is_covered;
    if (!is_covered)
        list_push(lasting(), &input->bare, name);
}

/* libelf stops at a damaged member as it does at the end, so the end is checked. */
static void read_archive(struct input *input, const char *path, int file, Elf *archive, off_t size)
{
    off_t end = SARMAG;
    Elf *member;
    for (Elf_Cmd next = ELF_C_READ_MMAP; (member = elf_begin(file, next, archive));
         elf_end(member)) {
        const Elf_Arhdr *header = elf_getarhdr(member);
        if (!header)
            give_up_on_elf(path);
        end = elf_getbase(member) + header->ar_size;
        if (input->linker && starts_with(header->ar_rawname, BSD_NAME))
            give_up("%s: an archive in BSD's format cannot be read; check the program, or make it "
                    "with GNU ar",
                    path);
        const char *name = text_format("%s(%s)", path, header->ar_name);
        if (elf_kind(member) == ELF_K_ELF)
            read_elf(input, name, member);
        else if (*header->ar_name != '/')
            list_push(lasting(), &input->bare, name);
        next = elf_next(member);
    }
    if (end != size && end + 1 != size)
        give_up("%s: the archive is truncated or corrupt", path);
}

/* ARCHIVE is the thin one that names the file, or null. */
static void read_file(struct input *input, const char *path, const char *archive);

/* libelf does not know thin archives, whose members are only named, in the table of long names.
   The index and that table are the only members that have contents. An ordinary archive in a thin
   one is named again for each of its members. */
static void read_thin_archive(struct input *input, const char *path, const char *bytes, size_t size)
{
    const char *names = "";
    size_t names_size = 0, last_offset = SIZE_MAX;
    for (size_t at = SARMAG; at < size;) {
        const struct ar_hdr *header = (const void *)(bytes + at);
        if (size - at < sizeof *header || memcmp(header->ar_fmag, ARFMAG, 2) != 0 ||
            header->ar_name[0] != '/')
            give_up("%s: the archive is truncated or corrupt", path);
        at += sizeof *header;
        size_t offset = strtoul(header->ar_name + 1, NULL, 10),
               length = strtoul(header->ar_size, NULL, 10);
        bool is_table = header->ar_name[1] < '0' || header->ar_name[1] > '9';
        const char *name_end =
            !is_table && offset < names_size ? strstr(names + offset, "/\n") : NULL;
        if (is_table ? length > size - at : !name_end)
            give_up("%s: the archive is truncated or corrupt", path);
        if (is_table) {
            if (header->ar_name[1] == '/')
                names = arena_text(lasting(), bytes + at, names_size = length);
            at += length + length % 2;
            continue;
        }
        if (offset == last_offset)
            continue;
        last_offset = offset;
        int directory = names[offset] == '/' ? 0 : (int)(lbasename(path) - path);
        read_file(input,
                  text_format("%.*s%.*s", directory, path, (int)(name_end - names - offset),
                              names + offset),
                  path);
    }
}

static void read_file(struct input *input, const char *path, const char *archive)
{
    struct stat status;
    int file = open(path, O_RDONLY | O_NONBLOCK);
    if (file < 0 || fstat(file, &status))
        give_up("%s%s: %s", path, archive ? text_format(", which %s names", archive) : "",
                strerror(errno));
    if (!S_ISREG(status.st_mode) || !status.st_size)
        give_up("%s: %s", path,
                S_ISREG(status.st_mode) ? "the file is empty" : "not a regular file");
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    size_t size = 0;
    const char *bytes = elf ? elf_rawfile(elf, &size) : NULL;
    if (!bytes)
        give_up_on_elf(path);
    if (elf_kind(elf) == ELF_K_ELF)
        read_elf(input, path, elf);
    else if (elf_kind(elf) == ELF_K_AR)
        read_archive(input, path, file, elf, status.st_size);
    else if (!archive && size >= SARMAG && memcmp(bytes, THIN_MAGIC, SARMAG) == 0)
        read_thin_archive(input, path, bytes, size);
    else if (input->linker)
        give_up("%s: not an ELF object, archive, library or program", path);
    elf_end(elf);
    close(file);
}

bool has_summaries(const char *path)
{
    struct stat status;
    struct input input = {.path = path};
    if (!stat(path, &status) && S_ISREG(status.st_mode) && status.st_size)
        read_file(&input, path, NULL);
    return input.covered > 0;
}

static void warn_of_gaps(const struct input *input, const char *const *names, uint32_t count,
                         const char *noun)
{
    if (!count)
        return;
    const char *list = names[0];
    for (uint32_t i = 1; i < count && i <= NAMES_SHOWN; i++)
        list = text_format("%s, %s", list, i < NAMES_SHOWN ? names[i] : "...");
    caution("%s is only partly checked: no summary for %s (%s)", input->path, counted(count, noun),
            list);
}

struct linker *read_objects(char *const *paths, int count)
{
    struct linker *linker = linker_new(site_at, locate);
    linker_find_sources(linker, find_source);
    int empty_count = 0;
    for (int i = 0; i < count; i++) {
        struct input input = {.linker = linker, .path = paths[i]};
        read_file(&input, paths[i], NULL);
        /* An archive with no members hides nothing, as long as there is something else to check. */
        if (!input.covered && !input.bare.count && ++empty_count < count)
            continue;
        if (!input.covered && input.is_slim)
            give_up("%s: an LTO object has no summary until it is linked; check the program, or "
                    "add -ffat-lto-objects",
                    paths[i]);
        if (!input.covered)
            give_up("%s: no racetype summary; " HOW_TO_COVER, paths[i]);
        warn_of_gaps(&input, input.bare.at, input.bare.count, "member");
        warn_of_gaps(&input, input.functions.at, input.functions.count, "function");
        show_progress("reading", i + 1, count);
    }
    return linker;
}
