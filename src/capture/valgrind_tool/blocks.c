/* A block is a row of instructions of which only the last can branch. With the options that the
 * recorder gives, one of Valgrind's superblocks is nearly always one block. It gets this around it:
 *
 *     if (cursor >= limit) send_full_message(address);
 *     *cursor = number;
 *     ...its instructions, up to where the last one branches...
 *     cursor += 1;
 *
 * So a number at the cursor, where there is otherwise 0, is that of a block that was left halfway.
 */
#include "blocks.h"

#include "channel.h"
#include "pub_tool_aspacemgr.h"
#include "pub_tool_hashtable.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_machine.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_xarray.h"

typedef struct {
  Addr address;
  SizeT size;
} Extent;

/* A block that is translated again keeps its number, so that the tables grow only with the code. */
typedef struct {
  VgHashNode node; /* The key is the superblock's address, and the block's place in it. */
  UInt number;
} Numbering;

static VgHashTable* numberings;
static XArray* extents_by_number;

void blocks_init(void) {
  const Extent none = {0, 0};
  numberings = VG_(HT_construct)("iptng.numberings");
  extents_by_number = VG_(newXA)(VG_(malloc), "iptng.extents", VG_(free), sizeof none);
  VG_(addToXA)(extents_by_number, &none);
}

static const UChar* code_at(Addr address) {
  return (const UChar*)address; /* NOLINT(performance-no-int-to-ptr) */
}

void blocks_stop_at(Addr address) {
  const UInt unfinished = *channel_cursor;
  if (unfinished != 0) {
    const Extent* const block = VG_(indexXA)(extents_by_number, unfinished);
    const SizeT done = address - block->address <= block->size ? address - block->address : 0;
    channel_add(iptng_event_partial_block, &unfinished, sizeof unfinished, code_at(block->address),
                done);
  } else if (channel_ends_in_block()) {
    channel_add(iptng_event_position, &address, sizeof address, NULL, 0);
  }
}

static void send_full_message(Addr address) {
  blocks_stop_at(address);
  channel_send();
}

/* A compiler can put several functions at one address in turn. The size of its list of names tells
 * the recorder which of them is there now. */
static ULong perf_map_size_for(Addr address) {
  const NSegment* const segment = VG_(am_find_nsegment)(address);
  if (segment != NULL && segment->kind == SkFileC) return 0;
  HChar path[32];
  struct vg_stat status;
  VG_(sprintf)(path, "/tmp/perf-%d.map", VG_(getpid)());
  return sr_isError(VG_(stat)(path, &status)) ? 0 : (ULong)status.size;
}

static UInt describe(Addr superblock, UWord place, Extent block) {
  const UWord key = superblock ^ place << 56;
  Numbering* known = VG_(HT_lookup)(numberings, key);
  if (known == NULL) {
    known = VG_(malloc)("iptng.numbering", sizeof *known);
    known->node.key = key;
    known->number = (UInt)VG_(addToXA)(extents_by_number, &block);
    VG_(HT_add_node)(numberings, known);
  }
  *(Extent*)VG_(indexXA)(extents_by_number, known->number) = block;

  const struct iptng_block_event event = {block.address, perf_map_size_for(block.address),
                                          known->number};
  channel_add(iptng_event_block, &event, sizeof event, code_at(block.address), block.size);
  return known->number;
}

/* Valgrind goes on with a superblock after LOOP and JRCXZ, and drops their jump if it can tell that
 * it is not taken. */
static Bool is_loop_or_jrcxz(const IRStmt* mark) {
  if (mark->Ist.IMark.len < 2) return False;
  const UChar* const code = code_at(mark->Ist.IMark.addr);
  const UInt opcode = mark->Ist.IMark.len - 2;
  for (UInt at = 0; at < opcode; ++at) {
    const Bool is_rex = code[at] >> 4 == 4;
    if (!is_rex && VG_(strchr)("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf2\xf3", (HChar)code[at]) == NULL)
      return False;
  }
  return code[opcode] >= 0xe0 && code[opcode] <= 0xe3;
}

/* Other exits raise signals, or are for Valgrind's own use. */
static Bool is_branch(const IRStmt* statement) {
  return statement->tag == Ist_Exit && statement->Ist.Exit.jk == Ijk_Boring;
}

/* Finds the block whose first instruction is marked at `first`. Returns where the next starts. */
static Int measure_block(const IRSB* in, Int first, Extent* block) {
  *block = (Extent){in->stmts[first]->Ist.IMark.addr, 0};
  Bool has_branched = False;
  Int at = first;
  for (; at < in->stmts_used; ++at) {
    const IRStmt* const statement = in->stmts[at];
    if (statement->tag == Ist_IMark) {
      if (has_branched || statement->Ist.IMark.addr != block->address + block->size) break;
      block->size += statement->Ist.IMark.len;
      has_branched = is_loop_or_jrcxz(statement);
    }
    has_branched = has_branched || is_branch(statement);
  }
  return at;
}

static Bool is_division(const IRStmt* statement) {
  if (statement->tag != Ist_WrTmp || statement->Ist.WrTmp.data->tag != Iex_Binop) return False;
  const IROp operation = statement->Ist.WrTmp.data->Iex.Binop.op;
  return operation == Iop_DivModU64to32 || operation == Iop_DivModS64to32 ||
         operation == Iop_DivModU128to64 || operation == Iop_DivModS128to64;
}

static IRExpr* add_value(IRSB* out, IRType type, IRExpr* value) {
  const IRTemp temporary = newIRTemp(out->tyenv, type);
  addStmtToIRSB(out, IRStmt_WrTmp(temporary, value));
  return IRExpr_RdTmp(temporary);
}

static IRExpr* cursor_address(void) { return mkIRExpr_HWord((HWord)&channel_cursor); }

static IRExpr* add_cursor_load(IRSB* out) {
  return add_value(out, Ity_I64, IRExpr_Load(Iend_LE, Ity_I64, cursor_address()));
}

static void add_room_check(IRSB* out, Addr address) {
  IRExpr* const limit = mkIRExpr_HWord((HWord)channel_limit);
  IRDirty* const call =
      unsafeIRDirty_0_N(0, "send_full_message", VG_(fnptr_to_fnentry)(send_full_message),
                        mkIRExprVec_1(mkIRExpr_HWord(address)));
  call->guard = add_value(out, Ity_I1, IRExpr_Binop(Iop_CmpLE64U, limit, add_cursor_load(out)));
  addStmtToIRSB(out, IRStmt_Dirty(call));
}

static void add_cursor_step(IRSB* out, IRExpr* cursor) {
  IRExpr* const next = IRExpr_Binop(Iop_Add64, cursor, mkIRExpr_HWord(sizeof(UInt)));
  addStmtToIRSB(out, IRStmt_Store(Iend_LE, cursor_address(), add_value(out, Ity_I64, next)));
}

static void add_block(IRSB* out, IRStmt* const* statements, Int count, UInt number) {
  IRExpr* const cursor = add_cursor_load(out);
  addStmtToIRSB(out, IRStmt_Store(Iend_LE, cursor, IRExpr_Const(IRConst_U32(number))));
  Bool is_counted = False;
  Addr instruction = 0;
  for (Int at = 0; at < count; ++at) {
    IRStmt* const statement = statements[at];
    if (statement->tag == Ist_IMark) instruction = statement->Ist.IMark.addr;
    /* Valgrind keeps the instruction pointer exact only for faults of memory accesses. */
    if (is_division(statement))
      addStmtToIRSB(out, IRStmt_Put(out->offsIP, mkIRExpr_HWord(instruction)));
    if (is_branch(statement) && !is_counted) {
      add_cursor_step(out, cursor);
      is_counted = True;
    }
    addStmtToIRSB(out, statement);
  }
  if (!is_counted) add_cursor_step(out, cursor);
}

IRSB* blocks_instrument(VgCallbackClosure* closure, IRSB* in, const VexGuestLayout* layout,
                        const VexGuestExtents* extents, const VexArchInfo* host, IRType guest_word,
                        IRType host_word) {
  IRSB* const out = deepCopyIRSBExceptStmts(in);

  /* What comes before the first instruction is Valgrind's check that the code has not changed. */
  Int at = 0;
  for (; at < in->stmts_used && in->stmts[at]->tag != Ist_IMark; ++at) {
    addStmtToIRSB(out, in->stmts[at]);
  }
  for (UWord place = 0; at < in->stmts_used; ++place) {
    Extent block;
    const Int end = measure_block(in, at, &block);
    if (place == 0) add_room_check(out, block.address);
    add_block(out, in->stmts + at, end - at, describe(closure->nraddr, place, block));
    at = end;
  }
  return out;
}
