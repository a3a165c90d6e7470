#include "reports/output/json.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "formats/formats.hpp"
#include "model/format_version.hpp"
#include "reports/output/json_support.hpp"
#include "reports/signature.hpp"

namespace warpfuzz {
namespace {

using Json = nlohmann::ordered_json;

constexpr uint64_t kResultsVersion = 1;

template <typename T>
void set_unless_default(Json& json, const char* key, const T& value) {
  if (value != T{}) json[key] = value;
}

Json encode(const Dim3& dim) { return Json::array({dim.x, dim.y, dim.z}); }

Json encode(const SourceFrame& frame) {
  Json json = Json::object();
  set_unless_default(json, "function", frame.function);
  set_unless_default(json, "file", frame.file);
  set_unless_default(json, "line", frame.line);
  set_unless_default(json, "ptx_line", frame.ptx_line);
  return json;
}

Json encode(const Site& site) {
  Json json;
  json["role"] = site.role;
  if (site.thread) {
    json["block"] = encode(site.thread->block);
    json["thread"] = encode(site.thread->thread);
  }
  json["stack"] = Json::array();
  for (const SourceFrame& frame : site.stack) json["stack"].push_back(encode(frame));
  return json;
}

void add_finding(Json& json, const Finding& finding) {
  json["kind"] = name_of(finding.kind);
  json["message"] = finding.message;
  set_unless_default(json, "kernel", finding.kernel);
  set_unless_default(json, "memory", finding.memory);
  set_unless_default(json, "label", finding.label);
  set_unless_default(json, "expected", finding.expected);
  set_unless_default(json, "actual", finding.actual);
  set_unless_default(json, "host_side", finding.host_side);
  set_unless_default(json, "unproven", finding.unproven);
  set_unless_default(json, "survived", finding.survived);
  if (const std::optional<BarrierGap>& gap = finding.gap) {
    json["barrier_gap"] = {{"function", gap->function},
                           {"first_line", gap->first_line},
                           {"last_line", gap->last_line},
                           {"holds_barrier", gap->holds_barrier},
                           {"in_collective", gap->in_collective}};
  }
  if (finding.launch) {
    json["launch"]["grid"] = encode(finding.launch->grid);
    json["launch"]["block"] = encode(finding.launch->block);
    json["launch"]["dynamic_shared_bytes"] = finding.launch->dynamic_shared_bytes;
  }
  set_unless_default(json, "arguments", finding.arguments);
  for (const Site& site : finding.sites) json["sites"].push_back(encode(site));
}

Json encode(const WrongCells& cells) {
  Json json;
  json["rows"] = cells.rows;
  json["cols"] = cells.cols;
  json["count"] = cells.count;
  json["runs"] = Json::array();
  for (const auto& [start, length] : cells.runs) json["runs"].push_back(Json::array({start, length}));
  return json;
}

Json encode(const Dependence& dependence) {
  Json json;
  json["matters"] = dependence.matters;
  json["detail"] = dependence.detail;
  set_unless_default(json, "limits", dependence.limits);
  return json;
}

constexpr std::array<std::string_view, 3> kLiteralKinds = {"sparse", "dense", "numbers"};
constexpr std::array<std::string_view, 3> kLiteralElements = {"float", "double", "integer"};

Json encode(const NamedInput& input) {
  Json json;
  json["name"] = input.name;
  json["kind"] = kLiteralKinds.at(static_cast<size_t>(input.data.kind));
  json["element"] = kLiteralElements.at(static_cast<size_t>(input.data.element));
  if (input.data.kind != Literal::Kind::Numbers) {
    json["rows"] = input.data.rows;
    json["cols"] = input.data.cols;
  }
  if (!input.too_large) json["text"] = write_literal_as_text(input.data);
  return json;
}

Json encode(const ReportedFinding& reported) {
  Json json;
  json["kind"] = name_of(reported.finding.kind);
  json["signature"] = reported.signature;
  set_unless_default(json, "target", reported.target);
  if (const SourceFrame* frame = blamed_frame(reported.finding)) json.update(encode(*frame));
  add_finding(json, reported.finding);
  json["occurrences"] = reported.occurrences;
  set_unless_default(json, "input", reported.input);
  for (const NamedInput& input : reported.input_data) json["input_data"].push_back(encode(input));
  set_unless_default(json, "device", reported.device);
  set_unless_default(json, "gpu", reported.gpu);
  set_unless_default(json, "on_gpu", reported.on_gpu);
  set_unless_default(json, "on_emulator", reported.on_emulator);
  if (reported.schedule) json["schedule"] = *reported.schedule;
  set_unless_default(json, "case", reported.case_path);
  set_unless_default(json, "replay", reported.replay_command);
  if (reported.wrong_cells) json["wrong_cells"] = encode(*reported.wrong_cells);
  if (reported.flaky) {
    json["flaky"]["failures"] = reported.flaky->failures;
    json["flaky"]["attempts"] = reported.flaky->attempts;
  }
  if (reported.on_schedule) json["schedule_dependence"] = encode(*reported.on_schedule);
  if (reported.on_device) json["device_dependence"] = encode(*reported.on_device);
  set_unless_default(json, "related", reported.related);
  set_unless_default(json, "same_cause", reported.same_cause);
  set_unless_default(json, "cases", reported.cases);
  return json;
}

Dim3 decode_dim(const Json& json) {
  return {count_of<uint32_t>(json.at(0)), count_of<uint32_t>(json.at(1)), count_of<uint32_t>(json.at(2))};
}

Site decode_site(const Json& json) {
  Site site = {.role = json.value("role", "")};
  if (json.contains("thread")) site.thread = {decode_dim(json.at("block")), decode_dim(json.at("thread"))};
  for (const Json& frame : json.at("stack")) {
    site.stack.push_back({frame.value("function", ""), frame.value("file", ""),
                          count_of<uint32_t>(frame.value("line", Json(0U))),
                          count_of<uint32_t>(frame.value("ptx_line", Json(0U)))});
  }
  return site;
}

Finding decode_finding(const Json& json) {
  const auto kind_name = json.at("kind").get<std::string>();
  const std::optional<FindingKind> kind = finding_kind_named(kind_name);
  if (!kind) throw Refusal(fmt::format("'{}' is no kind of finding", kind_name));
  Finding finding = {.kind = *kind,
                     .message = json.value("message", ""),
                     .kernel = json.value("kernel", ""),
                     .label = json.value("label", ""),
                     .expected = json.value("expected", ""),
                     .actual = json.value("actual", ""),
                     .host_side = json.value("host_side", false),
                     .unproven = json.value("unproven", false),
                     .memory = json.value("memory", ""),
                     .survived = json.value("survived", false),
                     .arguments = json.value("arguments", std::vector<std::string>())};
  if (json.contains("barrier_gap")) {
    const Json& gap = json.at("barrier_gap");
    finding.gap = {gap.at("function").get<std::string>(), count_of<uint32_t>(gap.at("first_line")),
                   count_of<uint32_t>(gap.at("last_line")), gap.at("holds_barrier").get<bool>(),
                   gap.at("in_collective").get<bool>()};
  }
  if (json.contains("launch")) {
    const Json& launch = json.at("launch");
    finding.launch = {decode_dim(launch.at("grid")), decode_dim(launch.at("block")),
                      count_of(launch.at("dynamic_shared_bytes"))};
  }
  for (const Json& site : json.value("sites", Json::array())) finding.sites.push_back(decode_site(site));
  return finding;
}

WrongCells decode_wrong_cells(const Json& json) {
  WrongCells cells = {count_of(json.at("rows")), count_of(json.at("cols")), count_of(json.at("count"))};
  for (const Json& run : json.at("runs")) cells.runs.emplace_back(count_of(run.at(0)), count_of(run.at(1)));
  return cells;
}

std::optional<Dependence> decode_dependence(const Json& parent, const char* key) {
  if (!parent.contains(key)) return std::nullopt;
  const Json& json = parent.at(key);
  return Dependence{json.at("matters").get<bool>(), json.value("detail", ""),
                    json.value("limits", std::vector<std::string>())};
}

template <typename Enum>
Enum decode_name(const Json& json, const std::array<std::string_view, 3>& names) {
  const auto found = std::ranges::find(names, json.get<std::string>());
  if (found == names.end()) throw Refusal("an input has an unknown kind or element");
  return static_cast<Enum>(found - names.begin());
}

NamedInput decode_input(const Json& json) {
  NamedInput input = {json.at("name").get<std::string>(),
                      {decode_name<Literal::Kind>(json.at("kind"), kLiteralKinds)},
                      !json.contains("text")};
  if (input.too_large) {
    input.data.rows = count_of<int32_t>(json.value("rows", Json(0U)));
    input.data.cols = count_of<int32_t>(json.value("cols", Json(0U)));
  } else {
    input.data = read_literal(json.at("text").get<std::string>(), "an input");
  }
  input.data.element = decode_name<Literal::Element>(json.at("element"), kLiteralElements);
  return input;
}

/// The records under `--out` keep only what this reads back.
ReportedFinding decode_reported(const Json& json) {
  ReportedFinding reported = {.finding = decode_finding(json),
                              .signature = json.at("signature").get<std::string>(),
                              .target = json.value("target", ""),
                              .occurrences = count_of(json.at("occurrences")),
                              .input = json.value("input", std::vector<std::string>()),
                              .device = json.value("device", ""),
                              .case_path = json.value("case", ""),
                              .replay_command = json.value("replay", "")};
  if (json.contains("schedule")) reported.schedule = count_of(json.at("schedule"));
  for (const Json& input : json.value("input_data", Json::array()))
    reported.input_data.push_back(decode_input(input));
  if (json.contains("wrong_cells")) reported.wrong_cells = decode_wrong_cells(json.at("wrong_cells"));
  if (json.contains("flaky")) {
    const Json& flaky = json.at("flaky");
    reported.flaky = {count_of<uint32_t>(flaky.at("failures")), count_of<uint32_t>(flaky.at("attempts"))};
  }
  reported.on_schedule = decode_dependence(json, "schedule_dependence");
  reported.on_device = decode_dependence(json, "device_dependence");
  reported.gpu = json.value("gpu", "");
  reported.on_gpu = json.value("on_gpu", "");
  reported.on_emulator = json.value("on_emulator", "");
  reported.related = json.value("related", std::vector<std::string>());
  reported.same_cause = json.value("same_cause", std::vector<std::string>());
  reported.cases = json.value("cases", std::vector<std::string>());
  return reported;
}

}  // namespace

std::string finding_to_json(const Finding& finding) {
  Json json;
  add_finding(json, finding);
  return dump_json(json);
}

Finding finding_from_json(std::string_view text) {
  try {
    return decode_finding(parse_json<Json>(text));
  } catch (const Json::exception& error) {
    throw Refusal(fmt::format("a finding is malformed: {}", error.what()));
  }
}

std::vector<KnownBug> known_bugs_from_json(std::string_view text, const std::string& file_name) {
  try {
    const Json json = parse_json<Json>(text);
    require_known_version("JSON", count_of(json.value("version", Json(kResultsVersion))), kResultsVersion);
    std::vector<KnownBug> bugs;
    for (const Json& list : {json.at("findings"), json.value("known", Json::array())}) {
      for (const Json& entry : list) {
        const std::string target = entry.value("target", "");
        bugs.push_back({target, entry.at("signature").get<std::string>(),
                        entry.contains("kind") ? decode_finding(entry) : Finding{}});
        for (const Json& twin : entry.value("same_cause", Json::array()))
          bugs.push_back({target, twin.get<std::string>()});
      }
    }
    return bugs;
  } catch (const Json::exception& error) {
    throw Refusal(fmt::format("{} is not the JSON of a run or a report: {}", file_name, error.what()));
  } catch (const Refusal& error) {
    throw Refusal(fmt::format("{}: {}", file_name, error.what()));
  }
}

std::string reported_finding_to_json(const ReportedFinding& reported) { return dump_json(encode(reported)); }

ReportedFinding reported_finding_from_json(std::string_view text) {
  try {
    return decode_reported(parse_json<Json>(text));
  } catch (const Json::exception& error) {
    throw Refusal(fmt::format("a finding is malformed: {}", error.what()));
  }
}

JsonResults results_of(std::string command, const FindingLog& log) {
  std::vector<JsonFields> known;
  for (const auto& [key, times] : log.known())
    known.push_back({{"target", key.first}, {"signature", key.second}, {"occurrences", times}});
  std::vector<JsonFields> tolerated;
  for (const auto& [name, places] : log.tolerated())
    tolerated.push_back({{"tolerance", name}, {"places", uint64_t{places.size()}}});
  return {std::move(command),
          {log.findings().begin(), log.findings().end()},
          {{"suppressed", uint64_t{log.suppressed()}}},
          {{"known", known}, {"tolerated", tolerated}}};
}

std::string results_to_json(const JsonResults& results) {
  Json json;
  json["format"] = "warpfuzz-results";
  json["version"] = kResultsVersion;
  json["command"] = results.command;
  json["findings"] = Json::array();
  for (const ReportedFinding& reported : results.findings) json["findings"].push_back(encode(reported));
  json.update(fields_to_json<Json>(results.fields));
  for (const auto& [name, entries] : results.lists) {
    json[name] = Json::array();
    for (const JsonFields& entry : entries) json[name].push_back(fields_to_json<Json>(entry));
  }
  return dump_json(json, 2) + "\n";
}

}  // namespace warpfuzz
