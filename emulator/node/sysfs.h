#pragma once

#include "emulator/node/node.h"

// The node's sysfs and /dev/dri.
namespace emu {

void publish_node(Node& node);

void publish_card(Node& node, Card& card);
void withdraw_card(Node& node, const Card& card);
std::string folder_of(const Card& card);
void write_sensors(FileTree& files, const std::string& folder, Card& card);
void publish_memory_use(Node& node, const Card& card);
void publish_ailments(Node& node, const Card& card);

// The level is an ordinary file, so that anyone may write it.
std::string performance_level(const Node& node, const Card& card);
void set_performance_level(Node& node, const Card& card, std::string_view level);

void publish_topology(Node& node);

void publish_kfd_process(Node& node, const std::shared_ptr<Process>& process);
void withdraw_kfd_process(Node& node, const Process& process);
void publish_vram_use(Node& node, const Process& process, const Binding& binding);
void publish_queue(Node& node, const Process& process, uint32_t queue_id, uint32_t ring_bytes);
void withdraw_queue(Node& node, const Process& process, uint32_t queue_id);

}  // namespace emu
