#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string>

namespace lede {

// TMPDIR, or else /var/tmp, since /tmp is often in memory.
inline std::string ScratchFolder() {
  const char* folder = secure_getenv("TMPDIR");
  return folder && *folder != 0 ? folder : "/var/tmp";
}

// Opens a file there that has no name, and so goes with its descriptor. Returns -1, with errno set,
// if it cannot.
inline int OpenScratchFile() {
  std::string path = ScratchFolder() + "/lede-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor >= 0) unlink(path.c_str());
  return descriptor;
}

}  // namespace lede
