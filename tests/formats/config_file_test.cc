#include "formats/config_file.h"

#include "tests/formats/files.h"

namespace lede {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

std::string ErrorOf(const std::string& path) {
  return std::string(ReadConfigFile(path).status().message());
}

TEST(ConfigFile, ReadsAFileSavedOnWindows) {
  const TempFile file("\xEF\xBB\xBF# Café\r\nfactor_count: 8\r\nmodules { name: \"top\" }\r\n");
  const v1::Config config = ReadConfigFile(file.path()).value();
  EXPECT_EQ(config.factor_count(), 8);
  EXPECT_EQ(config.modules(0).name(), "top");
}

TEST(ConfigFile, PointsAtAnUnknownField) {
  const TempFile file("modules {\n  nmae: \"top\"\n}\n");
  EXPECT_THAT(ErrorOf(file.path()), AllOf(StartsWith(file.path() + ":2:7: "), HasSubstr("nmae")));
}

TEST(ConfigFile, NamesTheFieldOfABadValue) {
  const TempFile file("\nfactor_count: many\n");
  EXPECT_THAT(ErrorOf(file.path()), AllOf(HasSubstr(":2:15: "), HasSubstr("factor_count")));
}

TEST(ConfigFile, NamesAFileThatCannotBeRead) {
  EXPECT_THAT(ErrorOf("/missing.txtpb"), AllOf(StartsWith("/missing.txtpb"), HasSubstr("No such")));
  EXPECT_THAT(ErrorOf(testing::TempDir()), HasSubstr("Is a directory"));
}

}  // namespace
}  // namespace lede
