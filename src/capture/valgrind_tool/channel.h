/* The message that this process is putting together, and its way to the recorder.
 *
 * Valgrind runs one thread at a time, so all threads share it. */
#pragma once

#include "messages.h"
#include "pub_tool_basics.h"

/* Where the next word goes. The words from there on are 0. Instrumented code writes here itself,
 * and has room for one superblock as long as the cursor is below the limit. */
extern UInt* channel_cursor;
extern UInt* const channel_limit;

void channel_open(Int descriptor);

/* The body is `head`, then `tail`. Sends the message if that fills it. */
void channel_add(enum iptng_event_kind kind, const void* head, SizeT head_size, const void* tail,
                 SizeT tail_size);

/* Whether the message ends in the number of a block. */
Bool channel_ends_in_block(void);

/* Waits if the recorder is behind. */
void channel_send(void);
