- id: fpin-check
  name: fpin check
  description: Fails on a floating-point fusion that is left to the compiler.
  entry: fpin check --hook
  language: python
  files: \.(cu|cuh|h|hh|hpp|hxx|inl|inc|ipp|py)$
  # One run sees every build of a header, and has threads of its own.
  require_serial: true
  # It is silent unless there is something to say, such as a missing compiler.
  verbose: true

# It would freeze whatever fusion a new line happens to get, so it runs only when asked.
- id: fpin-fix
  name: fpin fix
  description: Writes the compiler's fusions into the source, with every bit kept.
  entry: fpin fix --hook
  language: python
  files: \.(cu|cuh|h|hh|hpp|hxx|inl|inc|ipp|py)$
  require_serial: true
  verbose: true
  stages: [manual]
