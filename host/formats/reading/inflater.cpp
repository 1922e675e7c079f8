#include "formats/reading/inflater.hpp"

#include <zlib.h>

#include <new>

#ifdef CORR_ISAL_FILE
#include <isa-l/igzip_lib.h>

#include "formats/reading/lazy_library.hpp"
#endif

namespace corr {
namespace {

class ZlibInflater : public Inflater {
 public:
  explicit ZlibInflater(Wrapper wrapper) {
    constexpr int gzip_wrapper = 16;
    if (inflateInit2(&zlib_, MAX_WBITS + (wrapper == Wrapper::gzip ? gzip_wrapper : 0)) != Z_OK) throw std::bad_alloc();
  }
  ZlibInflater(const ZlibInflater&) = delete;
  ZlibInflater& operator=(const ZlibInflater&) = delete;
  ~ZlibInflater() override { inflateEnd(&zlib_); }

  Step inflate(std::string_view input, std::span<char> room) override {
    zlib_.next_in = reinterpret_cast<const Bytef*>(input.data());
    zlib_.avail_in = input.size();
    zlib_.next_out = reinterpret_cast<Bytef*>(room.data());
    zlib_.avail_out = room.size();
    const int status = ::inflate(&zlib_, Z_NO_FLUSH);
    const bool goes_on = status == Z_OK || status == Z_BUF_ERROR;
    return {input.size() - zlib_.avail_in, room.size() - zlib_.avail_out,
            status == Z_STREAM_END ? State::finished
            : goes_on              ? State::unfinished
                                   : State::damaged};
  }
  void reset() override { inflateReset(&zlib_); }

 private:
  z_stream zlib_{};
};

#ifdef CORR_ISAL_FILE
struct Isal {
  void* handle = load_lazily("isal", CORR_ISAL_FILE);
  decltype(&isal_inflate_init) start = find<decltype(start)>("isal_inflate_init");
  decltype(&isal_inflate) inflate = find<decltype(inflate)>("isal_inflate");

  template <class Pointer>
  Pointer find(const char* name) const {
    return reinterpret_cast<Pointer>(handle != nullptr ? dlsym(handle, name) : nullptr);
  }
};

class IsalInflater : public Inflater {
 public:
  IsalInflater(const Isal& isal, Wrapper wrapper) : isal_(isal), wrapper_(wrapper) { reset(); }

  Step inflate(std::string_view input, std::span<char> room) override {
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(input.data()));
    state_.avail_in = input.size();
    state_.next_out = reinterpret_cast<std::uint8_t*>(room.data());
    state_.avail_out = room.size();
    const int status = isal_.inflate(&state_);
    return {input.size() - state_.avail_in, room.size() - state_.avail_out,
            status != ISAL_DECOMP_OK                  ? State::damaged
            : state_.block_state == ISAL_BLOCK_FINISH ? State::finished
                                                      : State::unfinished};
  }
  void reset() final {
    isal_.start(&state_);
    state_.crc_flag = wrapper_ == Wrapper::gzip ? ISAL_GZIP : ISAL_ZLIB;
  }

 private:
  const Isal& isal_;
  Wrapper wrapper_;
  ::inflate_state state_{};
};
#endif

}  // namespace

std::unique_ptr<Inflater> Inflater::make(Wrapper wrapper) {
#ifdef CORR_ISAL_FILE
  static const Isal isal;
  if (isal.inflate != nullptr) return std::make_unique<IsalInflater>(isal, wrapper);
#endif
  return std::make_unique<ZlibInflater>(wrapper);
}

}  // namespace corr
