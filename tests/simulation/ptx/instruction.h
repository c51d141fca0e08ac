// Instructions as decoding.py encodes them, and the integer arithmetic that they share.
#pragma once

#include <algorithm>
#include <cstdint>

using u8 = uint8_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i32 = int32_t;
using i64 = int64_t;

// Python reads the names from the library. The order groups them for `take_turn`.
#define OPERATIONS(X)                                                                            \
  X(mov) X(add) X(sub) X(mad_lo) X(mad_hi) X(mad_wide) X(div) X(rem) X(min) X(max) X(abs) X(neg) \
  X(bit_and) X(bit_or) X(bit_xor) X(bit_not) X(lop3) X(shl) X(shr) X(shf) X(bfe) X(bfi) X(prmt)  \
  X(popc) X(clz) X(brev) X(bfind) X(halves) X(cvt) X(pack) X(unpack) X(selp) X(setp) X(logic)    \
  X(cas) X(exch) X(load) X(store) X(atomic) X(ldmatrix) X(stmatrix) X(fence) X(shfl) X(vote)     \
  X(match) X(redux) X(elect) X(activemask) X(warp_barrier) X(barrier) X(bra) X(ret) X(fail)

#define ENUMERATOR(name) name,
enum class Op : i32 { OPERATIONS(ENUMERATOR) };

constexpr int LANES = 32;
constexpr u32 ALL_LANES = ~0u;
constexpr i32 NONE = -1;

// The bits of `Instruction::flags`.
enum Flag { SHARED = 1, VOLATILE = 2, ACQUIRE = 4, RELEASE = 8, TRANSPOSED = 16 };

struct Instruction {
  Op op;
  i32 bits, is_signed;
  i32 guard, guard_negated;
  i32 members;  // the register that names the lanes which must execute this together, or NONE
  i32 mode;     // what it selects depends on `op`
  i32 table;    // a truth table, indexed by the operands' bits with the first one highest
  i32 flags;
  i32 count;   // elements of a vector
  i32 offset;  // added to an address; for a branch, the target
  i32 weight;
  i32 targets[4], sources[5];
  u64 buffers;  // bit n % 64 is set if the address may derive from the n-th pointer argument
};

// Bits above the width that was written are junk. A predicate is a mask of lanes, in lane 0.
struct alignas(64) Register {
  u64 lane[LANES];
};

inline u64 low_bits(u64 count) { return count >= 64 ? ~0ull : (1ull << count) - 1; }

// An integer type. It works without branches, so that loops over lanes are vectorised.
struct Type {
  u64 mask, sign;

  Type(int bits, bool is_signed) : mask(low_bits(bits)), sign(u64(is_signed) << (bits - 1)) {}
  u64 extend(u64 value) const { return ((value & mask) ^ sign) - sign; }
  // A number whose signed order is this type's order.
  i64 rank(u64 value) const { return ((value & mask) ^ sign) ^ (1ull << 63); }
  u64 min(u64 a, u64 b) const { return rank(a) < rank(b) ? a : b; }
  u64 max(u64 a, u64 b) const { return rank(a) < rank(b) ? b : a; }
};

// The operations that atomics, warp reductions and packed halves name in their mode.
inline u64 combine(Op op, Type type, u64 a, u64 b, u64 c = 0) {
  switch (op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::min: return type.min(a, b);
    case Op::max: return type.max(a, b);
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::cas: return type.rank(a) == type.rank(b) ? c : a;
    default: return b;  // exch
  }
}

inline u64 look_up(int table, u64 a, u64 b, u64 c) {
  u64 result = 0;
  for (int row = 0; row < 8; row++)
    if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}

template <class Visit>
inline void for_lanes(u32 lanes, Visit visit) {
  for (; lanes; lanes &= lanes - 1) visit(__builtin_ctz(lanes));
}

// What stops a launch. For an assertion, `value` says which message; otherwise it is an address.
struct Fault {
  const char* kind;
  u64 value = 0;
};
