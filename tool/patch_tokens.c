/* As much of C's lexis as it takes to find the end of a declarator: words, brackets and signs,
   apart from comments, literals and directives. Macros are not expanded. */
#include "patch.h"

#include <libiberty/safe-ctype.h>
#include <string.h>

/* The length of the line end at TEXT, or 0. */
static size_t line_end(const char *text)
{
    return *text == '\r' ? 1 + (text[1] == '\n') : *text == '\n';
}

static size_t splice(const char *text)
{
    return *text == '\\' && line_end(text + 1) ? 1 + line_end(text + 1) : 0;
}

static const char *after_comment(const char *at, const char *end)
{
    if (at[1] == '*') {
        const char *close = memmem(at + 2, end - at - 2, "*/", 2);
        return close ? close + 2 : end;
    }
    while (at < end && !line_end(at))
        at += splice(at) ? splice(at) : 1;
    return at;
}

/* One that is left open, as in text that is conditioned out, ends with its line. */
static const char *after_literal(const char *at, const char *end)
{
    char quote = *at++;
    while (at < end && *at != quote && !line_end(at))
        at += splice(at) ? splice(at) : 1u + (*at == '\\' && at + 1 < end);
    return at + (at < end && *at == quote);
}

static const char *after_token(const char *at, const char *end, char *sign)
{
    size_t length = identifier_length(at);
    if (length) {
        *sign = 'w';
        return at + length;
    }
    *sign = ISDIGIT(*at) ? '0' : *at;
    if (*sign == '"' || *sign == '\'')
        return after_literal(at, end);
    for (at++; *sign == '0' && (ISALNUM(*at) || (*at == '\'' && ISALNUM(at[1])));)
        at++;
    return at;
}

void read_tokens(struct patched_file *file)
{
    const char *text = file->source->text, *end = text + file->source->size;
    const char *at = text + file->source->lines.at[0], *line = at;
    bool starts_line = true, in_directive = false, after_directive = false;
    while (at < end) {
        if (splice(at)) {
            at += splice(at);
        } else if (line_end(at)) {
            line = at += line_end(at);
            if (in_directive)
                file->directives.at[file->directives.count - 1].end = at - text;
            starts_line = true;
            in_directive = false;
        } else if (ISSPACE(*at)) {
            at++;
        } else if (*at == '/' && (at[1] == '*' || at[1] == '/')) {
            at = after_comment(at, end);
        } else if (*at == '#' && starts_line) {
            at += 1 + strspn(at + 1, " \t");
            list_push(lasting(), &file->directives,
                      {line - text, end - text, at, file->tokens.count});
            in_directive = after_directive = true;
            starts_line = false;
        } else {
            struct token token = {.start = at - text, .after_directive = after_directive};
            at = after_token(at, end, &token.sign);
            token.end = at - text;
            if (!in_directive)
                list_push(lasting(), &file->tokens, token);
            after_directive = in_directive;
            starts_line = false;
        }
    }
}

uint32_t token_at(const struct patched_file *file, size_t offset)
{
    uint32_t low = 0, high = file->tokens.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (file->tokens.at[middle].start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < file->tokens.count && file->tokens.at[low].start == offset ? low
                                                                            : file->tokens.count;
}

const char *token_text(const struct patched_file *file, uint32_t index)
{
    const struct token *token = &file->tokens.at[index];
    return arena_text(lasting(), file->source->text + token->start, token->end - token->start);
}
