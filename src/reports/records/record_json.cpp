#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "reports/output/json_support.hpp"
#include "reports/output/mutants.hpp"
#include "reports/records/records.hpp"

namespace warpfuzz {
namespace {

using Json = nlohmann::json;
using Texts = std::vector<std::string>;

std::string dump(const Json& json) { return dump_json(json) + "\n"; }

Json start_record(const char* format, const RecordOrigin& origin) {
  Json json;
  json["format"] = format;
  json["version"] = kRecordVersion;
  json["run"] = origin.run;
  json["command"] = origin.command;
  json["host"] = origin.host;
  json["versions"] = origin.versions;
  return json;
}

Json encode(const NamedCounts& counts) {
  Json json = Json::object();
  for (const auto& [name, count] : counts) json[name] = count;
  return json;
}

Json encode(const LineCoverage& coverage) {
  Json json = Json::object();
  for (const auto& [file, lines] : coverage.files()) {
    Json& entry = json[file];
    entry["reached"] = entry["unreached"] = Json::array();
    for (const auto& [line, reached] : lines) entry[reached ? "reached" : "unreached"].push_back(line);
  }
  return json;
}

Json encode(const LineCoverage::Kernels& kernels) {
  Json json = Json::array();
  for (const auto& [kernel, launched] : kernels)
    json.push_back(
        {{"name", kernel.name}, {"file", kernel.file}, {"line", kernel.line}, {"launched", launched}});
  return json;
}

void add_coverage(const LineCoverage& coverage, Json& json) {
  json["lines"] = encode(coverage);
  json["kernels"] = encode(coverage.kernels());
}

Json encode(const TargetRecord& target) {
  Json json;
  json["target"] = target.target;
  json["counts"] = encode(target.counts);
  json["seconds"] = target.seconds;
  json["error"] = target.error;
  json["occurrences"] = encode(target.occurrences);
  add_coverage(target.lines, json);
  json["timeline"] = Json::array();
  for (const CoveragePoint& point : target.timeline)
    json["timeline"].push_back(Json::array({point.seconds, point.cases, point.lines, point.edges}));
  json["extra"] = fields_to_json<Json>(target.extra);
  json["sampled_cases"] = target.draws.cases();
  json["draws"] = Json::object();
  for (const auto& [label, classes] : target.draws.labels()) json["draws"][label] = encode(classes);
  return json;
}

double seconds_of(const Json& json) {
  constexpr double kLatest = 1e11;
  const auto seconds = json.get<double>();
  if (seconds < 0 || seconds > kLatest) throw Refusal("a time is out of range");
  return seconds;
}

NamedCounts decode_counts(const Json& json) {
  NamedCounts counts;
  for (const auto& member : json.items()) counts[member.key()] = count_of(member.value());
  return counts;
}

JsonValue decode_value(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_unsigned()) return json.get<uint64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  return json.get<Texts>();
}

JsonFields decode_fields(const Json& json) {
  JsonFields fields;
  for (const auto& member : json.items()) fields.emplace_back(member.key(), decode_value(member.value()));
  return fields;
}

LineCoverage decode_coverage(const Json& json) {
  LineCoverage coverage;
  for (const Json& kernel : json.value("kernels", Json::array())) {
    coverage.add({kernel.at("file").get<std::string>(), kernel.at("name").get<std::string>(),
                  count_of<uint32_t>(kernel.at("line"))},
                 kernel.at("launched").get<bool>());
  }
  for (const auto& file : json.at("lines").items()) {
    for (const bool reached : {true, false}) {
      for (const Json& line : file.value().at(reached ? "reached" : "unreached"))
        coverage.add(file.key(), count_of<uint32_t>(line), reached);
    }
  }
  return coverage;
}

TargetRecord decode_target(const Json& json) {
  TargetRecord target = {.target = json.at("target").get<std::string>(),
                         .counts = decode_counts(json.at("counts")),
                         .seconds = seconds_of(json.at("seconds")),
                         .error = json.at("error").get<std::string>(),
                         .occurrences = decode_counts(json.at("occurrences")),
                         .lines = decode_coverage(json),
                         .extra = decode_fields(json.at("extra"))};
  for (const Json& point : json.at("timeline")) {
    target.timeline.push_back(
        {seconds_of(point.at(0)), count_of(point.at(1)), count_of(point.at(2)), count_of(point.at(3))});
  }
  target.draws.add_cases(count_of(json.at("sampled_cases")));
  for (const auto& label : json.at("draws").items()) {
    for (const auto& [value_class, times] : decode_counts(label.value()))
      target.draws.add(label.key(), value_class, times);
  }
  return target;
}

MutantResult decode_result(const Json& json) {
  const auto text = [&](const char* key) { return json.at(key).get<std::string>(); };
  const auto* status = std::ranges::find(kMutantStatusNames, text("status"));
  if (status == kMutantStatusNames.end()) throw Refusal("a mutant's status is unknown");
  return {{0, text("file"), count_of<uint32_t>(json.at("line")), count_of<uint32_t>(json.at("column")),
           text("mutator"), text("description")},
          static_cast<MutantStatus>(status - kMutantStatusNames.begin()),
          text("target"),
          text("reason"),
          count_of(json.at("cases"))};
}

void read_record(std::string_view text, const char* format, RecordOrigin& origin,
                 const std::function<void(const Json&)>& read_rest) {
  try {
    const Json json = parse_json<Json>(text);
    if (json.at("format") != format) throw Refusal(fmt::format("its format is not {}", format));
    require_known_version("record", count_of(json.at("version")), kRecordVersion);
    origin = {json.at("run").get<std::string>(), json.at("command").get<std::string>(),
              json.at("host").get<std::string>(), json.at("versions").get<NamedTexts>()};
    read_rest(json);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw Refusal(std::string(what.substr(what.find("] ") + 2, 200)));
  }
}

}  // namespace

std::string record_to_json(const RunRecord& record) {
  Json json = start_record("warpfuzz-run", record.origin);
  json["pid"] = record.pid;
  json["seed"] = record.seed;
  json["started"] = record.started;
  json["updated"] = record.updated;
  json["finished"] = record.finished;
  json["interrupted"] = record.interrupted;
  json["suppressed"] = record.suppressed;
  json["tolerated"] = encode(record.tolerated);
  json["errors"] = record.problems;
  json["targets"] = Json::array();
  for (const TargetRecord& target : record.targets) json["targets"].push_back(encode(target));
  add_coverage(record.unlaunched, json["unlaunched"]);
  json["sources"] = record.sources;
  json["extra"] = fields_to_json<Json>(record.extra);
  for (const MutantResult& result : record.mutants)
    json["mutants"].push_back(fields_to_json<Json>(mutant_fields(result)));
  return dump(json);
}

std::string record_to_json(const FindingRecord& record) {
  Json json = start_record("warpfuzz-finding", record.origin);
  json["time"] = record.time;
  json["finding"] = Json::parse(record.finding);
  json["case"]["id"] = record.saved_case.id;
  json["case"]["size"] = record.saved_case.size;
  json["case"]["magnitude"] = record.saved_case.magnitude;
  json["case"]["kept"] = record.saved_case.kept;
  json["case"]["original"] = record.saved_case.original;
  json["working_folder"] = record.working_folder;
  json["program"] = record.program;
  json["replay_options"] = record.replay_options;
  json["sources"] = record.sources;
  return dump(json);
}

std::string record_to_json(const RetrialRecord& record) {
  Json json = start_record("warpfuzz-retrials", record.origin);
  json["time"] = record.time;
  json["fixed"] = record.fixed;
  json["on_gpu"] = record.on_gpu;
  return dump(json);
}

void record_from_json(std::string_view text, RunRecord& record) {
  read_record(text, "warpfuzz-run", record.origin, [&](const Json& json) {
    record.pid = count_of(json.at("pid"));
    record.seed = count_of(json.at("seed"));
    record.started = seconds_of(json.at("started"));
    record.updated = seconds_of(json.at("updated"));
    record.finished = json.at("finished").get<bool>();
    record.interrupted = json.at("interrupted").get<bool>();
    record.suppressed = count_of(json.at("suppressed"));
    record.tolerated = decode_counts(json.value("tolerated", Json::object()));
    record.problems = json.value("errors", Texts());
    for (const Json& target : json.at("targets")) record.targets.push_back(decode_target(target));
    if (json.contains("unlaunched")) record.unlaunched = decode_coverage(json.at("unlaunched"));
    record.extra = decode_fields(json.at("extra"));
    for (const Json& mutant : json.value("mutants", Json::array()))
      record.mutants.push_back(decode_result(mutant));
    record.sources = json.at("sources").get<NamedTexts>();
  });
}

void record_from_json(std::string_view text, FindingRecord& record) {
  read_record(text, "warpfuzz-finding", record.origin, [&](const Json& json) {
    record.time = seconds_of(json.at("time"));
    record.finding = dump(json.at("finding"));
    const Json& saved = json.at("case");
    record.saved_case = {saved.at("id").get<std::string>(), count_of(saved.at("size")),
                         count_of(saved.at("magnitude")), saved.at("kept").get<std::string>(),
                         saved.at("original").get<std::string>()};
    record.working_folder = json.at("working_folder").get<std::string>();
    record.program = json.at("program").get<std::string>();
    record.replay_options = json.at("replay_options").get<Texts>();
    record.sources = json.at("sources").get<NamedTexts>();
  });
}

void record_from_json(std::string_view text, RetrialRecord& record) {
  read_record(text, "warpfuzz-retrials", record.origin, [&](const Json& json) {
    record.time = seconds_of(json.at("time"));
    record.fixed = json.at("fixed").get<Texts>();
    record.on_gpu = json.at("on_gpu").get<NamedTexts>();
  });
}

std::string overlay_json(std::string_view older, std::string_view newer) {
  Json json = Json::parse(older);
  json.update(Json::parse(newer));
  return dump(json);
}

}  // namespace warpfuzz
