#!/usr/bin/env python3
"""Tests strict mode's guarantee against ThreadSanitizer.

Each seed gives a small threaded program, put together from the parts below with a slip here and
there. Many go into one file, which is compiled once with both the plugin and the sanitizer; then
each runs in a process of its own. The refused ones run too, to show that the slips are races that
the sanitizer can see. Fails if an accepted program races, or if too few are accepted.
"""
import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
RACE = 66
PRELUDE = """\
#include "annotations.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#define MUTEX PTHREAD_MUTEX_INITIALIZER
"""
DRIVER = """\
#line 1 "driver"
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
int main(void)
{
    static void (*const programs[])(void) = {%s};
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        int status;
        if (!fork()) {
            alarm(60);
            programs[i]();
            _exit(0);
        }
        wait(&status);
        dprintf(1, "%%d\\n", WIFEXITED(status) ? WEXITSTATUS(status) : -1);
    }
}
"""


class Program:
    """In its text, @ stands for a prefix of its own. Threads have `id` and `sum` to use."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.slip_rate = self.random.choice([0, 0.1, 0.2, 0.3])
        self.declarations = ["static pthread_mutex_t @a = MUTEX, @b = MUTEX;"]
        self.actions = []
        for part in self.random.sample(PARTS, self.random.randint(1, 3)):
            part(self)

    def pick(self, *choices):
        return self.random.choice(choices)

    def slip(self, right, *wrong):
        return self.pick(*wrong) if self.random.random() < self.slip_rate else right

    def under(self, lock, body):
        if not lock:
            return f"{{ {body} }}"
        take, drop = f"pthread_mutex_lock(&{lock});", f"pthread_mutex_unlock(&{lock});"
        return self.pick(
            f"{{ {take} {body} {drop} }}",
            f"{{ pthread_mutex_t *m = &{lock}; pthread_mutex_lock(m); {body} "
            "pthread_mutex_unlock(m); }",
            f"if (pthread_mutex_trylock(&{lock}) == 0) {{ {body} {drop} }}",
        )

    def late(self, lock, first, then):
        """Two steps that both need LOCK; by a slip, the second comes after it is released."""
        inside = self.under(lock, f"{first} {then}")
        return self.slip(inside, f"{self.under(lock, first)} {then}")

    def update(self, place):
        return self.pick(
            f"{place}++;",
            f"{place} = sum;",
            f"{{ int *at = &{place}; *at += 2; }}",
            f"@add(&{place});",
            f"memcpy(&{place}, &sum, sizeof sum);",
        )

    def text(self, name):
        self.random.shuffle(self.actions)
        actions = "\n".join(f"{{ {action} }}" for action in self.actions)
        result = self.slip("RT_GUARDED_BY(lock)", "", "RT_READONLY")
        peek = "sum += jobs[0].result;"
        early = self.slip(self.under("jobs[0].lock", peek), peek, "jobs[1].id = 1;")
        joined = self.slip(2, 1)
        return f"""#line 1 "{name}"
static inline void @add(int *at) {{ *at += 1; }}
{os.linesep.join(self.declarations)}
struct @job {{ pthread_mutex_t lock; int id RT_READONLY; int result {result}; }};
static void *@work(void *arg) {{
    struct @job *job = arg;
    int id = job->id, sum = 0;
    (void)id;
    for (int round = 0; round < 3; round++) {{
{actions}
    }}
    {self.under("job->lock", "job->result = sum;")}
    return NULL;
}}
void @run(void) {{
    struct @job jobs[2] = {{{{MUTEX, 0, 0}}, {{MUTEX, 1, 0}}}};
    pthread_t threads[2];
    int sum = 0;
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, @work, &jobs[i]);
    {early}
    pthread_join(threads[0], NULL);
    {"" if joined == 2 else "sum += jobs[1].result;"}
    pthread_join(threads[1], NULL);
}}
""".replace(
            "@", f"{name}_"
        )


def counter(p):
    guard = p.slip("RT_GUARDED_BY(@a)", "", "RT_READONLY", "RT_GUARDED")
    p.declarations += [f"static int @count {guard};"]
    for use in p.update("@count"), "sum += @count;":
        p.actions += [p.under(p.slip("@a", "@b", None), use)]


def unlocked(p):
    kind = p.slip(p.pick("_Atomic", "_Thread_local"), "volatile", "")
    p.declarations += [
        f"static {kind} int @ticks;",
        "static struct @stats { atomic_int hits, misses; } @stats;",
    ]
    clear = p.slip("@stats.misses = 0;", "memset(&@stats, 0, sizeof @stats);")
    p.actions += ["@ticks++;", "@stats.hits++;", clear]


def readers(p):
    p.declarations += [
        "static pthread_rwlock_t @rw = PTHREAD_RWLOCK_INITIALIZER;",
        "static int @table[4] RT_GUARDED_BY(@rw);",
    ]
    for mode, use in ("rd", "sum += @table[1];"), (p.slip("wr", "rd"), p.update("@table[1]")):
        p.actions += [f"pthread_rwlock_{mode}lock(&@rw); {use} pthread_rwlock_unlock(&@rw);"]


def accounts(p):
    p.declarations += [
        "static struct @account { pthread_mutex_t lock; int balance RT_GUARDED_BY(lock); }"
        " @accounts[2] = {{MUTEX, 0}, {MUTEX, 0}};",
        "static struct @account *@account(int i) { return &@accounts[i & 1]; }",
    ]
    index = p.pick("0", "round & 1")
    lock = p.pick("@accounts[%s].lock", "@account(%s)->lock") % p.slip(index, "id & 1")
    p.actions += [p.under(lock, p.update(f"@accounts[{index}].balance"))]


def cursor(p):
    p.declarations += [
        "static int @cells[4] RT_GUARDED_BY(@a), @spare RT_GUARDED_BY(@b);",
        "static int *@last(void) { int *at = @cells; while (at < @cells + 3) at++; return at; }",
        "static int *@skip(int *at, int n) { while (n--) at++; return at; }",
        "struct @view { int *at; };",
    ]
    find = p.pick(
        "at = &@cells[3];",
        "at = @last();",
        "at = @skip(@cells, 3);",
        "for (at = @cells; at != @cells + 3; at++) sum += *at;",
        "at = round ? &@cells[3] : @cells;",
    )
    find = p.slip(find, "at = id ? &@spare : @cells;")
    kept = p.under("@a", "view.at = @cells;") + " if (view.at) ++*view.at;"
    p.actions += [
        "int *at = NULL; " + p.late("@a", find, "if (at) ++*at;"),
        p.slip(p.under("@b", "@spare++;"), "struct @view view = {0}; " + kept),
    ]


def buffer(p):
    guard = p.slip("RT_PT_GUARDED_BY(@a)", "")
    p.declarations += [
        f"static int *@buffer RT_GUARDED_BY(@a) {guard};",
        "static int *@other RT_GUARDED_BY(@b) RT_PT_GUARDED_BY(@b);",
        "static void @install(int *fresh) { @buffer = fresh; }",
    ]
    fresh = "int *fresh = calloc(1, sizeof *fresh); *fresh = 1; "
    install = p.pick("@buffer = fresh;", "@install(fresh);")
    p.actions += [
        fresh + p.late("@a", install, "++*fresh;") + p.slip("", p.under("@b", "@other = fresh;")),
        "int *seen = NULL; " + p.late("@a", "seen = @buffer;", "if (seen) ++*seen;"),
        p.under("@b", "if (@other) ++*@other;"),
    ]


def message(p):
    p.declarations += ["static const char *@message RT_GUARDED_BY(@a);"]
    publish, write = p.under("@a", "@message = text;"), "text[0] = 'x';"
    p.actions += [
        "char *text = calloc(1, 4); " + p.slip(f"{write} {publish}", f"{publish} {write}"),
        f"const char *text = NULL; {p.under('@a', 'text = @message;')} if (text) sum += *text;",
    ]


def published(p):
    p.declarations += [
        "struct @config { pthread_mutex_t lock; int size RT_READONLY;"
        " int uses RT_GUARDED_BY(lock); };",
        "struct @box { struct @config *config RT_READONLY; };",
        "static void @move(struct @box *to, struct @box *from) { to->config = from->config; }",
        "static struct @box *@box RT_GUARDED_BY(@a);",
    ]
    make = (
        "struct @config *c = calloc(1, sizeof *c); pthread_mutex_init(&c->lock, NULL);"
        " struct @box *box = malloc(sizeof *box); "
    )
    make += p.pick(
        "box->config = c;",
        "{ struct @box copy = {c}; *box = copy; }",
        "{ struct @box first = {c}; @move(box, &first); }",
    )
    publish, write = p.under("@a", "@box = box;"), p.update(p.pick("c->size", "c->uses"))
    look = p.under("@a", "if (@box) c = @box->config;")
    use = p.slip("c->uses++;", p.under("@a", "@box->config->uses++;"))
    p.actions += [
        make + p.slip(f"{write} {publish}", f"{publish} {write}"),
        f"struct @config *c = NULL; {look} if (c) {{ sum += c->size; {p.under('c->lock', use)} }}",
    ]


def stripes(p):
    p.declarations += [
        "struct RT_LOCK_PARAMS(L) @node { int value RT_GUARDED_BY(L);"
        " struct @node *next RT_GUARDED_BY(L) RT_BIND(L); };",
        "static struct @stripe { pthread_mutex_t lock;"
        " struct @node *head RT_GUARDED_BY(lock) RT_BIND(lock); }"
        " @stripes[2] = {{MUTEX, NULL}, {MUTEX, NULL}};",
        "static void @push(struct @stripe *s, struct @node *n) { n->next = s->head; s->head = n; }",
        "static struct @node *@tail(struct @node *n)"
        " { while (n && n->next) n = n->next; return n; }",
        "void @bump(struct @node *n) RT_REQUIRES(n->L) { n->value++; }",
    ]
    own = "struct @stripe *s = &@stripes[round & 1], *t = &@stripes[~round & 1]; (void)t; "
    push = p.pick("@push(s, n);", "n->next = s->head; s->head = n;")
    find = p.pick("n = s->head;", "n = @tail(s->head);", "if (s->head) n = s->head->next;")
    use = "if (n) " + p.pick("@bump(n);", p.update("n->value"))
    elsewhere = p.pick(use, "if (n) t->head = n;")
    walk = "for (struct @node *n = @stripes[i].head; n; n = n->next) %s"
    carried = "{ if (last) last->value++; last = n; }"
    p.actions += [
        own + "struct @node *n = calloc(1, sizeof *n); n->value = 1; "
        + p.late("s->lock", push, "n->value++;"),
        own + "struct @node *n = NULL; "
        + p.slip(
            p.late("s->lock", find, use), p.under("s->lock", find) + p.under("t->lock", elsewhere)
        ),
        "struct @node *last = NULL; (void)last; for (int i = 0; i < 2; i++) "
        + p.under("@stripes[i].lock", walk % p.slip("n->value++;", carried)),
    ]  # fmt: skip


def queue(p):
    p.declarations += [
        "struct RT_LOCK_PARAMS(L) @task { int cost RT_GUARDED_BY(L);"
        " LIST_ENTRY(@task) link RT_GUARDED_BY(L) RT_BIND(L); };",
        "LIST_HEAD(@tasks, @task);",
        "static struct @tasks @ready RT_GUARDED_BY(@a) RT_BIND(@a);",
        "static struct @tasks @done RT_GUARDED_BY(@b) RT_BIND(@b);",
    ]
    walk = "struct @task *t; LIST_FOREACH(t, &%s, link) t->cost++;"
    p.actions += [
        "struct @task *t = calloc(1, sizeof *t); "
        + p.late("@a", "LIST_INSERT_HEAD(&@ready, t, link);", "t->cost = 1;")
        + p.slip("", p.under("@b", "@done.lh_first = t;")),
        p.under("@a", walk % "@ready"),
        p.under("@b", "if (!LIST_EMPTY(&@done)) LIST_FIRST(&@done)->cost++;"),
    ]


def overlapping(p):
    keyword, width = p.pick(("struct", ": 4"), ("union", ""))
    lock = p.slip("@a", "@b")
    p.declarations += [
        f"static {keyword} {{ int x {width} RT_GUARDED_BY(@a);"
        f" int y {width} RT_GUARDED_BY({lock}); }} @both;"
    ]
    p.actions += [p.under("@a", "@both.x = 1;"), p.under(lock, "@both.y = 2;")]


PARTS = [counter, unlocked, readers, accounts, cursor, buffer, message, published, stripes]
PARTS += [queue, overlapping]


def source(seeds):
    programs = "".join(Program(seed).text(f"p{seed}") for seed in seeds)
    return PRELUDE + programs + DRIVER % ", ".join(f"p{seed}_run" for seed in seeds)


def try_batch(options, seeds, directory):
    """Yields each seed, whether it is accepted, and how its run ended."""
    Path(directory, "batch.c").write_text(source(seeds))
    plugin = "-fplugin-arg-racetype-"
    built = subprocess.run(
        [*options.cc.split(), f"-fplugin={options.plugin}", f"{plugin}strict", f"{plugin}warn"]
        + [f"{plugin}off=order", "-fno-diagnostics-show-caret", "-fsanitize=thread", "-pthread"]
        + [f"-I{TOP}", "batch.c", "-o", "batch"],
        cwd=directory,
        capture_output=True,
        text=True,
    )
    if built.returncode:
        sys.exit(built.stderr[-4000:])
    refused = set(re.findall(r"^p(\d+):.*\[racetype-", built.stderr, re.M))
    settings = f"halt_on_error=1 exitcode={RACE} symbolize=0 detect_deadlocks=0 atexit_sleep_ms=0"
    ran = subprocess.run(
        ["./batch"],
        cwd=directory,
        env={"TSAN_OPTIONS": settings},
        capture_output=True,
        text=True,
        check=True,
    )
    for seed, status in zip(seeds, ran.stdout.split(), strict=True):
        yield seed, str(seed) not in refused, int(status)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cc", default="gcc")
    parser.add_argument("--plugin", type=os.path.abspath, default="build/racetype.so")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--batch", type=int, default=100, help="programs in one file")
    parser.add_argument("--show", action="store_true", help="only print the programs")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    if options.show:
        return print(source(seeds))
    tally = Counter()
    with tempfile.TemporaryDirectory() as directory:
        for start in range(0, len(seeds), options.batch):
            for seed, accepted, status in try_batch(
                options, seeds[start:][: options.batch], directory
            ):
                tally[accepted, status == RACE] += 1
                if accepted and status:
                    tally["wrong"] += 1
                    print(f"seed {seed} is accepted, and ends with status {status}", flush=True)
    accepted = tally[True, False] + tally[True, True]
    print(f"{len(seeds)} programs")
    print(f"{accepted} accepted, of which {tally[True, True]} raced")
    print(f"{len(seeds) - accepted} refused, of which {tally[False, True]} raced")
    if tally["wrong"] or accepted < len(seeds) / 4 or tally[False, True] < len(seeds) / 10:
        sys.exit(1)


if __name__ == "__main__":
    main()
