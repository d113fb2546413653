#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/sources/sensors/snapshot.h"

namespace wavemeter::sensors {

// The text files of one socket. Reading any but those of read_memory() wakes a suspended GPU.
class SysfsSensors {
 public:
  struct Power {
    double watts = 0;
    bool averaged = true;
  };

  // Finds the files that `directory`, the socket's PCI directory, has now.
  explicit SysfsSensors(const std::string& directory);

  // Each read of these two kinds is a message to the firmware. So a file that has once said just what gpu_metrics
  // said, given here as `table`, is left to it from then on.
  std::optional<Power> read_power(const std::optional<Power>& table);
  // Temperatures, clocks, activity and the like.
  void read_gauges(const SocketSensors& table, std::vector<Sample>& samples);
  void read_memory(std::vector<Sample>& samples);
  // Limits, the link and error counts: they seldom change, or cost the driver more.
  void read_settings(std::vector<Sample>& samples);
  // Empty where the card's upper port cannot be seen, as in a virtual machine.
  std::optional<double> read_host_link_speed();

  // Whether the driver refused a read since the last call, as it does while a GPU resets or sleeps.
  bool take_refusal();

 private:
  // A file with one integer: the value is the integer / divisor.
  struct File {
    std::string path;
    Sample sample;
    double divisor = 1;
    bool left_to_table = false;
  };

  void find_hwmon_files(const std::string& hwmon);
  std::optional<std::string> read_text(const std::string& path);
  std::optional<double> read_number(const File& file);
  std::optional<double> read_unless_told(File& file, std::optional<double> told);
  void read_files(const std::vector<File>& files, std::vector<Sample>& samples);
  std::optional<double> read_link_speed(const char* name);
  void read_ecc(std::vector<Sample>& samples);
  void read_retired_pages(std::vector<Sample>& samples);

  std::string directory_;
  std::string link_directory_;
  std::vector<File> average_power_;
  std::vector<File> current_power_;
  std::vector<File> gauges_;
  std::vector<File> memory_;
  std::vector<Sample> memory_sizes_;
  std::vector<File> settings_;
  bool refused_ = false;
};

bool is_refusal(int error_code);

}  // namespace wavemeter::sensors
