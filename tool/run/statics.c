/* Where the program carries summaries: says which findings of the static check have now happened.

   A static finding tells one story for each thread, and each ends where that thread waits. It is
   confirmed by a deadlock whose stacks pass through all those lines, and through its headline's. */
#include "run.h"

#include "../objects.h"
#include "program.h"

#include <string.h>
#include <sys/wait.h>

/* The compiler and the debugging information may name the directories differently. */
static bool is_same_line(site_id first, site_id second)
{
    struct place a = locate(first), b = locate(second);
    return a.file && b.file && a.line == b.line && !strcmp(basename(a.file), basename(b.file));
}

static bool passes_through(const struct ring *ring, site_id site)
{
    for (uint32_t i = 0; i < ring->length; i++) {
        frame_list frames = waiting_frames(ring, i, lasting());
        list_each (frame, frames)
            if (is_same_line(frame->site, site))
                return true;
    }
    return false;
}

static bool confirms(const struct ring *ring, const struct finding *finding)
{
    list_each (note, finding->notes) {
        bool ends_story = note->story && (note + 1 == note_end || note[1].story != note->story);
        if (ends_story && !passes_through(ring, note->site))
            return false;
    }
    return passes_through(ring, finding->site);
}

static void judge(const struct session *session, const struct finding *finding)
{
    bool is_confirmed = false;
    list_each (ring, session->deadlocks)
        is_confirmed = is_confirmed || confirms(ring, finding);
    print_note(locate(finding->site),
               text_format("static finding %s: %s", is_confirmed ? "confirmed" : "not confirmed",
                           finding->text));
}

static void judge_all(const struct session *session, char *const *paths, uint32_t count)
{
    finding_list findings = {0};
    check_order(linker_unit(read_objects(paths, (int)count)), &findings);
    findings_sort(&findings, locate);
    list_each (finding, findings)
        if ((*finding)->tag == TAG_ORDER || (*finding)->tag == TAG_DOUBLE_LOCK)
            judge(session, *finding);
}

void judge_static_findings(const struct session *session, const struct run_recording *recording)
{
    LIST(char *) paths = {0};
    struct map *seen = map_new_by_text(lasting());
    list_each (path, recording->modules) {
        void **slot = map_slot(seen, *path);
        if (!*slot && has_summaries(*path))
            list_push(lasting(), &paths, *path);
        *slot = *path;
    }
    if (!paths.count)
        return;
    /* In a process of its own, so that giving up on a summary does not change our verdict. */
    pid_t child = fork();
    if (!child) {
        judge_all(session, paths.at, paths.count);
        _exit(EXIT_CLEAN);
    }
    waitpid(child, NULL, 0);
}
