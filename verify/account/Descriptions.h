// Puts machine code into words that hold no register, line or operand order, so
// that the words are the same in two builds that do the same.
#ifndef FPIN_VERIFY_ACCOUNT_DESCRIPTIONS_H
#define FPIN_VERIFY_ACCOUNT_DESCRIPTIONS_H

#include "verify/account/Dataflow.h"

namespace fpin::flow {

/// Such as "FMA.F32.FTZ".
std::string nameOf(const Node &N);

/// The bits of \p Whole, or of its top piece \p Top if it is not always one
/// constant.
std::string describeConstant(Graph &G, const Value &Whole, Piece Top,
                             bool Negated = false);

/// Such as "-|x|". Operations that are filed under \p Line are named.
std::string describeOperand(Graph &G, const Value &Of, unsigned Line);

/// Such as "MAX.F32(0x0, x)".
std::string describeOperation(Graph &G, NodeId Of);

} // namespace fpin::flow

#endif
