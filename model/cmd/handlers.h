#pragma once

#include "model/cmd/command.h"

namespace pvrdma::handlers {

// port_commands.cpp
void query_port(Device& device, Command& command);
void query_pkey(Device& device, Command& command);
void create_bind(Device& device, Command& command);
void destroy_bind(Device& device, Command& command);

// memory_commands.cpp
void create_uc(Device& device, Command& command);
void create_pd(Device& device, Command& command);
void create_mr(Device& device, Command& command);

// queue_commands.cpp
void create_cq(Device& device, Command& command);
void resize_cq(Device& device, Command& command);
void create_qp(Device& device, Command& command);
void query_qp(Device& device, Command& command);
void create_srq(Device& device, Command& command);
void modify_srq(Device& device, Command& command);
void query_srq(Device& device, Command& command);

// modify_qp.cpp
void modify_qp(Device& device, Command& command);

// destroy_commands.cpp
void destroy_uc(Device& device, Command& command);
void destroy_pd(Device& device, Command& command);
void destroy_mr(Device& device, Command& command);
void destroy_cq(Device& device, Command& command);
void destroy_qp(Device& device, Command& command);
void destroy_srq(Device& device, Command& command);

/// Checks a `ctx_handle`, which may be the kernel's.
bool find_context(const Device& device, Command& command, std::uint32_t handle);

}  // namespace pvrdma::handlers
