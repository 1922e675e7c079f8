#include "files/input_file.hpp"

#include <gmock/gmock.h>

#include <corr/error.hpp>

#include "formats/array/array_file.hpp"
#include "formats/table/byte_stream.hpp"
#include "source/subset.hpp"
#include "support/scratch_folder.hpp"

namespace corr {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class AnInput : public ::testing::Test {
 protected:
  /// The file system's clock is coarse, so a write right after the last one could get the same time.
  InputFile open_old_file() {
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::seconds(1));
    return InputFile(path);
  }

  testing::ScratchFolder folder;
  std::string path = folder.write("a", "01234567");
};

TEST_F(AnInput, SaysSoWhenItShrinks) {
  const InputFile file(path);
  fs::resize_file(path, 4);
  EXPECT_THAT([&] { return file.head(8); }, ThrowsMessage<InputError>(HasSubstr("byte 4: the file shrank")));
}

TEST_F(AnInput, ThatIsRewrittenInPlaceHasChangedAlsoThroughASubset) {
  const ArrayFile array(open_old_file(), {ElementType::f32, 1, 2});
  const Subset subset(array, {}, std::vector<Index>{1});
  subset.check_unchanged();
  std::fstream(path) << "x";
  EXPECT_THAT([&] { subset.check_unchanged(); }, ThrowsMessage<InputError>(HasSubstr(path + ": the file changed")));
}

TEST_F(AnInput, ThatGrowsHasChangedWhateverItsTime) {
  const InputFile file = open_old_file();
  const auto time = fs::last_write_time(path);
  fs::resize_file(path, 9);
  fs::last_write_time(path, time);
  EXPECT_THROW(file.check_unchanged(), InputError);
}

TEST_F(AnInput, ThatIsTextAndGrowsWhileItIsReadHasChanged) {
  const auto stream = table::open_file(path);
  EXPECT_EQ(stream->peek(2), "01");
  std::ofstream(path, std::ios::app) << "89";
  EXPECT_THAT([&] { return stream->peek(100); }, ThrowsMessage<InputError>(HasSubstr("the file changed")));
}

TEST_F(AnInput, ThatIsReplacedUnderItsNameStillReadsWhole) {
  const InputFile file = open_old_file();
  fs::permissions(path, fs::perms{0400});
  fs::rename(folder.write("b", "new"), path);
  EXPECT_NO_THROW(file.check_unchanged());
  EXPECT_EQ(file.head(8), "01234567");
}

}  // namespace
}  // namespace corr
