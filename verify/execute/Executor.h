// The executor's state, which its sources share. It runs one block at a time,
// and in that one thread at a time, until it must wait for others.
#ifndef FPIN_VERIFY_EXECUTE_EXECUTOR_H
#define FPIN_VERIFY_EXECUTE_EXECUTOR_H

#include "verify/execute/Execute.h"
#include "verify/execute/Matrices.h"

namespace fpin {

class Calculator;

/// The state spaces have addresses that do not meet, and the buffers lie above.
constexpr uint64_t SharedWindow = 1 << 10, LocalWindow = 1 << 24,
                   ParameterWindow = 1 << 25, EndOfWindows = 1 << 26;

class Executor {
public:
  Executor(Stage &On, const ExecutionOptions &Options);
  ~Executor();
  Execution run(const Script &Wanted);

private:
  friend class Calculator;
  static constexpr unsigned Lanes = 32;

  struct Frame {
    Routine *Code;
    Calculator *Computer;
    /// Where its variables start.
    uint64_t Base;
    unsigned Next = 0;
    std::vector<Value> Slots = {};
  };
  /// An access to shared memory that is not over until a wait.
  struct Pending {
    unsigned Group, Offset, Bytes;
    PlaceId Place;
    /// What a matrix instruction found there.
    TermId Held;
    /// For a copy: what it reads, and the latest write to that when it began.
    Region *From = nullptr;
    int64_t FromOffset = 0;
    unsigned FromBytes = 0;
    std::pair<uint64_t, PlaceId> Written = {};
  };
  struct Queue {
    std::deque<Pending> Open;
    unsigned Groups = 0;
  };
  struct Thread {
    enum StateType : uint8_t { Ready, InWarp, AtBarrier, Done };

    unsigned Number;
    Region Local;
    StateType State = Ready;
    std::vector<Frame> Stack = {};
    Queue Copies = {}, Products = {};
  };
  /// What an address leads to; no region if it is out of bounds.
  struct Location {
    Region *In = nullptr;
    int64_t Offset = 0;
    /// Other threads can reach it.
    bool IsCommon = false;
  };
  /// A slot of a frame, or some memory, and a value of it.
  struct Change {
    Region *In;
    int64_t At;
    /// For a slot, the depth of its frame.
    unsigned Bytes;
    Value Held;
  };
  using Group = llvm::ArrayRef<Thread *>;

  // Executor.cpp: launches, blocks and barriers.
  void launch(const Script::Launch &Wanted);
  void layOut(const Script::Launch &Wanted);
  void pass(const Script::Argument &Given);
  void runBlock();
  void runWarp(unsigned First);
  bool releaseWarp(unsigned First);
  void releaseBlock();
  bool isOverBudget(uint64_t Work, uint64_t Terms) const;
  uint64_t addressOfVariable(const ptx::Variable &V);
  std::optional<uint64_t> specialRegister(llvm::StringRef Name) const;
  void note(Incident &Kind, Cause Code, const llvm::Twine &Message,
            PlaceId Earlier = 0);
  void stop(Cause Code, const llvm::Twine &Message) {
    note(Out.Stop, Code, Message);
  }
  void refuse();

  // ExecutorSteps.cpp: one thread's steps, calls, and branches on data.
  void turnTo(Thread &Next);
  /// Until the thread waits, or gets to \p Join with so many frames.
  void runUntil(size_t Depth, unsigned Join);
  void take(Step &Own);
  void takeIf(Condition Test, Step &Own);
  void compute(Step &Own);
  bool computeNumbers(Step &Own);
  void enter(const ptx::Function &F);
  void call();
  void leave();
  void copyParameter(uint64_t From, uint64_t To, uint64_t Bytes);
  /// Runs both arms from one state, and merges what they change.
  void fork(Condition If, llvm::function_ref<void(bool)> Arm,
            const llvm::BitVector *Live);
  Value peek(const Change &Of);
  void poke(const Change &Made);

  Value valueOf(const ptx::Operand &Operand);
  TermId termOf(Value Held, unsigned Width);
  Value valueOf(TermId Id) const;
  void set(unsigned Slot, Value Held);
  /// Gives the operand a number, at the cost of the inputs that it rests on.
  uint64_t numberOf(const ptx::Operand &Operand, llvm::StringRef What);

  // ExecutorMemory.cpp: accesses, races and asynchronous copies.
  uint64_t addressIn(const ptx::Operand &Place);
  Location locate(uint64_t Address, unsigned Bytes, StateSpace Space);
  bool isOrdered(const Access &Earlier) const;
  void checkOrder(const Access &Earlier, const Location &At,
                  llvm::StringRef Did);
  void noteRead(Region::Cell &In, Access Read) const;
  TermId load(const Location &At, ElementType Type);
  void store(const Location &At, TermId Held);
  void load(const Step &Own);
  bool loadByIndex(const Step &Own);
  void store(const Step &Own);
  void atomic(const Step &Own);
  void startCopy();
  /// The first of the queue.
  void finishCopy(const Queue &Of);
  void await(Queue &Of, unsigned Spared, bool AreCopies);
  Access now() const {
    return {Clock, Here, static_cast<uint16_t>(Own->Number), IsAtomic};
  }

  // ExecutorWarps.cpp: what the lanes of a warp do together.
  void exchange(const Step &Taken, Group Members);
  void shuffle(Group Members);
  void vote(Group Members);
  void moveMatrices(Group Members);
  void multiply(Group Members);
  bool readTile(const ptx::Operand &Descriptor, const MatrixShape &Shape,
                unsigned First, unsigned Count, bool IsTransposed,
                std::vector<TermId> &Into);

  Stage &On;
  TermGraph &G;
  const ExecutionOptions &Options;
  Execution Out;
  /// By source.
  llvm::DenseMap<unsigned, Execution::Output *> Buffers;
  llvm::StringMap<unsigned> SourcesByName;
  llvm::DenseMap<const Routine *, std::unique_ptr<Calculator>> Calculators;

  // Of the launch.
  const Script::Launch *Launched = nullptr;
  llvm::DenseMap<const ptx::Variable *, uint64_t> Addresses;
  std::vector<std::pair<uint64_t, uint64_t>> SharedRanges;
  Region Parameters, Shared;
  uint32_t Clock = 0, LaunchStart = 0;

  // Of the block.
  std::array<uint64_t, 3> BlockIndex{};
  std::vector<Thread> Threads;
  uint32_t BlockStart = 0, LatestBarrier = 0;
  /// By warp, when all its lanes last met.
  std::vector<uint32_t> LatestMeeting;
  Accumulators Tiles;

  // Of the step.
  Thread *Own = nullptr;
  Frame *Top = nullptr;
  const ptx::Instruction *I = nullptr;
  PlaceId Here = 0;
  bool IsAtomic = false;
  /// How many branches on data are open, and what their arms have overwritten.
  unsigned Forks = 0;
  uint64_t WorkAtFork = 0;
  std::vector<Change> Journal;
  /// The atomics that have run since some first met on one place.
  std::set<const ptx::Instruction *> Contended;
};

} // namespace fpin

#endif
