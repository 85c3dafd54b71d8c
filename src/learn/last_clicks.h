#pragma once

#include <map>
#include <string>

#include "catalog/reader_table.h"

// A reader's last click on a list, which gets the credit for what they do later.
namespace lede {

// For any event of those: it does nothing but for a click that was counted.
void NoteLastClick(const stored::Events& events, const stored::Event& event, Micros now,
                   ReaderTable& readers);

// Finds last clicks, even those of the group that is being put together. One thread at a time.
class LastClicks {
 public:
  explicit LastClicks(const ReaderTable& readers) : readers_(readers) {}

  void Note(const stored::Events& events, const stored::Event& event, uint64_t group);
  // The user's or the session's last by that time. It has no module if there is none.
  stored::LastClick Of(ReaderId reader, Micros time, uint64_t group);

 private:
  void Enter(uint64_t group);

  const ReaderTable& readers_;
  uint64_t group_ = 0;
  // By user id, or else session id.
  std::map<std::pair<std::string, std::string>, stored::LastClick> in_group_;
};

}  // namespace lede
