/* Precompiled headers. Annotations are on the trees, and so are saved with them. What else we
   gathered while the header was parsed is made into a tree too, and hung on an identifier.
   A header precompiled without this plugin has none of it, so GCC is made to pass it over. */
#include "adapter.h"

static const char stamp[] = "racetype " RACETYPE_VERSION;

static void *(*next_get_validity)(size_t *);
static const char *(*next_check_validity)(const void *, size_t);
static void (*next_prepare_save)();

/* Ours comes first, so that a GCC without the plugin finds the header invalid too. */
static void *get_validity(size_t *size)
{
    void *theirs = next_get_validity(size);
    char *both = (char *)xmemdup(stamp, sizeof stamp, sizeof stamp + *size);
    memcpy(both + sizeof stamp, theirs, *size);
    free(theirs);
    *size += sizeof stamp;
    return both;
}

static const char *check_validity(const void *data, size_t size)
{
    if (size < sizeof stamp || memcmp(data, stamp, sizeof stamp) != 0)
        return "not created with this release of the racetype plugin";
    return next_check_validity((const char *)data + sizeof stamp, size - sizeof stamp);
}

/* The C front end leaves an identifier's type unused, and no user can spell this one. */
static tree &saved_state()
{
    return TREE_TYPE(get_identifier("racetype state"));
}

static void save_state()
{
    saved_state() = build_tree_list(save_collected(), save_marks());
    next_prepare_save();
}

static void restore_state()
{

    restore_collected(TREE_PURPOSE(saved_state()));
    restore_marks(TREE_VALUE(saved_state()));
}

void support_precompiled_headers()
{
    next_get_validity = targetm.get_pch_validity;
    next_check_validity = targetm.pch_valid_p;
    next_prepare_save = targetm.prepare_pch_save;
    targetm.get_pch_validity = get_validity;
    targetm.pch_valid_p = check_validity;
    targetm.prepare_pch_save = save_state;
    lang_post_pch_load = restore_state;
}
