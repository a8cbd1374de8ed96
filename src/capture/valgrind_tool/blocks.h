/* Numbers and describes the program's blocks, and makes each report when it runs. */
#pragma once

#include "pub_tool_basics.h"
#include "pub_tool_tooliface.h"

void blocks_init(void);

IRSB* blocks_instrument(VgCallbackClosure* closure, IRSB* in, const VexGuestLayout* layout,
                        const VexGuestExtents* extents, const VexArchInfo* host, IRType guest_word,
                        IRType host_word);

/* Ends the row of blocks that have just run, if any. Their thread has reached `address`. */
void blocks_stop_at(Addr address);
