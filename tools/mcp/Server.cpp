#include "tools/mcp/Server.h"
#include "support/Json.h"
#include "tools/mcp/Replies.h"
#include "tools/mcp/Tools.h"
#include "tools/report/Document.h"
#include "llvm/ADT/StringExtras.h"
#include <iostream>
#include <list>
#include <semaphore>
#include <thread>

using namespace llvm;

namespace fpin {
namespace {

using json::Object;
using json::Value;

/// The newest is last. Later revisions let a client fall back on these.
constexpr std::array ProtocolVersions{"2024-11-05", "2025-03-26", "2025-06-18",
                                      "2025-11-25"};

/// The one revision in which a client may send several messages as an array.
constexpr StringLiteral RevisionWithBatches = "2025-03-26";

enum RpcError : int16_t {
  ParseError = -32700,
  InvalidRequest = -32600,
  MethodNotFound = -32601,
  InvalidParams = -32602,
};

/// The parser recurses once for each level.
bool nestsTooDeeply(StringRef Line) {
  constexpr int MaxDepth = 64;
  int Depth = 0;
  bool InString = false;
  for (size_t At = 0; At < Line.size() && Depth <= MaxDepth; ++At) {
    char C = Line[At];
    At += InString && C == '\\';
    InString ^= C == '"';
    if (!InString)
      Depth += (C == '[' || C == '{') - (C == ']' || C == '}');
  }
  return Depth > MaxDepth;
}

class Server {
public:
  explicit Server(const Options &Opts) : Opts(Opts) {}

  void serve() {
    for (std::string Line; std::getline(std::cin, Line);) {
      Calls.remove_if([](const Call &C) { return C.IsOver.load(); });
      if (!StringRef(Line).trim().empty())
        receive(Line);
    }
    Calls.clear();
  }

private:
  /// The answers to one line. Those to a batch go out together, when the last
  /// request that holds this is done with it.
  class Answers {
  public:
    Answers(Server &To, bool IsBatch) : To(To), IsBatch(IsBatch) {}
    Answers(const Answers &) = delete;
    ~Answers() {
      if (All.empty())
        return;
      if (IsBatch)
        To.send(Value(std::move(All)));
      else
        To.send(All[0]);
    }

    void answer(const Value &Id, Object Result) {
      add(Id, "result", std::move(Result));
    }
    void refuse(const Value &Id, RpcError Code, const Twine &Why) {
      add(Id, "error",
          Object{{"code", static_cast<int>(Code)},
                 {"message", asUtf8(Why.str())}});
    }

  private:
    void add(const Value &Id, StringRef Key, Object Body) {
      std::scoped_lock Guard(To.Lock);
      All.push_back(
          Object{{"jsonrpc", "2.0"}, {"id", Id}, {Key, std::move(Body)}});
    }

    Server &To;
    bool IsBatch;
    json::Array All;
  };

  struct Call {
    Value Id = nullptr;
    std::atomic<bool> Cancelled = false, IsOver = false;
    std::jthread Worker;
  };

  void send(const Value &Message) {
    std::scoped_lock Guard(Lock);
    outs() << Message << "\n";
    outs().flush();
  }

  void receive(StringRef Line) {
    Expected<Value> Parsed =
        nestsTooDeeply(Line) ? fail("it nests too deeply") : json::parse(Line);
    const json::Array *Batch = Parsed && Revision == RevisionWithBatches
                                   ? Parsed->getAsArray()
                                   : nullptr;
    bool IsBatch = Batch && !Batch->empty();
    auto Out = std::make_shared<Answers>(*this, IsBatch);
    if (!Parsed)
      return Out->refuse(nullptr, ParseError, toString(Parsed.takeError()));
    for (const Value &Each :
         IsBatch ? ArrayRef(Batch->data(), Batch->size()) : ArrayRef(*Parsed))
      handle(fieldsIn(Each), Out);
  }

  void handle(const Object &Message, const std::shared_ptr<Answers> &Out) {
    const Value *Id = Message.get("id");
    const Object &Params = objectAt(Message, "params");
    std::string Method = textAt(Message, "method");
    if (Method.empty()) {
      if (!Message.get("result") && !Message.get("error"))
        Out->refuse(Id ? *Id : nullptr, InvalidRequest, "this is no request");
    } else if (!Id) {
      const Value *Which = Params.get("requestId");
      for (Call &Each : Calls)
        if (Method == "notifications/cancelled" && Which && Each.Id == *Which)
          Each.Cancelled = true;
    } else if (Method == "initialize") {
      std::string Asked = textAt(Params, "protocolVersion");
      Revision = is_contained(ProtocolVersions, Asked)
                     ? Asked
                     : ProtocolVersions.back();
      Out->answer(*Id,
                  Object{{"protocolVersion", Revision},
                         {"capabilities", Object{{"tools", Object()}}},
                         {"serverInfo",
                          Object{{"name", "fpin"}, {"version", FPIN_VERSION}}},
                         {"instructions", mcp::instructions(Opts.Tree.Root)}});
    } else if (Method == "ping") {
      Out->answer(*Id, {});
    } else if (Method == "tools/list") {
      Out->answer(*Id, Object{{"tools", mcp::describeTools()}});
    } else if (Method != "tools/call") {
      Out->refuse(*Id, MethodNotFound, "fpin has no method " + Method);
    } else if (!mcp::isTool(textAt(Params, "name"))) {
      Out->refuse(*Id, InvalidParams,
                  "fpin has no tool '" + textAt(Params, "name") + "'");
    } else {
      Call &New = Calls.emplace_back();
      New.Id = *Id;
      New.Worker = std::jthread([this, &New, Params, Out = Out]() mutable {
        carryOut(New, Params, *Out);
        Out.reset();
        New.IsOver = true;
      });
    }
  }

  void carryOut(Call &C, const Object &Params, Answers &Out) {
    Expected<Object> Reply = replyTo(C, Params);
    bool Failed = !Reply;
    Object Page =
        Reply ? std::move(*Reply) : mcp::failure(toString(Reply.takeError()));
    if (C.Cancelled)
      return;
    Failed |= textAt(Page, "status") == "error";
    std::string Text = formatv("{0}", Value(Object(Page)));
    Out.answer(C.Id, Object{{"content", json::Array{Object{{"type", "text"},
                                                           {"text", Text}}}},
                            {"structuredContent", std::move(Page)},
                            {"isError", Failed}});
  }

  Expected<Object> replyTo(Call &C, const Object &Params) {
    const Object &Arguments = objectAt(Params, "arguments");
    if (std::string Cursor = textAt(Arguments, "cursor"); !Cursor.empty())
      return pageAt(Cursor);
    FPIN_TRY(Run, mcp::planCall(textAt(Params, "name"), Arguments, Opts));
    Run.Cancelled = &C.Cancelled;
    // The number must rise, and how many stages there will be is not known.
    unsigned Steps = 0;
    if (const Value *Token = objectAt(Params, "_meta").get("progressToken"))
      Run.OnProgress = [&, Token](StringRef Message) {
        if (!C.Cancelled)
          send(Object{{"jsonrpc", "2.0"},
                      {"method", "notifications/progress"},
                      {"params", Object{{"progressToken", *Token},
                                        {"progress", ++Steps},
                                        {"message", asUtf8(Message)}}}});
      };
    Slots.acquire();
    Expected<Object> Report = runChild(Run);
    Slots.release();
    if (!Report)
      return Report.takeError();
    return firstOf(mcp::pagesOf(*Report));
  }

  Object firstOf(std::vector<Object> Pages) {
    constexpr size_t MaxKept = 16;
    if (Pages.size() == 1)
      return std::move(Pages[0]);
    std::scoped_lock Guard(Lock);
    size_t Number = ++Paged;
    for (size_t At = 0; At + 1 < Pages.size(); ++At)
      mcp::linkToNext(Pages[At], utostr(Number) + "." + utostr(At + 1),
                      Pages.size() - At - 1);
    Kept.erase(Number - MaxKept);
    return (Kept[Number] = std::move(Pages))[0];
  }

  Expected<Object> pageAt(StringRef Cursor) {
    auto [First, Second] = Cursor.split('.');
    size_t Number = 0, Page = 0;
    std::scoped_lock Guard(Lock);
    if (First.getAsInteger(10, Number) || Second.getAsInteger(10, Page) ||
        !Kept.contains(Number) || Page >= Kept[Number].size())
      return fail("this cursor is unknown or too old; call again without it");
    return Kept[Number][Page];
  }

  static constexpr ptrdiff_t MaxRunning = 4;

  const Options &Opts;
  std::string Revision;
  std::mutex Lock;
  std::counting_semaphore<MaxRunning> Slots{MaxRunning};
  /// The replies that have several pages, by number.
  std::map<size_t, std::vector<Object>> Kept;
  size_t Paged = 0;
  std::list<Call> Calls;
};

} // namespace

Expected<ExitStatus> serveMcp(const Options &Opts) {
  Server(Opts).serve();
  return ExitClean;
}

} // namespace fpin
