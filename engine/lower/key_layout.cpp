#include "lower/key_layout.hpp"

#include <algorithm>
#include <random>

#include "base/hash.hpp"
#include "functions/helpers/strings.hpp"
#include "jit/interpreter.hpp"
#include "lower/lists.hpp"
#include "schema/row_copy.hpp"

namespace weir::lower {
namespace {

constexpr std::int64_t kMaxInlineBytes = 15;
constexpr unsigned kSizeShift = 56;
constexpr KeyWord kLongTextTag = KeyWord{0xFF} << kSizeShift;
constexpr unsigned kFirstNullBit = 2;

// The seeds are random because keys are untrusted input: nobody may be able to predict which keys collide.
const std::array<std::int64_t, 2>& seeds() {
  static const auto drawn = [] {
    std::random_device device;
    std::uniform_int_distribution<std::int64_t> any(std::numeric_limits<std::int64_t>::min());
    return std::array{any(device), any(device)};
  }();
  return drawn;
}

// The null bits fill the first word's flags, and then words of their own.
std::size_t null_position(std::size_t part) {
  const std::size_t bit = kFirstNullBit + part;
  return bit < KeyLayout::kFlagBits ? bit : bit - KeyLayout::kFlagBits + 64;
}

std::optional<Text> long_text_at(const KeyWord* words) {
  if (words[1] < kLongTextTag) return std::nullopt;
  return Text{std::bit_cast<const char*>(words[0]), words[1] & ~kLongTextTag};
}

// For each size up to 8, a mask of that many bytes.
constexpr std::array<std::uint64_t, 9> kMasks = [] {
  std::array<std::uint64_t, 9> masks{};
  for (std::size_t size = 1; size < masks.size(); ++size) masks[size] = masks[size - 1] << 8U | 0xFFU;
  return masks;
}();

// Builds one key in registers.
class KeyWriter {
 public:
  /// If `unusual` is set, the code jumps there for a NULL or a long text.
  KeyWriter(Emitter& code, std::size_t words, std::optional<ir::Label> unusual)
      : code_(code), unusual_(unusual), words_(words), hash_(code.constant(seeds()[0])) {}

  ir::Int variable(KeyWord start = 0) { return code_.copy<ir::Int>(code_.constant(ir::to_word(start))); }

  // A NULL is stored as zeros, and sets `null_mask` in `null_flags`.
  void write(const Scalar& value, std::size_t word, ir::Int flags, ir::Int null_flags, KeyWord null_mask) {
    const ir::Label is_null = unusual_.value_or(code_.label());
    code_.branch_if_null(value.null, is_null);
    const Words words = words_of(value, flags);
    if (value.null && !unusual_) {
      code_.cold_block(is_null, [&] {
        set_bits(null_flags, null_mask);
        for (const ir::Int each : {words.first, words.second, words.hashed})
          code_.assign(each, code_.constant(0));
      });
    }
    if (value.type == Type::Tuple) return;
    put(word, words.first);
    if (value.type.width() > sizeof(KeyWord)) put(word + 1, words.second);
    mix(unusual_ ? words.first : words.hashed, words.second);
  }

  KeyLayout::Words finish(const std::vector<ir::Int>& flags) {
    for (std::size_t i = 1; i < flags.size(); ++i) {
      put(i, flags[i]);
      mix(flags[i], code_.constant(0));
    }
    const ir::Int mixed =
        code_.binary(Op::Multiply, code_.binary(Op::Xor, hash_, flags[0]), ir::to_word(kHashMultiplier));
    const ir::Int above_flags = code_.binary(Op::And, mixed, -(std::int64_t{1} << KeyLayout::kFlagBits));
    put(0, code_.binary(Op::Or, above_flags, code_.binary(Op::Or, flags[0], KeyLayout::kTagBit)));
    return words_;
  }

 private:
  struct Words {
    ir::Int first;
    ir::Int second;
    /// `first`, or the hash of the text that it points to.
    ir::Int hashed;
  };

  Words variables(ir::Int first, ir::Int second) {
    return {code_.copy<ir::Int>(first), code_.copy<ir::Int>(second), code_.copy<ir::Int>(first)};
  }

  void set_bits(ir::Int flags, KeyWord bits) {
    code_.assign(flags, code_.binary(Op::Or, flags, ir::to_word(bits)));
  }

  Words words_of(const Scalar& value, ir::Int flags) {
    const ir::Int zero = code_.constant(0);
    if (value.type == Type::Tuple) return variables(zero, zero);
    if (value.type.is_bytes())
      return pack_text(value.type == Type::List ? emit_canonical_list(code_, value) : value, flags);
    return variables(value.type == Type::Double ? canonical(value.real) : value.word,
                     value.type.is_wide_decimal() ? value.high : zero);
  }

  void put(std::size_t word, ir::Int value) { words_[word] = value; }

  void mix(ir::Int a, ir::Int b) {
    const ir::Int seeded = code_.binary(Op::Xor, a, hash_);
    hash_ = code_.binary(Op::MultiplyFold, seeded, code_.binary(Op::Xor, b, seeds()[1]));
  }

  // Returns the double's bits, with -0 turned into 0 and all NaNs into one NaN.
  ir::Int canonical(ir::Float value) {
    const auto bits = code_.copy<ir::Int>(code_.binary(Op::FloatAdd, value, code_.float_constant(0)));
    const ir::Int nan = code_.constant(ir::to_word(std::numeric_limits<double>::quiet_NaN()));
    return code_.select(code_.compare(value, Condition::NotEqual, value), Condition::Equal, code_.constant(0),
                        bits, nan);
  }

  ir::Int in_bits(ir::Int bytes) { return code_.binary(Op::ShiftLeft, bytes, 3); }

  // Loads the text's bytes at offset `at`, and shifts them to that offset within a word.
  ir::Int piece(const Scalar& text, ir::Int at, ir::Width width) {
    const ir::Int bytes = code_.load({code_.binary(Op::Add, text.word, at)}, width);
    return code_.binary(Op::ShiftLeft, bytes, in_bits(at));
  }

  // Up to 8 bytes take one masked load, so symbols of mixed lengths cost no mispredicted branch. Otherwise
  // overlapping loads cover each length, and read nothing past the end.
  Words pack_text(const Scalar& text, ir::Int flags) {
    constexpr std::int64_t kPage = 4096;
    if (const auto size = code_.constant_in(text.size); size && size <= 8 && code_.constant_in(text.word)) {
      std::int64_t bytes = 0;
      std::copy_n(ir::from_word<const char*>(*code_.constant_in(text.word)), *size,
                  reinterpret_cast<char*>(&bytes));
      return variables(code_.constant(bytes), code_.constant(*size << kSizeShift));
    }
    const ir::Label other = code_.label();
    const ir::Label done = code_.label();
    code_.branch_unless(code_.binary(Op::Add, text.size, -1), Condition::Below, code_.constant(8), other);
    code_.branch_if(code_.binary(Op::And, text.word, kPage - 1), Condition::Greater,
                    code_.constant(kPage - 8), other);
    const ir::Int bytes = code_.load({text.word}, ir::Width::Overread);
    const ir::Int mask =
        code_.binary(Op::Add, code_.binary(Op::ShiftLeft, text.size, 3), code_.pointer(kMasks.data()));
    const ir::Int first = code_.binary(Op::And, bytes, code_.load({mask}));
    const Words words = variables(first, code_.binary(Op::ShiftLeft, text.size, kSizeShift));
    code_.cold_block(other, [&] {
      const ir::Label under_four = code_.label();
      const ir::Label eight_or_more = code_.label();
      const ir::Label packed = code_.label();
      code_.assign(words.second, code_.binary(Op::ShiftLeft, text.size, kSizeShift));
      code_.branch_unless(text.size, Condition::Below, code_.constant(8), eight_or_more);
      code_.branch_if(text.size, Condition::Below, code_.constant(4), under_four);
      const ir::Int last_four = piece(text, code_.binary(Op::Subtract, text.size, 4), ir::Width::U32);
      code_.assign(words.first, code_.binary(Op::Or, code_.load({text.word}, ir::Width::U32), last_four));
      code_.jump(packed);
      code_.bind(under_four);
      code_.assign(words.first, code_.constant(0));
      pack_few_bytes(text, words, packed);
      code_.jump(packed);
      code_.bind(eight_or_more);
      pack_many_bytes(text, words, flags, done);
      code_.bind(packed);
      code_.assign(words.hashed, words.first);
    });
    code_.bind(done);
    return words;
  }

  void pack_few_bytes(const Scalar& text, const Words& words, ir::Label done) {
    code_.branch_unless(text.size, done);
    const ir::Int middle = piece(text, code_.binary(Op::ShiftRight, text.size, 1), ir::Width::U8);
    const ir::Int last = piece(text, code_.binary(Op::Subtract, text.size, 1), ir::Width::U8);
    const ir::Int first = code_.load({text.word}, ir::Width::U8);
    code_.assign(words.first, code_.binary(Op::Or, first, code_.binary(Op::Or, middle, last)));
  }

  void pack_many_bytes(const Scalar& text, const Words& words, ir::Int flags, ir::Label done) {
    const ir::Label fits = code_.label();
    code_.branch_if(text.size, Condition::LessEqual, code_.constant(kMaxInlineBytes), fits);
    if (unusual_) code_.jump(*unusual_);
    set_bits(flags, KeyLayout::kHasLongText);
    code_.assign(words.hashed,
                 code_.call<helpers::hash_long_text>(text.word, text.size, code_.constant(seeds()[1])));
    code_.assign(words.first, text.word);
    code_.assign(words.second, code_.binary(Op::Or, text.size, ir::to_word(kLongTextTag)));
    code_.jump(done);

    code_.bind(fits);
    const ir::Int last_eight = code_.load({code_.binary(Op::Add, text.word, text.size), -8});
    const ir::Int unused = in_bits(code_.binary(Op::Subtract, code_.constant(kMaxInlineBytes), text.size));
    const ir::Int rest = code_.binary(Op::ShiftRight, code_.binary(Op::ShiftRight, last_eight, 8), unused);
    code_.assign(words.first, code_.load({text.word}));
    code_.assign(words.second, code_.binary(Op::Or, words.second, rest));
  }

  Emitter& code_;

  std::optional<ir::Label> unusual_;
  KeyLayout::Words words_;
  ir::Int hash_;
};

}  // namespace

KeyLayout::KeyLayout(const std::vector<plan::Expr>& columns) {
  for (const plan::Expr& column : columns)
    schema_.push_back({std::string(column->where.text()), column->type});
  words_ = flag_words_ = columns.empty() ? 1 : null_position(count_parts(schema_) - 1) / 64 + 1;
  for (const Field& column : schema_) add_parts(column.type);
}

void KeyLayout::add_parts(const Type& type) {
  const std::size_t position = null_position(parts_.size());
  parts_.push_back({words_, position / 64, KeyWord{1} << (position % 64)});
  if (type.is_bytes()) strings_.push_back(words_);
  words_ += aligned_to(sizeof(KeyWord), type.width()) / sizeof(KeyWord);
  for (std::size_t i = 0; type == Type::Tuple && i < type.members().size(); ++i)
    add_parts(type.members()[i].type);
}

KeyLayout::Words KeyLayout::emit_encoding(Emitter& code, const std::vector<Scalar>& values,
                                          std::optional<ir::Label> unusual) const {
  KeyWriter writer(code, words_, unusual);
  std::vector<ir::Int> flags;
  for (std::size_t i = 0; i < flag_words_; ++i) flags.push_back(writer.variable(i == 0 ? kIsKey : 0));
  auto next = parts_.begin();
  const std::function<void(const Scalar&)> write = [&](const Scalar& value) {
    const Part& part = *next++;
    writer.write(value, part.word, flags[0], flags[part.null_word], part.null_mask);
    std::ranges::for_each(value.members, write);
  };
  std::ranges::for_each(values, write);
  return writer.finish(flags);
}

void KeyLayout::emit_match_test(Emitter& code, const std::vector<Scalar>& values, ir::Label no_match) {
  for (const Scalar& value : values) {
    code.branch_if_null(value.null, no_match);
    if (value.type == Type::Double) code.branch_if(value.real, Condition::NotEqual, value.real, no_match);
  }
}

void KeyLayout::emit_store(Emitter& code, const Words& words, Address key) {
  for (std::size_t i = 0; i < words.size(); ++i) code.store(key + i * sizeof(KeyWord), words[i]);
}

void KeyLayout::emit_encoding(Expressions& values, const std::vector<plan::Expr>& columns, Use use,
                              Address key) const {
  Emitter& code = values.code();
  std::vector<Scalar> scalars;
  for (const plan::Expr& column : columns) scalars.push_back(values.value_of(column));
  if (use == Use::Join) emit_match_test(code, scalars, code.skip());
  emit_store(code, emit_encoding(code, scalars), key);
}

Scalar KeyLayout::emit_column(Emitter& code, std::size_t index, Address key) const {
  std::size_t part = count_parts(schema_, index);
  return emit_part(code, schema_[index].type, part, key);
}

Scalar KeyLayout::emit_part(Emitter& code, const Type& type, std::size_t& index, Address key) const {
  const Part& part = parts_[index++];
  const Address words = key + part.word * 8;
  Scalar value{type};
  if (type == Type::Tuple) {
    for (const Field& member : type.members())
      value.members.push_back(emit_part(code, member.type, index, key));
  } else {
    value = type.width() < sizeof(KeyWord) ? Scalar{type, code.load(words)} : code.load_value(type, words);
  }
  value.null =
      NullFlag{code.binary(Op::And, code.load(key + part.null_word * 8), ir::to_word(part.null_mask))};
  if (!type.is_bytes()) return value;

  const ir::Int second = value.size;
  const auto short_or_long = [&](ir::Int if_short, ir::Int if_long) {
    return code.select(second, Condition::GreaterEqual, code.constant(0), if_short, if_long);
  };
  const ir::Int short_size = code.binary(Op::ShiftRight, second, kSizeShift);
  value.size = short_or_long(short_size, code.binary(Op::And, second, ir::to_word(~kLongTextTag)));
  value.word = short_or_long(code.pointer_to(words), value.word);
  return value;
}

bool KeyLayout::equal_by_text(const KeyWord* a, const KeyWord* b) const {
  auto string = strings_.begin();
  for (std::size_t i = 0; i < words_; ++i) {
    const bool is_string = string != strings_.end() && *string == i;
    if (is_string) ++string;
    if (a[i] == b[i]) continue;
    if (!is_string || a[i + 1] != b[i + 1]) return false;
    const auto text = long_text_at(a + i);
    if (!text || text->view() != long_text_at(b + i)->view()) return false;
  }
  return true;
}

void KeyLayout::keep_text(KeyWord* key, Pool& pool) const {
  for (const std::size_t word : strings_) {
    if (const auto text = long_text_at(key + word))
      key[word] = std::bit_cast<KeyWord>(kept_text(*text, pool).data);
  }
}

void KeyLayout::release_text(const KeyWord* key, Pool& pool) const {
  for (const std::size_t word : strings_) {
    if (const auto text = long_text_at(key + word)) weir::release_text(*text, pool);
  }
}

KeyCodec::KeyCodec(const KeyLayout& layout, KernelContext& context)
    : context_(context),
      row_layout_(layout.schema()),
      row_(row_layout_.size()),
      key_(layout.words()),
      interpreter_(ir::make_interpreter()) {
  Emitter decoding;
  Emitter encoding;
  RowWriter writer(decoding, row_layout_, decoding.fixed(row_.data()));
  std::vector<Scalar> values;
  for (const Column& column : row_layout_.columns()) {
    writer.write(layout.emit_column(decoding, values.size(), {decoding.row(0)}));
    values.push_back(encoding.load_column(encoding.fixed(row_.data()), column, Nullability::MaybeNull));
  }
  KeyLayout::emit_store(encoding, layout.emit_encoding(encoding, values), encoding.fixed(key_.data()));
  decoder_ = decoding.finish(*interpreter_);
  encoder_ = encoding.finish(*interpreter_);
}

const std::byte* KeyCodec::decode(const KeyWord* key) {
  const auto* bytes = reinterpret_cast<const std::byte*>(key);
  decoder_.run(context_, &bytes);
  return row_.data();
}

const KeyWord* KeyCodec::encode(const std::vector<Value>& values) {
  row_layout_.write(row_.data(), values);
  encoder_.run(context_);
  return key_.data();
}

}  // namespace weir::lower
