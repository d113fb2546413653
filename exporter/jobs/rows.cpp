#include "exporter/jobs/rows.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "collector/model/labels.h"
#include "exporter/jobs/times.h"
#include "exporter/jobs/work.h"

namespace wavemeter::jobs {
namespace {

using Json = nlohmann::ordered_json;
using Label = Field::Label;

template <typename T>
Field measured(std::string_view name, const std::optional<T>& value) {
  return value ? Field{name, *value} : Field{name};
}

Json json_of(std::monostate /*missing*/) { return nullptr; }
Json json_of(const Label& label) { return label.text; }
Json json_of(const Field::Events& events) {
  Json object = Json::object();
  for (const auto& [name, count] : events) object[name] = count;
  return object;
}
Json json_of(const Field::Figures& figures) {
  Json object = Json::object();
  for (const auto& [name, value] : figures) object[std::string(name)] = value;
  return object;
}
Json json_of(const auto& value) { return value; }

Json json_of_field(const Field& field) {
  return std::visit([](const auto& value) { return json_of(value); }, field.value);
}

std::string dump(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

// A spreadsheet would run a name that begins like a formula, quoted or not. The apostrophe makes it text.
std::string csv_text(std::string_view text) {
  const bool like_a_formula = text.find_first_of("=+-@\t\r\n") == 0 || trim(text).find_first_of("=+-@") == 0;
  std::string cell = (like_a_formula ? "'" : "") + valid_utf8(text);
  if (cell.find_first_of("\",;\t\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

Row row_of(const std::string& node, const JobRecord& record) {
  const WorkloadLabels& labels = record.labels;
  const auto joules = [&](Microjoules Energy::* share) {
    return record.energy ? std::optional(to_joules((*record.energy).*share)) : std::nullopt;
  };
  return {{"node", node},
          {"kind", std::string(name_of(labels.kind))},
          {"namespace", Label{labels.pod_namespace}},
          {"pod", Label{labels.pod}},
          {"pod_uid", Label{labels.pod_uid}},
          {"container", Label{labels.container}},
          {"job_id", Label{labels.job_id}},
          {"name", Label{labels.name}},
          {"job_user", Label{record.owner.user}},
          {"job_account", Label{record.owner.account}},
          {"job_partition", Label{record.owner.partition}},
          {"gpu", record.gpu},
          {"partition", Label{record.partition ? std::to_string(*record.partition) : ""}},
          {"gpu_fraction", record.gpu_fraction},
          {"start", format_time(record.start)},
          {"end", format_time(record.end)},
          {"active_seconds", to_seconds(record.active)},
          {"estimated_seconds", to_seconds(record.estimated)},
          {"waiting_seconds", to_seconds(record.waiting)},
          {"allocated_seconds", to_seconds(record.allocated)},
          measured("active_joules", joules(&Energy::active)),
          measured("idle_joules", joules(&Energy::idle)),
          measured("peak_vram_bytes", record.peak_vram_bytes),
          measured("peak_gtt_bytes", record.peak_gtt_bytes),
          {"includes_cpu", record.energy && record.energy->includes_cpu},
          {"events", record.events},
          {"uncertain", record.uncertain},
          {"figures", figures::shown_values(work_of(record))}};
}

Row row_of(const std::string& node, std::string_view label, const std::string& name, const store::RecordSum& sum) {
  return {{"node", node},
          {label, name},
          {"records", sum.records},
          {"active_seconds", sum.active_seconds},
          {"estimated_seconds", sum.estimated_seconds},
          {"allocated_seconds", sum.allocated_seconds},
          {"active_gpu_seconds", sum.active_gpu_seconds},
          {"allocated_gpu_seconds", sum.allocated_gpu_seconds},
          measured("active_joules", sum.active_joules),
          measured("idle_joules", sum.idle_joules),
          {"includes_cpu", sum.includes_cpu}};
}

std::string json_line(const Row& row) {
  Json object = Json::object();
  for (const Field& field : row) {
    const Label* const label = std::get_if<Label>(&field.value);
    if (label == nullptr || !label->text.empty()) object[std::string(field.name)] = json_of_field(field);
  }
  return dump(object) + '\n';
}

std::string csv_heading(const Row& row) {
  std::string line;
  for (const Field& field : row) line.append(field.name) += ',';
  line.back() = '\n';
  return line;
}

std::string csv_line(const Row& row) {
  std::string line;
  for (const Field& field : row) {
    const Json value = json_of_field(field);
    if (value.is_number()) {
      line += dump(value);
    } else if (!value.is_null()) {
      line += csv_text(value.is_string() ? value.get<std::string>() : dump(value));
    }
    line += ',';
  }
  line.back() = '\n';
  return line;
}

}  // namespace wavemeter::jobs
