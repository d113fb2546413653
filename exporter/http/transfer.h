#pragma once

#include "exporter/http/responder.h"

struct mg_connection;

namespace wavemeter::http {

struct Transfer {
  bool with_body = true;
  bool chunked = true;  // HTTP/1.0 has no chunks: closing the connection ends a stream there
};

// False if the client left or took too long.
bool send(mg_connection* connection, const Response& response, Transfer transfer);

}  // namespace wavemeter::http
