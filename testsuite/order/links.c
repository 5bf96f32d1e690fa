/* Locks of one class, taken along a link. */
#include "locks.h"

struct list { pthread_mutex_t mu; struct list *next; int key; };
void trailing(struct list *previous)
{
    lock(&previous->mu);
    for (struct list *at = previous->next; at; at = at->next) {
        lock(&at->mu);
        unlock(&previous->mu);
        previous = at;
    }
    unlock(&previous->mu);
}
static void visit_rest(struct list *head)
{
    for (struct list *at = head->next; at; at = at->next)
        TOUCH(&at->mu);
}
void head_then_rest(struct list *head) { lock(&head->mu); visit_rest(head); unlock(&head->mu); }

struct chain { pthread_mutex_t mu; struct chain *next, *prev; };
void forwards(struct chain *at) { NEST(&at->mu, &at->next->mu); }
void backwards(struct chain *at) { NEST(&at->mu, &at->prev->mu); } /* { dg-error "different order" } */

struct tree { pthread_mutex_t mu; struct tree *parent, *left, *right; int key; };
void descend(struct tree *at, int key)
{
    lock(&at->mu);
    for (struct tree *below; (below = key < at->key ? at->left : at->right); at = below) {
        lock(&below->mu);
        unlock(&at->mu);
    }
    unlock(&at->mu);
}
void whole_tree(struct tree *at)
{
    if (!at)
        return;
    lock(&at->mu);
    whole_tree(at->left);
    whole_tree(at->right);
    unlock(&at->mu);
}
void parent_first(struct tree *at) { NEST(&at->parent->mu, &at->mu); }

struct folder { pthread_mutex_t mu; struct folder *parent, *child; };
void down(struct folder *at) { NEST(&at->mu, &at->child->mu); }
void up(struct folder *at) { NEST(&at->mu, &at->parent->mu); } /* { dg-error "different order" } */
