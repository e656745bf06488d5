/* An intrusive, circular, doubly linked list. The head is a link like any other; list_init() both. One thread at a
 * time. */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#include "base/base.h"

struct list {
    struct list *previous, *next;
};

static inline void list_init(struct list *link)
{
    link->previous = link->next = link;
}

/* Of a head: no items. Of an item's link: in no list. */
static inline bool list_is_empty(const struct list *link)
{
    return link->next == link;
}

static inline void list_push_front(struct list *head, struct list *link)
{
    link->previous = head;
    link->next = head->next;
    head->next->previous = link;
    head->next = link;
}

static inline void list_push_back(struct list *head, struct list *link)
{
    list_push_front(head->previous, link);
}

/* Harmless on a link that is in no list. */
static inline void list_remove(struct list *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    list_init(link);
}

/* The item that holds `link`, or NULL at the head. */
static inline void *list_item(const struct list *head, struct list *link, size_t link_offset)
{
    return link == head ? NULL : (char *)link - link_offset;
}

#define LIST_FIRST_OF(head, type, member) ((type *)list_item(head, (head)->next, offsetof(type, member)))

/* The body may remove or free `item`, but no other. */
#define LIST_EACH(item, head, type, member)                            \
    for (type *item = LIST_FIRST_OF(head, type, member), *item##_next; \
         item && (item##_next = list_item(head, item->member.next, offsetof(type, member)), true); item = item##_next)

#endif
