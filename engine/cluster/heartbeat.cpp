#include "cluster/heartbeat.hpp"

#include "cluster/messages.hpp"
#include "weir/error.hpp"

namespace weir::cluster {
namespace {

void write(BinaryWriter& out, const PartitionReport& report) {
  for (const std::uint64_t number : {report.project, report.partition, report.epoch, report.lag,
                                     report.lag_nanos, std::uint64_t{report.has_failed}})
    out.number(number);
  out.text(report.fault);
  for (const std::uint64_t number : {static_cast<std::uint64_t>(report.clock), report.rejected, report.failed,
                                     report.late, report.state_bytes, report.rows.size()})
    out.number(number);
  for (const std::uint64_t rows : report.rows) out.number(rows);
}

PartitionReport read_report(BinaryReader& in) {
  PartitionReport report{in.number(),
                         in.number(),
                         in.number(),
                         in.number(),
                         in.number(),
                         in.number() != 0,
                         std::string(in.text()),
                         static_cast<Nanos>(in.number()),
                         in.number(),
                         in.number(),
                         in.number(),
                         in.number()};
  for (std::size_t left = in.count(); left > 0; --left) report.rows.push_back(in.number());
  return report;
}

}  // namespace

std::string Heartbeat::encoded() const {
  std::string bytes;
  BinaryWriter out(bytes);
  for (const std::uint64_t number : {kFormat, id}) out.number(number);
  out.text(name);
  for (const std::uint64_t number :
       {config, static_cast<std::uint64_t>(phase), std::uint64_t{is_regular}, reports.size()})
    out.number(number);
  for (const PartitionReport& report : reports) write(out, report);
  return bytes;
}

std::optional<Heartbeat> Heartbeat::decode(std::string_view bytes) {
  try {
    BinaryReader in(bytes);
    if (in.number() != kFormat) return std::nullopt;
    Heartbeat beat{in.number(), std::string(in.text()), in.number(), static_cast<Phase>(in.number()),
                   in.number() != 0};
    for (std::size_t left = in.count(); left > 0; --left) beat.reports.push_back(read_report(in));
    return beat;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace weir::cluster
