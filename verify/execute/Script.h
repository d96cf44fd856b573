// What one call of the host's code has the GPU do, in numbers: plain data.
#ifndef FPIN_VERIFY_EXECUTE_SCRIPT_H
#define FPIN_VERIFY_EXECUTE_SCRIPT_H

#include "verify/prover/Trace.h"
#include <variant>

namespace fpin {

class Compiled;

/// A kernel, with what ptxas did to it and to all that it calls.
struct KernelCode {
  const ptx::Module *Module = nullptr;
  const ptx::Function *Kernel = nullptr;
  std::map<const ptx::Function *, const Contractions *> Ptxas = {};
  /// For its source lines; a test has none.
  Compiled *Origin = nullptr;
};

/// Two versions have a buffer, or a symbol, in common if it has one name.
struct Script {
  struct Buffer {
    std::string Name;
    /// Of its elements, as in bundle::Field.
    std::string Type;
    /// In bytes, if the host's code shows it.
    std::optional<uint64_t> Size = std::nullopt;
    /// Nobody reads it afterwards.
    bool IsScratch = false;
    /// The integers that the user gave it; they repeat.
    std::string Integers = {};
  };
  struct Argument {
    enum KindType : uint8_t {
      Number,
      Pointer,
      /// A floating number that may be anything.
      Symbol,
      /// One that the host works out from such symbols, as its name says.
      Derived
    };
    unsigned Parameter = 0, Offset = 0, Size = 0;
    KindType Kind = Number;
    /// A number's bits, or a pointer's offset.
    uint64_t Bits = 0;
    /// Of the buffer, or of the symbol; and a symbol's type.
    std::string Name = {}, Type = {};
  };
  struct Launch {
    const KernelCode *Code = nullptr;
    std::array<uint64_t, 3> Grid = {1, 1, 1}, Block = {1, 1, 1};
    uint64_t SharedBytes = 0;
    std::vector<Argument> Arguments = {};
  };
  /// A `cudaMemset`.
  struct Fill {
    std::string Buffer;
    uint64_t Offset = 0, Bytes = 0;
    uint8_t Byte = 0;
  };

  std::vector<Buffer> Buffers;
  std::vector<std::variant<Launch, Fill>> Steps;
};

} // namespace fpin

#endif
