// What the operations that made a value say of its size. ptxas knows as much,
// and drops the tests and the `abs` that it makes idle.
#ifndef FPIN_VERIFY_ACCOUNT_BOUNDS_H
#define FPIN_VERIFY_ACCOUNT_BOUNDS_H

#include "verify/account/Dataflow.h"

namespace fpin::flow {

/// What a value never compares below. A NaN is below nothing.
enum class Floor : uint8_t { None, Zero, SmallestNormal };

/// \p Of is the top piece of a float or a double.
Floor floorOf(Graph &G, Piece Of, FloatFormat Format);

/// \p Source without an `abs` that no test could notice.
Piece withoutIdleAbs(Graph &G, Piece Source);

} // namespace fpin::flow

#endif
