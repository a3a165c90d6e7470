#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "families/test_data.hpp"
#include "oracles/plot/plot.hpp"

/// Known answers from chiapos, and from the authors of ChaCha8's and BLAKE3's test vectors.
namespace families::plot_data {

inline std::vector<uint8_t> bytes_of(const std::string& hex) {
  std::vector<uint8_t> bytes;
  for (size_t i = 0; i < hex.size(); i += 2) bytes.push_back(std::stoi(hex.substr(i, 2), nullptr, 16));
  return bytes;
}

inline oracles::plot::PlotId plot_id() {
  oracles::plot::PlotId id;
  std::ranges::copy(bytes_of("14020504333417545b0a6f0c0d189710e4d3fe2d5cc6cc0a090a0b818bab0f12"), id.begin());
  return id;
}

struct Record {
  int decimal(const std::string& column) const { return std::stoi(fields.at(column)); }
  uint64_t hex(const std::string& column) const { return static_cast<uint64_t>(wide(column)); }
  oracles::plot::Wide wide(const std::string& column) const {
    oracles::plot::Wide value = 0;
    if (fields.at(column) == "-") return value;
    for (const char digit : fields.at(column))
      value = value * 16 + std::stoi(std::string(1, digit), nullptr, 16);
    return value;
  }

  std::map<std::string, std::string> fields;
  std::string line;
};

/// Fails the test unless the file has a header and `count` records.
inline std::vector<Record> read_table(const std::string& name, size_t count) {
  std::ifstream file = test_data::open(name);
  std::string header;
  std::getline(file, header);
  std::vector<Record> records;
  for (Record record; std::getline(file, record.line); records.push_back(record)) {
    std::istringstream columns(header);
    std::istringstream values(record.line);
    for (std::string column; columns >> column;) values >> record.fields[column];
  }
  EXPECT_EQ(records.size(), count) << name;
  return records;
}

}  // namespace families::plot_data
