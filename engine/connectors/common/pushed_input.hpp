// Decodes bytes that arrive by themselves: from a socket, or as messages.
#pragma once

#include <array>

#include "connectors/common/format_choice.hpp"

namespace weir {

/// Feeds a decoder with pieces of one input, and never blocks.
class PushedInput {
 public:
  explicit PushedInput(std::unique_ptr<Decoder> decoder) : decoder_(std::move(decoder)) {}
  PushedInput(const PushedInput&) = delete;
  PushedInput& operator=(const PushedInput&) = delete;

  Decoder& decoder() const { return *decoder_; }

  void start(const std::string& name);
  /// `suffix` follows `bytes`. Both must stay valid until `decode` has returned false.
  void offer(std::string_view bytes, std::string_view suffix = {}) { bytes_.pieces = {bytes, suffix}; }
  void end() { bytes_.has_ended = true; }
  /// Returns true if the batch is full, and false once the bytes so far hold no more rows.
  bool decode(RowBatch& rows);

 private:
  struct Bytes final : ByteReader {
    std::optional<std::size_t> read(std::span<char> buffer) override;
    Progress progress() const override { return {}; }
    std::size_t unread() const { return pieces[0].size() + pieces[1].size(); }

    std::array<std::string_view, 2> pieces;
    bool has_ended = false;
  };

  Bytes bytes_;
  std::unique_ptr<Decoder> decoder_;
  bool has_more_ = true;
};

/// Reads each message as a whole input. One that cannot be read becomes a rejected row.
class MessageDecoder {
 public:
  /// `feed` is the name that rejected rows show, with the message's number.
  MessageDecoder(const Format& format, const ConnectorRequest& request, std::string feed);

  /// The message must stay valid until `decode` has returned false.
  void start(std::string_view message, std::uint64_t number);
  /// Returns true if the batch is full, and false once the message has no more rows.
  bool decode(RowBatch& rows);

 private:
  std::string feed_;
  InputLogFilter log_;
  PushedInput whole_;
  /// For JSON Lines: an input that is reused for the common kind of message, which is one line.
  std::optional<PushedInput> lines_;
  bool is_lines_started_ = false;
  /// Null between messages.
  PushedInput* current_ = nullptr;
  std::string_view message_;
  std::uint64_t number_ = 0;
};

}  // namespace weir
