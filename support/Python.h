// Keeps interpreters that run fpin's Python side, and asks them questions.
#ifndef FPIN_SUPPORT_PYTHON_H
#define FPIN_SUPPORT_PYTHON_H

#include "support/Files.h"
#include "support/Json.h"
#include "support/Process.h"
#include <mutex>
#include <set>

namespace fpin {

/// Importing a user's modules takes seconds, so an interpreter serves many
/// requests. There is one for each thread that asks at the same time.
class Python {
public:
  /// Each interpreter is first sent \p Greeting. \p Modules are by file name.
  static llvm::Expected<std::unique_ptr<Python>>
  start(std::string Program, const FileTexts &Modules,
        llvm::json::Object Greeting);

  /// Each idle one is told to do "goodbye", so that it waits for its children.
  ~Python();

  /// An answer with an "error" is an error.
  llvm::Expected<llvm::json::Object> ask(llvm::json::Object Request);

  /// The answer to the greeting.
  const llvm::json::Object &about() const { return About; }
  /// The files and folders that the interpreters have read so far.
  std::set<std::string> inputs();
  /// Where the modules lie.
  const std::string &folder() const { return Home.path(); }

private:
  Python(std::string Program, ScratchDirectory Home,
         llvm::json::Object Greeting)
      : Program(std::move(Program)), Home(std::move(Home)),
        Greeting(std::move(Greeting)) {}
  llvm::Expected<std::unique_ptr<Coprocess>> acquire();
  llvm::Expected<llvm::json::Object> converse(Coprocess &With,
                                              llvm::json::Object Request);

  std::string Program;
  ScratchDirectory Home;
  llvm::json::Object Greeting, About;
  std::mutex Lock;
  std::set<std::string> Read;
  std::vector<std::unique_ptr<Coprocess>> Idle;
};

} // namespace fpin

#endif
